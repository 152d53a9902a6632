package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/ui"
)

func (c console) statusCommand() *cobra.Command {
	return c.clusterCommand("status", "Show a cluster's last run, its steps and its nodes",
		func(ctx context.Context, request command.Request, asJSON bool) error {
			// stdout is for the status alone.
			request.Events = c.asides()
			status, err := command.ReadStatus(ctx, request)
			if err != nil {
				return err
			}
			return printResult(c, status, asJSON, ui.Status)
		}, showOnly(namingFlags, loginFlags, []string{"output"}))
}
