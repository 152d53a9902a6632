package pool

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"runtime"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

const (
	// pollInterval is how soon a running apply sees a claim or a release.
	pollInterval = time.Second
	// retryInterval is how long a slot stays aside, unless its content changes or somebody runs an apply.
	retryInterval = 30 * time.Minute
)

// ErrBusy says that another command is at work on the pool's slots, and will see to all of them.
var ErrBusy = errors.New("another `kud pool` command is at work on this pool")

// Round says how far a reconciliation goes.
type Round struct {
	// Apply also replaces stale ones, and tries failed slots again.
	Apply bool
	// served is set for a claim that waits, and tries that claim. The round then builds
	// nothing for the pool's size, and starts no job once the claim has a cluster.
	served func() bool
	// Prune wipes the slots that have left the file.
	Prune bool
	// Watch, when set, is the time between readings of the file and of the clusters' health. The round then never ends.
	Watch time.Duration
}

type result struct {
	job
	err error
}

// reconciler is the one command at a time that builds and wipes.
type reconciler struct {
	Pool
	Round
	plan    *Plan
	lock    *flock.Flock
	begun   time.Time
	busy    map[string]bool
	results chan result
	failed  map[string]bool
}

// Reconcile wipes the used slots and builds what is missing. The plan has passed CheckHosts.
func (p Pool) Reconcile(ctx context.Context, plan *Plan, round Round) error {
	r := &reconciler{Pool: p, Round: round, plan: plan, lock: flock.New(p.path("reconciling")), begun: time.Now(),
		busy: map[string]bool{}, results: make(chan result), failed: map[string]bool{}}
	defer func() { _ = r.lock.Unlock() }()
	if err := p.update(r.begin); err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(ctx)
	err := r.loop(ctx)
	for stop(err); len(r.busy) > 0; {
		err = cmp.Or(err, r.finish(ctx, <-r.results))
	}
	if err == nil && len(r.failed) > 0 {
		return fmt.Errorf("these slots have failed: %s\n`kud pool status` shows why, and `kud pool apply` tries again",
			finding.List(slices.Sorted(maps.Keys(r.failed))))
	}
	return err
}

func (r *reconciler) begin(s *State) error {
	if locked, err := r.lock.TryLock(); !locked {
		return cmp.Or(err, ErrBusy)
	}
	// A copy of a file brings its name along.
	if path := r.plan.file.Path; s.File != "" && s.File != path && state.Exists(s.File) && len(s.Slots) > 0 &&
		!slices.ContainsFunc(r.plan.Slots, func(w *Wanted) bool {
			return s.Slots[w.Name] != nil && isWithin(s.Slots[w.Name].Machines, w.machines)
		}) {
		return finding.Refuse(checkName, fmt.Sprintf("the name %s is taken by the pool of %s, which has other slots", r.Name, s.File),
			"Give "+path+" another name.")
	}
	s.File = r.plan.file.Path
	return nil
}

func (r *reconciler) loop(ctx context.Context) error {
	var looked time.Time
	for {
		if (r.Apply || r.served != nil) && (looked.IsZero() || (r.Watch > 0 && time.Since(looked) > r.Watch)) {
			if !looked.IsZero() {
				r.readAgain(ctx)
			}
			if err := r.dropUnhealthy(ctx); err != nil {
				return err
			}
			looked = time.Now()
		}
		if err := r.startJobs(ctx); err != nil || !r.lock.Locked() {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pollInterval):
		case ended := <-r.results:
			if err := r.finish(ctx, ended); err != nil {
				return err
			}
		}
	}
}

func (r *reconciler) startJobs(ctx context.Context) error {
	cores, plan := runtime.GOMAXPROCS(0), r.plan
	s := scheduler{
		Plan: plan, busy: maps.Clone(r.busy), room: min(cmp.Or(plan.file.MaxConcurrent, cores), cores) - len(r.busy),
		retryBefore: time.Now().Add(-retryInterval), replaceStale: r.Apply, prune: r.Prune,
	}
	if r.served != nil && r.served() {
		s.room = 0
	}
	if r.Apply && r.begun.After(s.retryBefore) {
		s.retryBefore = r.begun
	} else if r.Watch == 0 && r.begun.Before(s.retryBefore) {
		s.retryBefore = r.begun // a round must end, however long its jobs take
	}
	err := r.update(func(state *State) error {
		state.Lifetime, state.MaxLifetime = plan.file.Lifetime, plan.file.MaxLifetime
		if s.state, s.want = state, r.countWaiting(); r.served == nil {
			s.want += plan.Size
		}
		// Under the state's lock, so that a release either is seen here or finds this lock free.
		if len(s.schedule())+len(r.busy) == 0 && r.Watch == 0 {
			return r.lock.Unlock()
		}
		return context.Cause(ctx)
	})
	if err != nil {
		return err
	}
	for _, j := range s.jobs {
		r.busy[j.slot] = true
		r.Events.Emit(event.Event{Kind: event.SlotChanged, Slot: j.slot,
			Message: map[Phase]string{Building: "building", Used: "wiping"}[j.phase]})
		go func() { r.results <- result{j, r.work(ctx, plan, j)} }()
	}
	return nil
}

func (r *reconciler) finish(ctx context.Context, ended result) error {
	delete(r.busy, ended.slot)
	said := event.Event{Kind: event.SlotChanged, Slot: ended.slot, Status: event.Passed}
	if ended.err != nil && ctx.Err() != nil {
		said.Status, said.Message = event.Skipped, "interrupted"
		r.Events.Emit(said)
		return context.Cause(ctx)
	}
	err := r.update(func(s *State) error {
		switch slot := s.Slots[ended.slot]; {
		case ended.err != nil:
			slot.Since, slot.Failure = time.Now().UTC(), failureOf(ended.err, ended.job).Masked(r.Events.Mask)
			if ended.wanted != nil {
				slot.Tried = ended.wanted.digest
			}
			said.Status, said.Message, said.Failure, r.failed[ended.slot] = event.Failed, "set aside", slot.Failure, true
		case ended.phase == Building:
			slot.enter(Ready)
			slot.Replacing, said.Message = false, string(Ready)
		default:
			slot.enter(Empty)
			slot.Digest, slot.Machines, slot.Stale, said.Message = "", nil, false, string(Empty)
		}
		return nil
	})
	r.Events.Emit(said)
	return err
}

// readAgain keeps the last good plan while the file is being edited.
func (r *reconciler) readAgain(ctx context.Context) {
	plan := MakePlan(r.plan.file.Path, r.plan.base)
	err := plan.Findings.Err()
	if err == nil && plan.Name != r.Name {
		err = errors.New("it names another pool")
	}
	if err == nil && slices.EqualFunc(plan.Slots, r.plan.Slots, func(a, b *Wanted) bool { return a.digest == b.digest }) {
		for i, wanted := range plan.Slots {
			wanted.machines = r.plan.Slots[i].machines
		}
	} else if err == nil {
		err = cmp.Or(plan.CheckHosts(ctx, r.Clusters), plan.Findings.Err())
	}
	if err == nil {
		r.plan = plan
	} else if ctx.Err() == nil {
		r.warnf("going on with the pool's file as it was: %v", err)
	}
}

func (p Pool) warnf(format string, args ...any) {
	p.Events.Emit(event.Event{Kind: event.Warning, Message: fmt.Sprintf(format, args...)})
}
