package rule

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
)

// Grade is what a fault leads to. It decides the severity.
type Grade int

const (
	// Fatal fails the run with any release.
	Fatal Grade = iota
	// Asserted fails the run with the releases that kud knows.
	Asserted
	// Ignorable is asserted unless ignore_assert_errors is set.
	Ignorable
	// Broken is not reported by kubespray, and fails late or leaves a broken cluster.
	Broken
	// Unworkable is Broken, but only foreseen, so that it keeps no running cluster from an unrelated change.
	Unworkable
	// Doubtful may be meant.
	Doubtful
)

func (h *Host) severity(g Grade) finding.Severity {
	switch {
	case g == Doubtful,
		(g == Broken || g == Unworkable) && h.Lenient,
		(g == Asserted || g == Ignorable) && !h.Release.Known(),
		g == Ignorable && !h.Get("ignore_assert_errors").Off():
		return finding.Warning
	default:
		return finding.Error
	}
}

// Report records a fault in one of the host's variables or, without one, in the host itself.
func (h *Host) Report(g Grade, variable, message, hint string) {
	h.Faults.add(h.Finding(g, variable, message, hint))
}

// Finding returns what Report would record.
func (h *Host) Finding(g Grade, variable, message, hint string) finding.Finding {
	return finding.Finding{
		Check: h.Check, Severity: h.severity(g), Message: message, Hint: hint, Variable: variable, Host: h.Name, Foreseen: g == Unworkable,
	}
}

// Blame returns the first of the variables that the user has set: that one has a place in a file.
func (h *Host) Blame(names ...string) string {
	return names[max(0, slices.IndexFunc(names, func(name string) bool { return h.Own(name).Defined }))]
}

// MostSearches bounds the searches for a nearest name, each of which reads every candidate.
const MostSearches = 200

// Some names the first few of a list, and counts the rest.
func Some(names []string) string {
	const shown = 8
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// Suggest starts a hint with the candidate that word is nearest to, if there is one.
func Suggest(word string, candidates []string, hint string) string {
	if nearest := finding.Nearest(word, candidates); nearest != "" {
		return fmt.Sprintf("Did you mean %s? %s", nearest, hint)
	}
	return hint
}
