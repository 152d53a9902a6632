package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/ui"
)

const installerUsage = `installer usage:
./installer.sh --install_pkg - Install the required softwarepackage
./installer.sh --cluster <cluster name> - Install k8s cluster with default plugins
./installer.sh --cluster <cluster name> --plugins <plugin_1 plugin_2> - Install k8s cluster with default plugins and additional plugins such as onap4k8s.
Run "kud --help" for the other commands.`

// usageError is one of installer.sh's messages, to the letter.
type usageError string

func (e usageError) Error() string { return string(e) }

// installer is the command line of installer.sh.
type installer struct{ console }

// run keeps the contract of installer.sh: its lines go to stdout, every
// refusal is exit code 1, and a failed playbook gives Ansible's own.
func (c installer) run(ctx context.Context, args []string) int {
	err := c.dispatch(ctx, args)
	if err == nil {
		return exitOK
	}
	if usage, ok := errors.AsType[usageError](err); ok {
		c.say("Error: " + string(usage) + "\n" + installerUsage)
		return exitFailed
	}
	refusal, _ := errors.AsType[finding.Refusal](err)
	if slices.ContainsFunc(refusal, func(f finding.Finding) bool { return f.Check == config.RuntimeCheck }) {
		c.say("Only Docker or Containerd are supported container runtimes")
	}
	c.printError(err)
	if failed, ok := errors.AsType[*ansible.Error](err); ok {
		return failed.Status
	}
	return exitFailed
}

func installerOptions() *settings.Options {
	opts := settings.New(pflag.NewFlagSet("installer", pflag.ContinueOnError))
	opts.AddSelectionFlags()
	opts.AddReportFlags()
	opts.Flags.SetOutput(io.Discard)
	opts.Config.Installer = true
	return opts
}

func (c installer) dispatch(ctx context.Context, args []string) error {
	opts := installerOptions()
	switch {
	case len(args) == 0:
		return usageError("No arguments supplied")
	case args[0] == "":
		return usageError("Null argument passed")
	case args[0] == "--install_pkg" || args[0] == "--install-pkg":
		return c.installPackages(ctx, opts)
	case args[0] != "--cluster":
		return usageError("Refer the installer usage")
	case len(args) < 2 || args[1] == "":
		return usageError("Cluster name is null")
	default:
		return c.installCluster(ctx, opts, args[1], args[2:])
	}
}

func (c installer) installPackages(ctx context.Context, opts *settings.Options) error {
	request, err := c.request(ctx, opts, ui.Progress(c.screen))
	if err == nil {
		err = command.InstallToolchain(ctx, request)
	}
	if err == nil {
		c.say("install pkg")
	}
	return err
}

func (c installer) installCluster(ctx context.Context, opts *settings.Options, name string, rest []string) error {
	if err := config.CheckName(name); err != nil {
		return err
	}
	folder := state.Folder(filepath.Join(settings.Root(true), name))
	c.say(string(folder))
	if !folder.Exists() {
		return usageError(fmt.Sprintf("cluster_path %s doesn't exit", folder))
	}
	plugins, err := c.parsePlugins(opts.Flags, rest)
	if err != nil {
		return err
	}
	request, err := c.request(ctx, opts, ui.Installer(c.stdout, plugins, ui.Progress(c.screen)))
	if err != nil {
		return err
	}
	cfg := &request.Config
	cfg.Name, cfg.Inventory = name, folder.Path("hosts.ini")
	cfg.Addons = append(cfg.Addons, strings.Fields(plugins)...)
	if len(cfg.Addons) > 0 {
		_ = os.MkdirAll(cmp.Or(cfg.CSARDir, config.DefaultCSARDir), 0o755) // only some tests use it, and it takes root
	}
	return command.Run(ctx, request, plan.Apply)
}

// parsePlugins returns the words after --plugins. kud's own flags may stand
// before or after them, since no addon's name starts with a hyphen.
func (c installer) parsePlugins(flags *pflag.FlagSet, args []string) (string, error) {
	const noPlugins = usageError("cluster argument should have plugins;                 Refer the usage")
	if len(args) > 0 && args[0] == "" {
		args = args[1:] // as from an unset "$PLUGINS"
	}
	before, after := args, []string(nil)
	at := slices.Index(args, "--plugins")
	if at >= 0 {
		before, after = args[:at], args[at+1:]
	}
	if err := flags.Parse(before); err != nil {
		c.complain(err.Error())
		return "", noPlugins
	}
	if flags.NArg() > 0 {
		return "", noPlugins
	}
	if err := flags.Parse(after); err != nil {
		c.complain(err.Error())
		return "", usageError("Refer the installer usage")
	}
	if at >= 0 && flags.Arg(0) == "" {
		return "", usageError("plugins arguments is null; Refer the usage")
	}
	return strings.Join(flags.Args(), " "), nil
}
