package command

import (
	"context"
	"strings"

	"kud/orchestrator/internal/plan"
)

// Question asks for confirmation.
type Question struct {
	// Impacts says what would be drained, restarted, removed or wiped.
	Impacts []string
	// Word is the answer that gives it.
	Word string
	// Optional is set when the run goes on without.
	Optional bool
}

// confirm returns nil once the run may change the cluster. It takes the offers that are declined out of the plan.
func confirm(ctx context.Context, request Request, goal plan.Goal, p *plan.Plan) error {
	announce := func(impacts []string) { request.note("notice: " + strings.Join(impacts, "\nnotice: ")) }
	cfg, question := request.Config, Question{Impacts: p.Impacts(plan.Required, plan.OnTerminal), Word: "yes"}
	if goal == plan.Reset {
		question.Word = p.Name
	}
	// installer.sh never asked.
	canAsk := request.Terminal && !cfg.Installer
	switch {
	case len(question.Impacts) == 0:
	case cfg.Yes || cfg.Installer || (!canAsk && len(p.Impacts(plan.Required)) == 0):
		announce(question.Impacts)
	default:
		if err := request.Confirm(ctx, question); err != nil {
			return err
		}
	}
	offer := Question{Impacts: p.Impacts(plan.Offered), Word: "yes", Optional: true}
	switch {
	case len(offer.Impacts) == 0:
	case cfg.Yes:
		announce(offer.Impacts)
	case canAsk:
		if err := request.Confirm(ctx, offer); !isRefusal(err) {
			return err
		}
		p.DeclineOffers()
	default:
		request.warn(strings.Join(offer.Impacts, "\n") + "\n  This run leaves that out. To have it, give --yes or set KUD_YES=true.")
		p.DeclineOffers()
	}
	return nil
}
