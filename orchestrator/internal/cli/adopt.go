package cli

import (
	"github.com/spf13/cobra"

	"kud/orchestrator/internal/plan"
)

func (c console) adoptCommand() *cobra.Command {
	return c.clusterCommand("adopt", "Record a cluster that installer.sh or kubespray built, and change nothing", c.goal(plan.Adopt),
		showing())
}
