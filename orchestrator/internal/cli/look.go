package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/ui"
)

var (
	namingFlags = []string{"file", "inventory", "terraform", "name", "all-in-one", "kubeconfig"}
	loginFlags  = []string{"user", "private-key", "ask-become-pass", "become-password-file", "ask-vault-pass", "vault-password-file", "vault-id", "extra-vars"}
)

// lookCommands are those that read a cluster's folder. They take no lock.
func (c console) lookCommands() []*cobra.Command {
	return []*cobra.Command{c.statusCommand(), c.logsCommand(), c.kubeconfigCommand(), c.supportBundleCommand()}
}

// showOnly hides the other flags. They stay valid, so that a script can give all commands the same ones.
func showOnly(lists ...[]string) func(*options) {
	return func(o *options) {
		shown := slices.Concat(lists...)
		o.flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !slices.Contains(shown, flag.Name) })
	}
}

func (c console) statusCommand() *cobra.Command {
	return c.clusterCommand("status", "Show a cluster's last run, its steps and its nodes", func(ctx context.Context, request command.Request, asJSON bool) error {
		// stdout is for the status alone.
		request.Events = c.asides()
		status, err := command.ReadStatus(ctx, request)
		if err != nil {
			return err
		}
		return printResult(c, status, asJSON, ui.Status)
	}, showOnly(namingFlags, loginFlags, []string{"output"}))
}

func (c console) logsCommand() *cobra.Command {
	var cmd *cobra.Command
	var follow, timings bool
	cmd = c.clusterCommand("logs", "Print a step's log: by default, that of the step that failed or ran last", func(ctx context.Context, request command.Request, asJSON bool) error {
		request.Events = c.asides()
		if !timings {
			return command.Logs(ctx, request, cmd.Flags().Arg(0), follow, c.stdout)
		}
		profile, err := command.Timings(request, cmd.Flags().Arg(0))
		if err != nil {
			return err
		}
		return printResult(c, profile, asJSON, ui.Timings)
	}, showOnly(namingFlags, []string{"output"}), needing(needsName))
	cmd.Use, cmd.Args = cmd.Use+" [STEP]", cobra.MaximumNArgs(1)
	cmd.Flags().BoolVar(&follow, "follow", false, "go on until the step ends")
	cmd.Flags().BoolVar(&timings, "timings", false, "instead, show the time of each step, role and task")
	return cmd
}

func (c console) kubeconfigCommand() *cobra.Command {
	var merge bool
	cmd := c.clusterCommand("kubeconfig", "Print a cluster's admin.conf, or merge it into yours", func(_ context.Context, request command.Request, _ bool) error {
		request.Events = c.asides()
		return command.Kubeconfig(request, merge, c.stdout)
	}, showOnly(namingFlags), needing(needsName))
	cmd.Flags().BoolVar(&merge, "merge", false, "add it to $KUBECONFIG or ~/.kube/config, as the context kud-NAME")
	return cmd
}

func (c console) supportBundleCommand() *cobra.Command {
	var cmd *cobra.Command
	cmd = c.clusterCommand("support-bundle", "Pack logs, state and the nodes' journals, without secrets", func(ctx context.Context, request command.Request, _ bool) error {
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
