// Package report writes a run's results for CI systems: JUnit, and a summary in Markdown.
package report

import (
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
)

// Run collects the events that the reports are made of.
type Run struct {
	Cluster string
	steps   []event.Event
	// tests holds the planned tests, so that one that was never reached still shows.
	tests []string
	ended event.Event
}

// Follow is a sink.
func (r *Run) Follow(e event.Event) {
	switch e.Kind {
	case event.Planned:
		for _, step := range e.Steps {
			if plan.Kind(step) == plan.TestScript {
				r.tests = append(r.tests, step)
			}
		}
	case event.StepEnded:
		r.steps = append(r.steps, e)
	case event.RunEnded:
		r.ended = e
	default:
	}
}

// HasTests reports whether any test was planned.
func (r *Run) HasTests() bool { return len(r.tests) > 0 }
