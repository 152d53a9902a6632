package command

import (
	"slices"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state/fingerprint"
)

// markRepeated marks the findings that ask nothing of the user and were shown before: notices, and the warnings of skipped checks.
// It returns the digests of all of that kind.
func markRepeated(findings finding.Findings, shown []string, mask func(string) string) (digests []string) {
	stops := findings.Err() != nil // whoever looks for the cause should see all
	for i, found := range findings {
		if found.Severity == finding.Notice || found.IsWaived() {
			digest := fingerprint.Of(mask(found.String()))
			findings[i].Repeated, digests = !stops && slices.Contains(shown, digest), append(digests, digest)
		}
	}
	return digests
}
