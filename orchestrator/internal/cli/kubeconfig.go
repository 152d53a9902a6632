package cli

import (
	"context"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
)

func (c console) kubeconfigCommand() *cobra.Command {
	var merge bool
	cmd := c.clusterCommand("kubeconfig", "Print a cluster's admin.conf, or merge it into yours",
		func(_ context.Context, request command.Request, _ bool) error {
			request.Events = c.asides()
			return command.Kubeconfig(request, merge, c.stdout)
		}, showOnly(namingFlags), settings.Needing(settings.NeedsName))
	cmd.Flags().BoolVar(&merge, "merge", false, "add it to $KUBECONFIG or ~/.kube/config, as the context kud-NAME")
	return cmd
}
