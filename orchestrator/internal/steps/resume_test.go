package steps_test

import (
	"context"
	"errors"
	"os"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

const webAddon = plan.Addon + "/web"

// resume runs one step of an apply whose input has this fingerprint, and counts its attempts. They end with the results, or pass.
func (s *site) resume(step plan.Step, fingerprint string, work engine.Work, results ...error) (attempts int, err error) {
	work.Run = func(context.Context, *engine.Output) error {
		if !plan.SpecOf(step.Name).Harmless {
			require.Equal(s, state.Started, s.journal().Entry(step.Name).Status, "a kill would leave no trace")
		}
		attempts++
		return append(results, nil)[min(attempts-1, len(results))]
	}
	resumer := engine.Resumer{
		Plan: &plan.Plan{Steps: []plan.Step{step}}, Fingerprints: map[string]string{step.Name: fingerprint}, Store: s.store, Applies: true,
	}
	err = resumer.Step(step, work).Action(s.Context(), s.out)
	return attempts, err
}

func TestWhenAFinishedStepRunsAgain(t *testing.T) {
	check := func(fault string, err error) engine.Work {
		return engine.Work{Verify: func(context.Context, *engine.Output) (string, error) { return fault, err }}
	}
	for name, c := range map[string]struct {
		first, second     engine.Work
		failure           error
		skip, fingerprint string
		attempts          int
		// said is the error, or else the note.
		said string
	}{
		"unchanged":       {said: "nothing has changed"},
		"verified":        {second: check("", nil), said: "nothing has changed"},
		"a fault":         {second: check("web is gone", nil), attempts: 1, said: "it runs again: web is gone"},
		"unknown":         {second: check("", errors.New("timeout")), said: "kud cannot tell whether its work still holds: timeout"},
		"a failed keep":   {second: engine.Work{Keep: func() error { return errors.New("disk full") }}, said: "disk full"},
		"new input":       {fingerprint: "+", attempts: 1, said: "its input has changed"},
		"planned to skip": {fingerprint: "+", skip: "not wanted", said: "not wanted"},
		"partial":         {first: engine.Work{Partial: true}, attempts: 1, said: "its input has changed"},
		"failed":          {failure: errors.New("no"), attempts: 1, said: "its last run failed"},
		"skipped":         {failure: engine.Skip("no"), attempts: 1, said: "it has not run yet"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			_, err := s.resume(plan.Step{Name: webAddon}, "input", c.first, c.failure)
			require.Equal(t, c.failure, err)
			before := s.journal()

			attempts, err := s.resume(plan.Step{Name: webAddon, Skip: c.skip}, "input"+c.fingerprint, c.second)
			require.Equal(t, c.attempts, attempts)
			if attempts == 0 {
				require.ErrorContains(t, err, c.said)
				require.Equal(t, name != "unknown" && name != "a failed keep", errors.As(err, new(engine.Skip)))
				require.Equal(t, before, s.journal())
				return
			}
			require.NoError(t, err)
			require.Contains(t, s.said, c.said)
			entry := s.journal().Entry(webAddon)
			require.Equal(t, []any{state.Passed, "input" + c.fingerprint}, []any{entry.Status, entry.Fingerprint})
		})
	}
}

func TestOnlyATransientErrorIsRetried(t *testing.T) {
	busy, wrong := errors.New("etcdserver: request timed out"), errors.New("no such chart")
	for _, c := range []struct {
		results  []error
		attempts int
		waited   time.Duration
		status   state.Status
	}{
		{[]error{busy, nil}, 2, 3 * time.Second, state.Passed},
		{[]error{wrong}, 1, 0, state.Failed},
		{[]error{busy, wrong}, 2, 3 * time.Second, state.Failed},
		{[]error{busy, busy, busy, busy}, 4, 33 * time.Second, state.Failed},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, begun := newSite(t), time.Now()
			attempts, err := s.resume(plan.Step{Name: webAddon}, "input", engine.Work{}, c.results...)
			require.Equal(t, c.results[len(c.results)-1], err)
			require.Equal(t, []any{c.attempts, c.waited, c.status}, []any{attempts, time.Since(begun), s.journal().Entry(webAddon).Status})
		})
	}
}

func TestAStepOutdatesTheWorkThatItMayUndo(t *testing.T) {
	s := newSite(t)
	s.have(state.Record{}, plan.Health, webAddon)
	_, err := s.resume(plan.Step{Name: plan.Kubespray}, "input", engine.Work{}, errors.New("no"))
	require.Error(t, err)
	require.Equal(t, state.Outdated, s.journal().Entry(plan.Health).Status)
	require.Equal(t, state.Passed, s.journal().Entry(webAddon).Status)
}

func TestWithoutAJournalOnlyHarmlessStepsRun(t *testing.T) {
	s := newSite(t)
	require.NoError(t, os.Mkdir(s.store.Folder.Path("journal.json"), 0o700))
	for step, want := range map[string]int{webAddon: 0, plan.WebhookReset: 1} {
		attempts, err := s.resume(plan.Step{Name: step}, "input", engine.Work{})
		require.Equal(t, want, attempts)
		require.Equal(t, want == 0, err != nil)
	}
}
