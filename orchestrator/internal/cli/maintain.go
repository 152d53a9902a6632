package cli

import (
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
)

func (c console) maintainCommand() *cobra.Command {
	var work config.Maintenance
	var cmd *cobra.Command
	cmd = c.clusterCommand("maintain", "Drain each host in turn, patch or reboot it, and wait until it serves again",
		func(ctx context.Context, request command.Request, _ bool) error {
			work.Playbook = settings.Absolute(work.Playbook)
			if err := readMaintenance(&work, cmd.Flags().Changed); err != nil {
				return err
			}
			request.Config.Maintenance = work
			return command.Run(ctx, request, plan.Maintain)
		}, showing("yes", "limit", "drain-timeout", "health-timeout"), func(o *settings.Options) {
			o.Flags.StringVar(&work.Command, "run", "", "shell `command` to run on each host, as root")
			o.Flags.StringVar(&work.Playbook, "playbook", "", "playbook `file` to run on each host, as root")
			o.Flags.BoolVar(&work.Reboot, "reboot", false, "reboot each host after that")
			o.Flags.IntVar(&o.Config.Serial, "serial", 1, "take this `number` of workers out of service at a time")
		})
	cmd.MarkFlagsMutuallyExclusive("run", "playbook")
	return cmd
}

func readMaintenance(work *config.Maintenance, given func(flag string) bool) error {
	const name = "maintain"
	switch {
	// An unset "$COMMAND" must not leave a reboot alone, and pass for a patch.
	case given("run") && strings.TrimSpace(work.Command) == "", given("playbook") && work.Playbook == "":
		return finding.Refuse(name, "--run or --playbook is empty", "Give it a value, or leave it out.")
	case *work == config.Maintenance{}:
		return finding.Refuse(name, "there is nothing to do on the hosts", "Give --run, --playbook or --reboot.")
	case work.Playbook != "":
		text, err := os.ReadFile(work.Playbook)
		if work.PlaybookText = string(text); err != nil {
			return finding.Refuse(name, fmt.Sprintf("cannot read the playbook: %v", err), "Give the path of a file on this machine.")
		}
	}
	return nil
}
