package workflow

import (
	"context"

	"kud/orchestrator/internal/plan"
)

// loadAll makes the plan from files, with what the journal says of each step.
func (s *session) loadAll(ctx context.Context) error {
	if err := s.load(ctx); err != nil {
		return err
	}
	known := len(s.found)
	s.checkLogins()
	s.journal = s.input.Folder.LoadJournal(&s.found)
	s.plan.Findings = append(s.plan.Findings, s.found[known:]...)
	if s.input.Deployed = s.journal.Deployed; s.Config.Prune {
		s.makePlan()
	}
	s.decide(ctx)
	return nil
}

// decide completes a new plan with which steps will run.
func (s *session) decide(ctx context.Context) {
	// A first plan has nothing to compare with, and need not read a checkout.
	compares := s.hasLooked() || (s.readOnly && len(s.journal.Steps) > 0)
	if compares = compares && (s.input.Goal == plan.Apply || s.input.Goal == plan.Adopt); compares {
		s.takeFingerprints(ctx)
		if s.keepsKata() {
			for _, step := range []string{plan.KataChartPull, plan.Kata} {
				s.fingerprints[step] = s.journal.Entry(step).Fingerprint
			}
		}
	}
	s.plan.CheckSelection(s.Selection)
	s.plan.Decide(s.journal, s.fingerprints, s.selection())
	if compares || s.readOnly {
		s.plan.ChoosePlaybook(s.journal.Applied, s.applying, s.selection())
	}
}

func (s *session) selection() plan.Selection {
	selection := s.Selection
	selection.Force = selection.Force || s.input.Goal != plan.Apply
	return selection
}
