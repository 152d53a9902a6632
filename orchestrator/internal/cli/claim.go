package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/pool"
	"kud/orchestrator/internal/ui"
)

func (r poolRun) claim(ctx context.Context, lifetime, patience time.Duration) error {
	name, err := pool.ClaimName(r.argument)
	if err := cmp.Or(err, r.requireName()); err != nil {
		return err
	}
	var grant *pool.Grant
	if patience == 0 {
		if grant, err = r.Claim(ctx, name, lifetime); errors.Is(err, pool.ErrNoneFree) {
			return fmt.Errorf("%w\nGive --wait, or run `kud pool apply`", err)
		}
	} else {
		ctx, cancel := context.WithTimeoutCause(ctx, patience, fmt.Errorf("gave up after %s", patience))
		defer cancel()
		// stdout is for the kubeconfig alone.
		waiting := r.showingProgress(ui.NewScreen(r.stderr, r.stderr))
		grant, err = waiting.ClaimWaiting(ctx, name, lifetime, waiting.plan)
	}
	if err != nil {
		return err
	}
	return printResult(r.console, grant, r.asJSON, func(out io.Writer, grant *pool.Grant) error {
		until := "it is released"
		if !grant.Expires.IsZero() {
			until = grant.Expires.Local().Format(time.DateTime)
		}
		_, _ = fmt.Fprintf(r.stderr, "The claim %s holds the cluster %s until %s. To end it: kud pool release --name %s %[1]s\n", grant.Claim, grant.Cluster, until, r.Name)
		_, err := io.WriteString(out, grant.Kubeconfig)
		return err
	})
}

func (r poolRun) release(ctx context.Context, later bool) error {
	if err := r.requireName(); err != nil {
		return err
	}
	slot, err := r.Release(r.argument)
	if err != nil {
		return err
	}
	r = r.showingProgress(r.screen)
	r.Events.Emit(event.Event{Kind: event.Note, Message: fmt.Sprintf("The claim %s on slot %s has ended. Its kubeconfig works until the slot is wiped.", r.argument, slot)})
	if later {
		return nil
	}
	if err = r.reconcile(ctx, pool.Round{}); errors.Is(err, pool.ErrBusy) {
		r.Events.Emit(event.Event{Kind: event.Note, Message: "The command that is at work on the pool wipes it."})
		return nil
	} else if _, refused := errors.AsType[finding.Refusal](err); refused {
		return errors.New("the slot is not wiped: " + err.Error()) // no refusal, since the claim has ended
	}
	return err
}
