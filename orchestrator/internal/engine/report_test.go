package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/state"
)

func explainingEngine(events *[]event.Event) *Engine {
	engine := newEngine(events)
	engine.Explain = func(failed *StepError) *event.Failure {
		return &event.Failure{Step: failed.Step, Message: failed.Err.Error(), Log: failed.Log}
	}
	return engine
}

func ending(err error) func(context.Context, *Output) error {
	return func(context.Context, *Output) error { return err }
}

func failures(events []event.Event) (explained []event.Failure) {
	for _, e := range events {
		if e.Failure != nil {
			explained = append(explained, *e.Failure)
		}
	}
	return explained
}

func TestFailedTestsAndStepsAreExplained(t *testing.T) {
	var events []event.Event
	_, err := explainingEngine(&events).Run(t.Context(), []Step{
		{Name: "done", Action: ending(Skip("nothing has changed"))},
		{Name: "test/a", Test: "a", Log: "a.log", Action: ending(errors.New("wrong"))},
		{Name: "install", Log: "install.log", Action: ending(errors.New("broken"))},
	})
	want := []event.Failure{{Step: "test/a", Message: "wrong", Log: "a.log"}, {Step: "install", Message: "broken", Log: "install.log"}}
	require.Equal(t, want, failures(events))
	var failed *StepError
	require.ErrorAs(t, err, &failed)
	require.Equal(t, &want[1], failed.Failure)
}

func TestASignalNeedsNoExplanationButAHungCleanUpDoes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, cancel := context.WithCancel(t.Context())
		var events []event.Event
		_, err := explainingEngine(&events).Run(ctx, []Step{
			{Name: "make", Action: func(ctx context.Context, _ *Output) error { cancel(); return ctx.Err() }},
			{Name: "undo", Undoes: "make", Action: func(ctx context.Context, _ *Output) error { <-ctx.Done(); return ctx.Err() }},
		})
		require.ErrorIs(t, err, context.DeadlineExceeded)
		require.Equal(t, []event.Failure{{Step: "undo", Message: context.DeadlineExceeded.Error()}}, failures(events))
	})
}

func TestTheLastAttemptCanBeReadBackFromASharedLog(t *testing.T) {
	folder, engine := state.Folder(t.TempDir()), newEngine(new([]event.Event))
	engine.OpenLog = func(name string) (io.WriteCloser, string, error) {
		log, err := folder.OpenLog(name)
		return log, name, err
	}
	for _, outcome := range []error{nil, errors.New("broken\nMend it"), Skip("left out")} {
		_, _ = engine.Run(t.Context(), []Step{
			{Name: "first", Log: "shared.log", Action: ending(nil)},
			{Name: "second", Log: "shared.log", Action: func(_ context.Context, out *Output) error {
				_, _ = fmt.Fprint(out, "no newline")
				return outcome
			}},
		})
	}
	var attempt strings.Builder
	_, err := state.CopyLastAttempt(&attempt, folder.Path("log", "shared.log"), "second")
	require.NoError(t, err)
	require.Regexp(t, `^=== second started at \S+\nno newline\n=== second: fail broken\nMend it\n$`, attempt.String())
}
