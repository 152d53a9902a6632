package workflow

import (
	"context"
	"errors"
	"strings"

	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
)

// Question asks for consent.
type Question struct {
	// Impacts says what would be drained, restarted, removed or wiped.
	Impacts []string
	// Word is the answer that gives it.
	Word string
	// Optional is set when the run goes on without.
	Optional bool
}

func (s *session) askConsent(ctx context.Context) error {
	question := Question{Impacts: s.plan.Impacts(plan.Required, plan.OnTerminal), Word: "yes"}
	if s.input.Goal == plan.Reset {
		question.Word = s.plan.Name
	}
	// installer.sh never asked.
	canAsk := s.Terminal && !s.Config.Installer
	switch {
	case len(question.Impacts) == 0:
	case s.Config.Yes || s.Config.Installer || (!canAsk && len(s.plan.Impacts(plan.Required)) == 0):
		s.note("notice: " + strings.Join(question.Impacts, "\nnotice: "))
	default:
		if err := s.Confirm(ctx, question); err != nil {
			return err
		}
	}
	offer := Question{Impacts: s.plan.Impacts(plan.Offered), Word: "yes", Optional: true}
	switch {
	case len(offer.Impacts) == 0:
	case s.Config.Yes:
		s.note("notice: " + strings.Join(offer.Impacts, "\nnotice: "))
	case canAsk:
		err := s.Confirm(ctx, offer)
		if _, declined := errors.AsType[finding.Refusal](err); declined {
			s.plan.DeclineOffers()
		} else if err != nil {
			return err
		}
	default:
		s.Events.Emit(event.Event{Kind: event.Warning, Message: strings.Join(offer.Impacts, "\n") + "\n  This run leaves that out. To have it, give --yes or set KUD_YES=true."})
		s.plan.DeclineOffers()
	}
	s.consented = true
	return nil
}
