package cli

import (
	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/plan"
)

func (c console) applyCommand() *cobra.Command {
	return c.clusterCommand("apply", "Install a cluster, resume, or bring it up to date", c.goal(plan.Apply),
		(*settings.Options).AddSelectionFlags, (*settings.Options).AddReportFlags)
}

func (c console) testCommand() *cobra.Command {
	return c.clusterCommand("test", "Check a cluster's health and run its tests", c.goal(plan.Test), (*settings.Options).AddSelectionFlags,
		(*settings.Options).AddReportFlags)
}
