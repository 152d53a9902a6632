package ui

import (
	"fmt"
	"strings"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
)

// tally counts the outcomes of a run's steps. Those that only look, such as preflight, are no work.
type tally struct{ ran, upToDate, skipped, testsPassed, testsSkipped int }

func isUpToDate(e event.Event) bool { return e.Status == event.Skipped && e.Message == plan.Unchanged }

func onlyLooks(e event.Event) bool { return e.Status == event.Passed && plan.SpecOf(e.Step).Harmless }

func (t *tally) add(e event.Event) {
	isTest := plan.Kind(e.Step) == plan.TestScript
	switch {
	case isTest && e.Status == event.Passed:
		t.testsPassed++
	case isTest && e.Status == event.Skipped:
		t.testsSkipped++
	case isUpToDate(e):
		t.upToDate++
	case e.Status == event.Skipped:
		t.skipped++
	case e.Status == event.Passed && !onlyLooks(e):
		t.ran++
	}
}

// summary is the line that ends a run which has passed.
func (t *tally) summary(took string) string {
	text := "Finished in " + took + "."
	if steps := counts([]string{"run", "up to date", "skipped"}, t.ran, t.upToDate, t.skipped); steps != "" {
		text += " Steps: " + steps + "."
	}
	if tests := counts([]string{"passed", "skipped"}, t.testsPassed, t.testsSkipped); tests != "" {
		text += " Tests: " + tests + "."
	}
	return text
}

func counts(words []string, numbers ...int) string {
	var parts []string
	for i, number := range numbers {
		if number > 0 {
			parts = append(parts, fmt.Sprintf("%d %s", number, words[i]))
		}
	}
	return strings.Join(parts, ", ")
}
