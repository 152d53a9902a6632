package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// harmless steps only look or clean up, so they run even when the journal cannot be written.
var harmless = []string{plan.Preflight, plan.Leftovers, plan.Kubeconfig, plan.WebhookReset}

// journaled wraps a step's action: it skips work that is done, and records the rest.
func (s *session) journaled(step plan.Step) action {
	return func(ctx context.Context, out *engine.Output) error {
		if step.Name == plan.Preconfigure {
			// What follows may change the cluster, whether or not this step has work.
			if err := s.saveRecord(); err != nil {
				return err
			}
		}
		if err := s.skipIfDone(ctx, step, out); err != nil {
			return err
		}
		entry, err := s.recordIntent(ctx, step)
		if err != nil {
			return err
		}
		err = s.withRetries(ctx, step, out)
		s.objects = nil
		if err == nil {
			err = s.noteObjects(ctx, &entry)
		}
		s.recordResult(entry, err, out)
		return err
	}
}

// skipIfDone returns a Skip, an error when the live check cannot tell, or nil for a step that must run.
func (s *session) skipIfDone(ctx context.Context, step plan.Step, out *engine.Output) error {
	// Anew, because a live check may have had an earlier step run after all.
	s.plan.Decide(s.journal, s.fingerprints, s.selection())
	if i := slices.IndexFunc(s.plan.Steps, func(planned plan.Step) bool { return planned.Name == step.Name }); i >= 0 {
		step = s.plan.Steps[i]
	}
	last := s.journal.Entry(step.Name)
	switch step.Decision {
	case plan.Skip:
		return engine.Skip(step.Why)
	case plan.Verify:
		fault, err := s.liveCheck(ctx, step, last, out)
		if err != nil {
			return fmt.Errorf("kud cannot tell whether its work still holds: %w\nNothing was changed. --from %s runs it without that check", err, step.Name)
		}
		if fault == "" {
			return engine.Skip(step.Why)
		}
		out.Notef("it runs again: %s", fault)
	default:
		if last.Status != "" && plan.Resumable(step.Name) && s.input.Goal == plan.Apply {
			out.Notef("it runs again: %s", step.Why)
		}
	}
	return nil
}

func (s *session) recordIntent(ctx context.Context, step plan.Step) (state.Entry, error) {
	last := s.journal.Entry(step.Name)
	entry := state.Entry{
		Step: step.Name, Status: state.Started, Time: time.Now().UTC(), Log: step.Log,
		Fingerprint: s.fingerprints[step.Name], Machines: s.plan.Live.Machines, Objects: last.Objects, Before: last.Before,
	}
	if slices.Contains(harmless, step.Name) {
		return entry, nil
	}
	s.unshared = true
	if step.Name == plan.Kubespray && len(s.plan.Change.Waiting) > 0 {
		entry.Fingerprint = "" // the next run has the rest to do
	}
	if s.input.Goal != plan.Apply {
		entry.Fingerprint, entry.Machines = last.Fingerprint, last.Machines // the next apply compares with the last apply
	}
	if plan.Kind(step.Name) == plan.Addon && entry.Before == nil {
		var err error
		if entry.Before, err = s.listObjects(ctx); err != nil {
			return entry, err
		}
	}
	if err := s.input.Folder.Reserve(); err != nil {
		return entry, err
	}
	s.plan.Outdate(&s.journal, step.Name)
	s.journal.Put(entry)
	return entry, s.input.Folder.SaveJournal(s.journal)
}

func (s *session) recordResult(entry state.Entry, err error, out *engine.Output) {
	entry.Status, entry.Seconds = state.Passed, time.Since(entry.Time).Round(time.Millisecond).Seconds()
	if err != nil {
		entry.Status, entry.Message = state.Failed, s.gist(err.Error())
		if _, skipped := errors.AsType[engine.Skip](err); skipped {
			entry.Status = state.Skipped
		}
	}
	s.journal.Put(entry)
	if err := s.input.Folder.SaveJournal(s.journal); err != nil && !slices.Contains(harmless, entry.Step) {
		out.Warnf("step %s will run again, since it could not be recorded: %v", entry.Step, err)
	}
}

func (s *session) beginRun() {
	s.journal.Run = state.Entry{Step: s.input.Goal.String(), Status: state.Started, Time: time.Now().UTC()}
	if s.input.Archive != nil {
		s.journal.Run.Step = plan.Restore
	}
	s.running = true
	_ = s.input.Folder.SaveJournal(s.journal) // only `kud status` reads this part
}

func (s *session) endRun(ended event.Event) {
	if !s.running {
		return
	}
	run := &s.journal.Run
	run.Status, run.Seconds = state.Passed, time.Since(run.Time).Round(time.Millisecond).Seconds()
	if ended.Status != event.Passed {
		run.Status, run.Message = state.Failed, s.gist(ended.Message)
	}
	_ = s.input.Folder.SaveJournal(s.journal) // only `kud status` reads this part
}
