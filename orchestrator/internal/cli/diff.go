package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/ui"
)

// errDiffers ends a diff that has printed its changes.
var errDiffers = errors.New("the cluster differs")

func (c console) diffCommand() *cobra.Command {
	cmd := c.clusterCommand("diff", "Show what apply would change, and what was edited by hand", c.diff, (*settings.Options).AddSelectionFlags)
	cmd.Long = cmd.Short + ".\n\nIt changes nothing. It exits with 0 when nothing differs, and with 3 when something does."
	return cmd
}

func (c console) diff(ctx context.Context, request command.Request, asJSON bool) error {
	request.Events = c.asides() // stdout is for the result alone
	result, err := command.Diff(ctx, request)
	if err != nil {
		return err
	}
	result.Findings = result.Findings.Masked(c.secrets.Mask)
	switch err := printResult(c, result, asJSON, ui.Diff); {
	case err != nil:
		return err
	case result.Findings.Err() != nil:
		return errPlanRefused
	case !result.Complete:
		return errors.New("the comparison is incomplete: see the warning above")
	case len(result.Changes) > 0:
		return errDiffers
	}
	return nil
}
