// Package ui turns events and plans into lines for people.
package ui

import (
	"fmt"
	"io"
	"strings"
	"time"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
)

// heartbeat is the longest silence while tasks keep coming: CI systems end quiet jobs.
const heartbeat = 20 * time.Second

// Progress returns a sink that prints plain lines, the same on a terminal and in CI.
func Progress(stdout, stderr io.Writer) event.Sink {
	var lastLine time.Time
	return func(e event.Event) {
		say := func(format string, args ...any) {
			lastLine = e.Time
			_, _ = fmt.Fprintf(stdout, format+"\n", args...)
		}
		switch e.Kind {
		case event.StepStarted:
			say("==> %s", e.Step)
		case event.Play:
			if e.Step == plan.Kubespray {
				say("    %s", e.Message)
			}
		case event.Task:
			if e.Time.Sub(lastLine) >= heartbeat {
				say("      %s", e.Message)
			}
		case event.Note:
			if e.Step == "" {
				say("%s", e.Message)
			} else {
				say("    %s", e.Message)
			}
		case event.Warning:
			_, _ = fmt.Fprintln(stderr, "warning:", e.Message)
		case event.StepEnded:
			say("    %s", outcome(e))
		case event.RunEnded:
			if len(e.FailedTests) > 0 {
				say("Test cases failed: %s", strings.Join(e.FailedTests, " "))
			} else if e.Status == event.Passed {
				say("%s", e.Message)
			}
		case event.Planned:
		}
	}
}

func outcome(e event.Event) string {
	took := time.Duration(e.Seconds * float64(time.Second)).Round(time.Second)
	switch {
	case e.Status == event.Skipped:
		return fmt.Sprintf("%s: skip: %s", e.Step, e.Message)
	case e.Status == event.Failed && plan.Kind(e.Step) == plan.TestScript:
		// A failed test stops nothing, so no error at the end explains it.
		return fmt.Sprintf("%s: fail: %s\n    its log is %s", e.Step, e.Message, e.Log)
	default:
		return fmt.Sprintf("%s: %s (%s)", e.Step, e.Status, took)
	}
}

// Display returns a writer that never fails: when its reader goes away, only
// the display stops.
func Display(out io.Writer) io.Writer { return display{out} }

type display struct{ out io.Writer }

func (d display) Write(p []byte) (int, error) {
	_, _ = d.out.Write(p)
	return len(p), nil
}
