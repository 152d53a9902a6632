package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/command"
)

func (c console) supportBundleCommand() *cobra.Command {
	var cmd *cobra.Command
	cmd = c.clusterCommand("support-bundle", "Pack logs, state and the nodes' journals, without secrets",
		func(ctx context.Context, request command.Request, _ bool) error {
			request.Events = c.asides()
			path, err := command.SupportBundle(ctx, request, cmd.Flags().Arg(0), version())
			if err == nil {
				c.say(path)
			}
			return err
		}, showOnly(namingFlags, loginFlags))
	cmd.Use, cmd.Args = cmd.Use+" [ARCHIVE.tar.gz]", cobra.MaximumNArgs(1)
	return cmd
}
