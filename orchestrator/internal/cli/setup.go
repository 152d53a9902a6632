package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
)

const aboutSetup = `Download kubespray, and install the Ansible that it needs into kud's cache. This needs no root.
The first apply does the same. With it, plan also checks kubespray's templates.`

func (c console) setupCommand() *cobra.Command {
	cmd := c.clusterCommand("setup", "Download kubespray and its Ansible", func(ctx context.Context, request command.Request, asJSON bool) error {
		err := command.InstallToolchain(ctx, request)
		if err == nil && !asJSON {
			c.say("kubespray and Ansible are ready.")
		}
		return err
	}, showOnly([]string{"file"}), settings.Needing(settings.NeedsNothing))
	cmd.Use, cmd.Long = "setup", aboutSetup
	return cmd
}
