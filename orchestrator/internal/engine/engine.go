// Package engine runs a list of steps, and their clean-up however the run ends.
package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"kud/orchestrator/internal/event"
)

// cleanUpLimit bounds a clean-up step, which no signal interrupts.
const cleanUpLimit = 2 * time.Minute

// Step is one piece of a run.
type Step struct {
	Name string
	// Log names the file that the step's output is appended to.
	Log    string
	Action func(context.Context, *Output) error
	// Test, when set, names the test that the step runs. A failed test does not stop the run.
	Test string
	// Undoes names an earlier step. Once that has started, this one runs on every exit.
	Undoes string
}

// Skip is the error of a step that had a reason not to do its work.
type Skip string

func (s Skip) Error() string { return string(s) }

// StepError is the failure of a step.
type StepError struct {
	Step string
	Log  string
	Err  error
	// Failure is nil for a step that a signal stopped.
	Failure *event.Failure
}

func (e *StepError) Error() string { return fmt.Sprintf("step %s failed: %v", e.Step, e.Err) }

func (e *StepError) Unwrap() error { return e.Err }

// Engine runs steps.
type Engine struct {
	Events *event.Stream
	// OpenLog opens a step's log for appending, and gives its path.
	OpenLog func(name string) (io.WriteCloser, string, error)
	// Explain, when set, adds to the event of a failed step.
	Explain func(*StepError) *event.Failure
}

// Run runs the steps in order. It returns the tests that failed, and apart from
// them the errors of the step that stopped the run and of any clean-up.
func (e *Engine) Run(ctx context.Context, steps []Step) (failedTests []string, err error) {
	started := map[string]bool{}
	for _, step := range steps {
		if step.Undoes != "" {
			if started[step.Undoes] {
				err = errors.Join(err, e.cleanUp(ctx, step))
			}
			continue
		}
		if err != nil || ctx.Err() != nil {
			continue
		}
		started[step.Name] = true
		switch stepErr := e.run(ctx, step); {
		case stepErr == nil || ctx.Err() != nil:
		case step.Test != "":
			failedTests = append(failedTests, step.Test)
		default:
			err = stepErr
		}
	}
	return failedTests, errors.Join(context.Cause(ctx), err)
}

func (e *Engine) cleanUp(ctx context.Context, step Step) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanUpLimit)
	defer cancel()
	return e.run(ctx, step)
}

func (e *Engine) run(ctx context.Context, step Step) error {
	begun := time.Now()
	e.Events.Emit(event.Event{Kind: event.StepStarted, Step: step.Name})
	out := &Output{step: step.Name, events: e.Events}

	log, path, err := e.OpenLog(step.Log)
	// A full disk is no reason to leave a clean-up out.
	if err == nil || step.Undoes != "" {
		out.log, out.logErr = log, err
		out.logf("=== %s started at %s", step.Name, begun.UTC().Format(time.RFC3339))
		err = step.Action(ctx, out)
	}

	ended := event.Event{Kind: event.StepEnded, Step: step.Name, Status: event.Passed, Log: path}
	if skip, ok := errors.AsType[Skip](err); ok {
		ended.Status, ended.Message, err = event.Skipped, string(skip), nil
	} else if err != nil {
		ended.Status, ended.Message = event.Failed, err.Error()
		failed := &StepError{Step: step.Name, Log: path, Err: err}
		if err = failed; e.Explain != nil && !errors.Is(ctx.Err(), context.Canceled) {
			failed.Failure = e.Explain(failed)
			ended.Failure = failed.Failure
		}
	}
	out.logf("=== %s: %s %s", step.Name, ended.Status, ended.Message)
	out.close()
	ended.Seconds = time.Since(begun).Seconds()
	e.Events.Emit(ended)
	return err
}
