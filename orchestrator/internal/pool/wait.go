package pool

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/gofrs/flock"

	"kud/orchestrator/internal/state"
)

// wait has a reconciliation build one more cluster, until stop is called or the process ends.
func (p Pool) wait() (stop func(), err error) {
	lock := flock.New(p.path("waiting", rand.Text()))
	err = p.update(func(*State) error { return errors.Join(os.MkdirAll(p.path("waiting"), 0o755), lock.Lock()) })
	return func() { _, _ = os.Remove(lock.Path()), lock.Unlock() }, err
}

// countWaiting needs the state's lock, or it could take a file that is not locked yet for a dead claimant's.
func (p Pool) countWaiting() (count int) {
	entries, _ := os.ReadDir(p.path("waiting")) // there is none before the first
	for _, entry := range entries {
		if path := p.path("waiting", entry.Name()); state.IsLocked(path) {
			count++
		} else {
			_ = os.Remove(path)
		}
	}
	return count
}

// ClaimWaiting claims as soon as it can. While no other command is at work on the pool, it builds what it needs.
func (p Pool) ClaimWaiting(ctx context.Context, name string, lifetime time.Duration,
	makePlan func(context.Context) (*Plan, error)) (*Grant, error) {
	grant, lack := p.Claim(ctx, name, lifetime)
	if !errors.Is(lack, ErrNoneFree) {
		return grant, lack
	}
	stop, err := p.wait()
	defer stop()
	if err != nil {
		return nil, err
	}
	p.warnf("waiting, since %v", lack)
	settled := func() bool {
		if errors.Is(lack, ErrNoneFree) {
			grant, lack = p.Claim(ctx, name, lifetime)
		}
		if grant != nil {
			stop()
		}
		return !errors.Is(lack, ErrNoneFree)
	}
	planOnce := sync.OnceValues(func() (*Plan, error) {
		plan, err := makePlan(ctx)
		return plan, cmp.Or(err, plan.Findings.Err())
	})
	for {
		var failed error
		if !p.isReconciling() {
			var plan *Plan
			if plan, failed = planOnce(); failed == nil {
				failed = p.Reconcile(ctx, plan, Round{served: settled})
			}
		}
		if settled() {
			return grant, lack
		}
		if errors.Is(failed, ErrBusy) {
			failed = nil
		}
		if failed != nil || pause(ctx, pollInterval) != nil {
			return nil, errors.Join(cmp.Or(failed, context.Cause(ctx)), lack)
		}
	}
}

// isReconciling looks under the state's lock, or its own look could make another command take the pool for busy.
func (p Pool) isReconciling() (is bool) {
	_ = p.update(func(*State) error { // a fault shows in the claim that follows
		is = state.IsLocked(p.path("reconciling"))
		return nil
	})
	return is
}
