package cli

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/ui"
)

// upkeepCommands are those for a cluster that lives.
func (c console) upkeepCommands() []*cobra.Command {
	showing := func(more ...string) func(*options) {
		return showOnly(namingFlags, loginFlags, []string{"output", "skip-check"}, more)
	}
	withArchive := func(name, short string, goal plan.Goal, adjust ...func(*options)) *cobra.Command {
		var cmd *cobra.Command
		cmd = c.clusterCommand(name, short, func(ctx context.Context, request command.Request, _ bool) error {
			request.Archive = absolute(cmd.Flags().Arg(0))
			return command.Run(ctx, request, goal)
		}, adjust...)
		return cmd
	}
	backup := withArchive("backup", "Pack etcd's snapshot, the certificates and kud's state into one archive", plan.Backup, showing())
	backup.Use, backup.Args = backup.Use+" [ARCHIVE.tar.gz]", cobra.MaximumNArgs(1)
	restore := withArchive("restore", "Take a cluster back to a backup, or build it again from one", plan.Apply, showing("yes"))
	restore.Use, restore.Args = restore.Use+" ARCHIVE.tar.gz", cobra.MatchAll(cobra.ExactArgs(1), notEmpty)

	certs := c.clusterCommand("certs", "List every certificate of the hosts, with its expiry", c.listCertificates, showing())
	certs.AddCommand(c.clusterCommand("renew", "Renew the certificates, one host at a time, also after they have expired", c.goal(plan.Renew), showing("yes", "limit")))
	return []*cobra.Command{
		c.clusterCommand("adopt", "Record a cluster that installer.sh or kubespray built, and change nothing", c.goal(plan.Adopt), showing()),
		backup, restore, certs,
		c.clusterCommand("reset", "Wipe the cluster from its hosts", c.goal(plan.Reset), showing("yes"), (*options).addResetFlags),
	}
}

// notEmpty keeps an unset "$BACKUP" from turning a restore into an apply.
func notEmpty(_ *cobra.Command, args []string) error {
	if args[0] == "" {
		return errors.New("the archive's path is empty")
	}
	return nil
}

func (c console) listCertificates(ctx context.Context, request command.Request, asJSON bool) error {
	request.Events = c.asides()
	list, err := command.ListCertificates(ctx, request)
	if err != nil {
		return err
	}
	return printResult(c, list, asJSON, ui.Certificates)
}

func (o *options) addResetFlags() {
	o.flags.BoolVar(&o.config.NoBackup, "no-backup", false, "take no backup first")
}
