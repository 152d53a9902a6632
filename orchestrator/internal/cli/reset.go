package cli

import (
	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/plan"
)

func (c console) resetCommand() *cobra.Command {
	return c.clusterCommand("reset", "Wipe the cluster from its hosts", c.goal(plan.Reset), showing("yes"), func(o *settings.Options) {
		o.Flags.BoolVar(&o.Config.NoBackup, "no-backup", false, "take no backup first")
	})
}
