package command

import (
	"slices"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// markRepeated marks what the last apply has shown, if it asks nothing of the user: a notice, or the warning of a skipped check.
func markRepeated(findings finding.Findings, folder state.Folder, mask func(string) string) {
	if findings.Err() != nil {
		return // whoever looks for the cause should see all
	}
	var notices []*finding.Finding
	var digests []string
	for i, found := range findings {
		if found.Severity == finding.Notice || found.IsWaived() {
			notices, digests = append(notices, &findings[i]), append(digests, fingerprint.Of(mask(found.String())))
		}
	}
	before := folder.SwapNotices(digests)
	for i, notice := range notices {
		notice.Repeated = slices.Contains(before, digests[i])
	}
}
