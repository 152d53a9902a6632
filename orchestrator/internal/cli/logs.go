package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/ui"
)

func (c console) logsCommand() *cobra.Command {
	var cmd *cobra.Command
	var follow, timings bool
	cmd = c.clusterCommand("logs", "Print a step's log: by default, that of the step that failed or ran last",
		func(ctx context.Context, request command.Request, asJSON bool) error {
			request.Events = c.asides()
			if !timings {
				return command.Logs(ctx, request, cmd.Flags().Arg(0), follow, c.stdout)
			}
			profile, err := command.Timings(request, cmd.Flags().Arg(0))
			if err != nil {
				return err
			}
			return printResult(c, profile, asJSON, ui.Timings)
		}, showOnly(namingFlags, []string{"output"}), settings.Needing(settings.NeedsName))
	cmd.Use, cmd.Args = cmd.Use+" [STEP]", cobra.MaximumNArgs(1)
	cmd.Flags().BoolVar(&follow, "follow", false, "keep printing until the step ends")
	cmd.Flags().BoolVar(&timings, "timings", false, "instead, show the time of each step, role and task")
	return cmd
}
