package cli

import (
	"github.com/spf13/cobra"

	"kud/orchestrator/internal/plan"
)

func (c console) adoptCommand() *cobra.Command {
	return c.clusterCommand("adopt", "Take over a cluster that installer.sh or kubespray built, without changing it", c.goal(plan.Adopt),
		showing())
}
