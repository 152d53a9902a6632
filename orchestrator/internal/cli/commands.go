package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/ui"
)

const about = `kud takes machines to a Kubernetes cluster that is proven to work: it runs
kubespray, installs Kata Containers and addons, and tests the result.

It also takes the command line of KUD's installer.sh:
  kud --install_pkg
  kud --cluster NAME [--plugins ADDON...]`

// errPlanRefused ends a plan that has printed its own errors.
var errPlanRefused = finding.Refusal{}

// Commands returns the tree of commands, to be described and not run.
func Commands() *cobra.Command {
	root := console{}.rootCommand()
	root.InitDefaultCompletionCmd()
	return root
}

func (c console) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "kud", Short: "Take machines to a Kubernetes cluster that is proven to work", Long: about,
		Version: version(), SilenceUsage: true, SilenceErrors: true,
	}
	root.AddCommand(c.jobCommand(), c.versionCommand())
	root.AddCommand(slices.Concat(c.runCommands(), c.lookCommands(), c.upkeepCommands())...)
	root.AddCommand(c.initCommand(), c.schemaCommand(), c.addonsCommand(), c.poolCommand(), c.bundleCommand())
	return root
}

func (c console) runCommand(ctx context.Context, args []string) int {
	// Whatever fails before a command starts its work is a fault in the command line.
	started := false
	root := c.rootCommand()
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	rejectRepeats(root)
	root.SetArgs(args)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)

	err := root.ExecuteContext(ctx)
	if err == nil {
		return exitOK
	}
	if !started {
		c.complain(strings.TrimSpace(err.Error()) + "\nSee `kud --help`.")
		return exitBadInput
	}
	c.printError(err)
	if _, refused := errors.AsType[finding.Refusal](err); refused {
		return exitBadInput
	}
	return exitFailed
}

type commandFunc func(ctx context.Context, request command.Request, asJSON bool) error

func (c console) clusterCommand(name, short string, run commandFunc, adjust ...func(*options)) *cobra.Command {
	cmd := &cobra.Command{Use: name + " (-f FILE | -i INVENTORY | --terraform SOURCE | --name NAME | --all-in-one)", Short: short, Args: cobra.NoArgs}
	opts := newOptions(cmd.Flags())
	opts.addClusterFlags()
	output := addOutputFlag(cmd.Flags())
	for _, adjust := range adjust {
		adjust(opts)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		asJSON, err := output()
		if err != nil {
			return err
		}
		display := ui.Progress(c.screen)
		if asJSON {
			display = event.JSON(c.stdout)
		}
		request, err := c.request(cmd.Context(), opts, display)
		if err != nil {
			return err
		}
		return run(cmd.Context(), request, asJSON)
	}
	return cmd
}

// addOutputFlag returns a function that tells whether JSON is asked for.
func addOutputFlag(flags *pflag.FlagSet) func() (bool, error) {
	output := flags.StringP("output", "o", "text", "`format` of the output: text or json")
	return func() (bool, error) {
		if *output != "text" && *output != "json" {
			return false, finding.Refuse("output", fmt.Sprintf("unknown output format %q", *output), "Give text or json.")
		}
		return *output == "json", nil
	}
}

func (c console) request(ctx context.Context, opts *options, display event.Sink) (command.Request, error) {
	request := command.Request{
		Events: event.NewStream(c.secrets.Mask, display), Secrets: c.secrets, Selection: opts.selection, Again: again(c.line, opts.flags),
		JUnit: cmp.Or(opts.junit, variable("KUD_JUNIT")), Summary: variable("GITHUB_STEP_SUMMARY"), Confirm: c.confirm, Terminal: hasTerminal(),
	}
	c.secrets.AddEnvironment(os.Environ())
	request.Config, request.Findings = opts.resolve()
	request.Findings = append(request.Findings, opts.readTerraform(ctx, &request.Config)...)
	if request.Config.Debug {
		request.Echo = c.stderr
	}
	return request, opts.askPasswords(ctx, &request.Config.Access, c.stderr)
}
