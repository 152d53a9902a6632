package workflow

import (
	"context"
	"strings"

	"kud/orchestrator/internal/plan"
)

// Question asks for consent.
type Question struct {
	// Impacts says what would be drained, restarted, removed or wiped.
	Impacts []string
	// Word is the answer that gives it.
	Word string
}

func (s *session) askConsent(ctx context.Context) error {
	question := Question{Impacts: s.plan.Impacts(), Word: "yes"}
	if s.input.Goal == plan.Reset {
		question.Word = s.plan.Name
	}
	switch {
	case len(question.Impacts) == 0:
	case s.Config.Yes || s.Config.Installer:
		s.note("notice: " + strings.Join(question.Impacts, "\nnotice: "))
	default:
		if err := s.Confirm(ctx, question); err != nil {
			return err
		}
	}
	s.consented = true
	return nil
}
