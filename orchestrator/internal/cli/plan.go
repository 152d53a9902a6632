package cli

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/ui"
)

func (c console) planCommand() *cobra.Command {
	var verbose bool
	show := func(out io.Writer, p *plan.Plan) error { return ui.Plan(out, p, verbose) }
	return c.clusterCommand("plan", "Show what apply would do, from files alone", c.preview(command.Plan, show),
		(*settings.Options).AddSelectionFlags, func(o *settings.Options) {
			o.Flags.BoolVar(&verbose, "verbose", false, "also show the settings, the variables that kud sets, and the optimizations")
		})
}

func (c console) checkCommand() *cobra.Command {
	return c.clusterCommand("check", "Check the files and the nodes, and change nothing", c.preview(command.Check, ui.Check),
		(*settings.Options).AddSelectionFlags)
}

// errPlanRefused ends a plan that has printed its own errors.
var errPlanRefused = finding.Refusal{}

func (c console) preview(makePlan func(context.Context, command.Request) (*plan.Plan, error),
	show func(io.Writer, *plan.Plan) error) commandFunc {
	return func(ctx context.Context, request command.Request, asJSON bool) error {
		request.Events = c.asides() // stdout is for the result alone
		result, err := makePlan(ctx, request)
		if err != nil {
			return err
		}
		result.Findings = result.Findings.Masked(c.secrets.Mask)
		err = printResult(c, result, asJSON, show)
		if err == nil && result.Findings.Err() != nil {
			return errPlanRefused
		}
		return err
	}
}
