package engine

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// Action is a piece of a step's work.
type Action func(context.Context, *Output) error

// Check is a live check. It returns what is missing of a finished step's work, or "". An error means unknown, never absent. It writes nothing.
type Check func(context.Context, *Output) (fault string, err error)

// Preview returns what a step would change. It writes nothing.
type Preview func(context.Context, diff.Masker, *Output) (diff.Changes, error)

// Work is the working half of a step. Its Spec in the package plan is the other.
type Work struct {
	Run Action
	// Fingerprint hashes all that a resumable step is asked for. It is taken before any step runs.
	Fingerprint func(context.Context) string
	// Verify is nil for a step of which preflight has seen all that there is to see.
	Verify Check
	// Preview is nil for a step whose work kud cannot show beforehand.
	Preview Preview
	// Keep, when set, follows a live check that has passed.
	Keep func() error
	// Partial is set when the step leaves some of its work for a later run.
	Partial bool
}

// Store keeps the journal and the record.
type Store interface {
	Journal() state.Journal
	// Note changes the journal and saves it. Begin does so for a step that changes the cluster.
	Note(func(*state.Journal)) error
	Begin(func(*state.Journal)) error
	SaveRecord() error
}

// Resumer has steps skip the work that is done, and records the rest.
type Resumer struct {
	Plan         *plan.Plan
	Selection    plan.Selection
	Fingerprints map[string]string
	Store        Store
	// Applies is set for a run that the next apply compares with.
	Applies bool
}

// Step joins the halves of a step.
func (r Resumer) Step(step plan.Step, work Work) Step {
	return Step{Name: step.Name, Log: step.Log, Test: step.Test.Name, Undoes: step.Undoes, Action: func(ctx context.Context, out *Output) error {
		spec := plan.SpecOf(step.Name)
		if spec.SavesRecord {
			if err := r.Store.SaveRecord(); err != nil {
				return err
			}
		}
		if err := r.skipIfDone(ctx, step, work, out); err != nil {
			return err
		}
		entry := r.intent(step, work)
		if !spec.Harmless {
			err := r.Store.Begin(func(journal *state.Journal) {
				r.Plan.Outdate(journal, step.Name)
				if journal.Put(entry); spec.EditsFiles {
					r.Plan.NoteUnrecorded(journal)
				}
			})
			if err != nil {
				return err
			}
		}
		err := withRetries(ctx, work.Run, spec.Retries, out)
		if unsaved := r.recordResult(entry, err, out); unsaved != nil && !spec.Harmless {
			out.Warnf("step %s will run again, since it could not be recorded: %v", step.Name, unsaved)
		}
		return err
	}}
}

// skipIfDone returns a Skip, an error when the live check cannot tell, or nil for a step that must run.
func (r Resumer) skipIfDone(ctx context.Context, step plan.Step, work Work, out *Output) error {
	// Anew, because a live check may have had an earlier step run after all.
	journal := r.Store.Journal()
	r.Plan.Decide(journal, r.Fingerprints, r.Selection)
	if i := slices.IndexFunc(r.Plan.Steps, func(planned plan.Step) bool { return planned.Name == step.Name }); i >= 0 {
		step = r.Plan.Steps[i]
	}
	switch step.Decision {
	case plan.Skip:
		return Skip(step.Why)
	case plan.Verify:
		return verify(ctx, step, work, out)
	default:
		if journal.Entry(step.Name).Status != "" && plan.SpecOf(step.Name).Resumable && r.Applies {
			out.Notef("it runs again: %s", step.Why)
		}
		return nil
	}
}

func verify(ctx context.Context, step plan.Step, work Work, out *Output) error {
	if work.Verify != nil {
		fault, err := work.Verify(ctx, out)
		if err != nil {
			return fmt.Errorf("kud cannot tell whether its work still holds: %w\nNothing was changed. --from %s runs it without that check",
				err, step.Name)
		} else if fault != "" {
			out.Notef("it runs again: %s", fault)
			return nil
		}
	}
	if work.Keep != nil {
		return cmp.Or[error](work.Keep(), Skip(step.Why))
	}
	return Skip(step.Why)
}

func (r Resumer) intent(step plan.Step, work Work) state.Entry {
	last := r.Store.Journal().Entry(step.Name)
	entry := state.Entry{
		Step: step.Name, Status: state.Started, Time: time.Now().UTC(), Log: step.Log,
		Fingerprint: r.Fingerprints[step.Name], Machines: r.Plan.Live.Machines, Objects: last.Objects, Before: last.Before,
	}
	if !r.Applies {
		entry.Fingerprint, entry.Machines = last.Fingerprint, last.Machines
	} else if work.Partial {
		entry.Fingerprint = ""
	}
	return entry
}

func (r Resumer) recordResult(entry state.Entry, err error, out *Output) error {
	entry.Status, entry.Seconds = state.Passed, time.Since(entry.Time).Round(time.Millisecond).Seconds()
	if err != nil {
		entry.Status, entry.Message = state.Failed, out.Summary(err)
		if _, skipped := errors.AsType[Skip](err); skipped {
			entry.Status = state.Skipped
		}
	}
	return r.Store.Note(func(journal *state.Journal) {
		// The step may have noted its objects meanwhile.
		noted := journal.Entry(entry.Step)
		entry.Objects, entry.Before = noted.Objects, noted.Before
		journal.Put(entry)
	})
}
