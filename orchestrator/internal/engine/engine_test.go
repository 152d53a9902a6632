package engine

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/event"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }
func (fullDisk) Close() error              { return nil }

func newEngine(events *[]event.Event) *Engine {
	return &Engine{
		Events:  event.NewStream(func(text string) string { return text }, func(e event.Event) { *events = append(*events, e) }),
		OpenLog: func(name string) (io.WriteCloser, string, error) { return fullDisk{}, name, nil },
	}
}

// Whatever each step does, the clean-up runs exactly when its step started, with a live context.
func TestCleanUpIsPaidOnEveryExit(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	names := []string{"install", "webhook", "test-a", "test-b", "reset"}
	for range 2000 {
		ctx, cancel := context.WithCancelCause(t.Context())
		signal := errors.New("signal")
		var steps []Step
		var ran, wantRan, wantFailed []string
		var stopped, wantErr bool
		for _, name := range names {
			outcome := []string{"pass", "pass", "skip", "fail", "signal"}[random.IntN(5)]
			step := Step{Name: name, Action: func(ctx context.Context, _ *Output) error {
				require.NoError(t, ctx.Err())
				ran = append(ran, name)
				if outcome == "signal" {
					cancel(signal)
				}
				return map[string]error{"skip": Skip("no"), "fail": errors.New("no"), "signal": signal}[outcome]
			}}
			runs := !stopped
			switch name {
			case "reset":
				step.Undoes, runs = "webhook", slices.Contains(wantRan, "webhook")
			case "test-a", "test-b":
				step.Test = name
			}
			if runs {
				wantRan = append(wantRan, name)
				if outcome == "fail" && step.Test != "" {
					wantFailed = append(wantFailed, name)
				} else if outcome == "fail" || outcome == "signal" {
					stopped, wantErr = true, true
				}
			}
			steps = append(steps, step)
		}

		failed, err := newEngine(new([]event.Event)).Run(ctx, steps)

		require.Equal(t, wantRan, ran)
		require.Equal(t, wantFailed, failed)
		require.Equal(t, wantErr, err != nil, "%v", err)
		cancel(nil)
	}
}

func TestAFullDiskWarnsAndStopsNoChild(t *testing.T) {
	var events []event.Event
	_, err := newEngine(&events).Run(t.Context(), []Step{{Name: "talk", Action: func(_ context.Context, out *Output) error {
		_, err := fmt.Fprintln(out, "hello")
		return err
	}}})
	require.NoError(t, err)
	require.Equal(t, "the log of step talk is incomplete: no space left", events[1].Message)
}

func TestCleanUpRunsWithoutItsLog(t *testing.T) {
	engine, cleaned := newEngine(new([]event.Event)), false
	engine.OpenLog = func(string) (io.WriteCloser, string, error) { return nil, "", errors.New("read-only") }
	_, err := engine.Run(t.Context(), []Step{
		{Name: "make"},
		{Name: "undo", Undoes: "make", Action: func(context.Context, *Output) error { cleaned = true; return nil }},
	})
	require.ErrorContains(t, err, "step make failed: read-only")
	require.True(t, cleaned)
}
