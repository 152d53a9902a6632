package engine

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/report/diagnose"
)

// withRetries tries again, after each of the pauses, only on an error that is known to pass.
func withRetries(ctx context.Context, act Action, pauses []time.Duration, out *Output) error {
	err := act(ctx, out)
	for _, pause := range pauses {
		if !isTransient(err) {
			break
		}
		out.Warnf("step %s is tried again in %s: %s", out.step, pause, out.Summary(err))
		if err := Sleep(ctx, pause); err != nil {
			return err
		}
		err = act(ctx, out)
	}
	return err
}

// Final is an error after which a step is not tried again, whatever it says.
type Final struct{ Err error }

func (f Final) Error() string { return f.Err.Error() }

func (f Final) Unwrap() error { return f.Err }

func isTransient(err error) bool {
	if _, final := errors.AsType[Final](err); final {
		return false
	}
	if failed, ok := errors.AsType[*ansible.Error](err); ok && len(failed.Failures) > 0 {
		return !slices.ContainsFunc(failed.Failures, func(host ansible.HostFailure) bool { return !diagnose.Transient(host.Message) })
	}
	_, skipped := errors.AsType[Skip](err)
	return err != nil && !skipped && diagnose.Transient(err.Error())
}

// Sleep waits, unless the context ends first.
func Sleep(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return context.Cause(ctx)
}

// Summary returns the first line of an error. It masks before it cuts, since half a secret would go unrecognised.
func (o *Output) Summary(err error) string {
	const longest = 200
	line, _, _ := strings.Cut(o.events.Mask(err.Error()), "\n")
	return fmt.Sprintf("%.*s", longest, line)
}
