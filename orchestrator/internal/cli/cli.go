// Package cli turns a command line and the environment into a request.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/redact"
	"kud/orchestrator/internal/ui"
)

// The exit codes of the commands. A signal gives 128 and its number.
const (
	exitOK       = 0
	exitFailed   = 1
	exitBadInput = 2
	// exitDiffers is that of `kud diff` alone.
	exitDiffers = 3
)

// console is where a command prints.
type console struct {
	screen         *ui.Screen
	stdout, stderr io.Writer
	secrets        *redact.Secrets
	// line is the command line, with its program.
	line []string
}

// Run executes a command line, whose first word is the program, and returns the exit code.
func Run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	ctx, stop := watchSignals(ctx)
	defer stop()
	screen := ui.NewScreen(stdout, stderr)
	c := console{screen: screen, stdout: screen.Stdout(), stderr: screen.Stderr(), secrets: &redact.Secrets{}, line: args}
	program := ""
	if len(args) > 0 {
		program, args = filepath.Base(args[0]), args[1:]
	}

	var code int
	if isInstallerLine(program, args) {
		code = installer{c}.run(ctx, args)
	} else {
		code = c.runCommand(ctx, args)
	}
	if caught, ok := errors.AsType[interrupt](context.Cause(ctx)); ok && code != exitOK {
		return 128 + int(caught)
	}
	return code
}

func isInstallerLine(program string, args []string) bool {
	if program == "installer" || program == "installer.sh" || len(args) == 0 || args[0] == "" {
		return true
	}
	return strings.HasPrefix(args[0], "-") && !slices.Contains([]string{"-h", "--help", "--version"}, args[0])
}

func (c console) say(line string) { _, _ = fmt.Fprintln(c.stdout, line) }

// printError says why a command failed, unless the progress lines have.
func (c console) printError(err error) {
	if refusal, ok := errors.AsType[finding.Refusal](err); ok {
		for _, finding := range refusal {
			c.complain(finding.String())
		}
	} else if failed, ok := errors.AsType[*engine.StepError](err); ok && failed.Failure != nil {
		_, _ = fmt.Fprintln(c.stderr, ui.Digest(failed.Failure.Masked(c.secrets.Mask)))
	} else if !errors.Is(err, command.ErrTestsFailed) {
		c.complain(err.Error())
	}
}

// asides is the stream of a command whose stdout is data.
func (c console) asides() *event.Stream {
	return event.NewStream(c.secrets.Mask, func(e event.Event) {
		if e.Kind == event.Warning {
			_, _ = fmt.Fprintln(c.stderr, "warning:", e.Message)
		}
	})
}

func (c console) complain(message string) {
	_, _ = fmt.Fprintln(c.stderr, "error:", c.secrets.Mask(message))
}

type interrupt syscall.Signal

func (i interrupt) Error() string {
	return fmt.Sprintf("stopped by signal %d (%s)", int(i), syscall.Signal(i))
}

// watchSignals ends the context at the first signal. Later ones are swallowed,
// so that the clean-up, which has a time limit, is not cut short.
func watchSignals(parent context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(parent)
	stops, pipes := make(chan os.Signal, 1), make(chan os.Signal, 1)
	signal.Notify(stops, syscall.SIGINT, syscall.SIGTERM)
	if !signal.Ignored(syscall.SIGHUP) { // as it is under nohup
		signal.Notify(stops, syscall.SIGHUP)
	}
	// Caught rather than ignored, since children would inherit that.
	signal.Notify(pipes, syscall.SIGPIPE)
	go func() {
		select {
		case caught := <-stops:
			number, _ := caught.(syscall.Signal)
			cancel(interrupt(number))
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		signal.Stop(stops)
		signal.Stop(pipes)
		cancel(nil)
	}
}

const about = `kud installs and changes Kubernetes clusters with unmodified kubespray. It checks
your files and nodes first, shows each change, and tests the result.

It also takes the command line of KUD's installer.sh:
  kud --install_pkg
  kud --cluster NAME [--plugins ADDON...]`

// Commands returns the tree of commands, to be described and not run.
func Commands() *cobra.Command {
	root := console{}.rootCommand()
	root.InitDefaultCompletionCmd()
	return root
}

// Help lists the commands in the order of their use.
func init() { cobra.EnableCommandSorting = false }

func (c console) rootCommand() *cobra.Command {
	root := &cobra.Command{
		Use: "kud", Short: "Install and change Kubernetes clusters with kubespray", Long: about,
		Version: version(), SilenceUsage: true, SilenceErrors: true,
	}
	const other = "Other"
	addGroup(root, "Install a cluster", c.setupCommand(), c.initCommand(), c.planCommand(), c.checkCommand(), c.applyCommand(), c.testCommand())
	addGroup(root, "Change a running cluster (also with apply)",
		c.diffCommand(), c.maintainCommand(), c.backupCommand(), c.restoreCommand(), c.certsCommand(), c.adoptCommand(), c.resetCommand())
	addGroup(root, "Inspect a cluster", c.statusCommand(), c.logsCommand(), c.kubeconfigCommand(), c.supportBundleCommand())
	addGroup(root, "Addons, pools and offline sites", c.addonsCommand(), c.poolCommand(), c.bundleCommand(), c.jobCommand())
	addGroup(root, other, c.schemaCommand(), c.versionCommand())
	root.SetCompletionCommandGroupID(other)
	root.SetUsageFunc(printUsage)
	walk(root, addExamples)
	return root
}

func (c console) runCommand(ctx context.Context, args []string) int {
	// Whatever fails before a command starts its work is a fault in the command line.
	started := false
	root := c.rootCommand()
	root.PersistentPreRun = func(*cobra.Command, []string) { started = true }
	walk(root, settings.RejectRepeats)
	// cobra keeps them in a global map, so only a shell's request gets them.
	if args[0] == cobra.ShellCompRequestCmd || args[0] == cobra.ShellCompNoDescRequestCmd {
		walk(root, addCompletions)
	}
	root.SetArgs(args)
	root.SetOut(c.stdout)
	root.SetErr(c.stderr)

	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitOK
	} else if errors.Is(err, errDiffers) {
		return exitDiffers
	}
	if !started {
		c.complain(strings.TrimSpace(err.Error()) + "\nSee `" + cmd.CommandPath() + " --help`.")
		return exitBadInput
	}
	c.printError(err)
	if _, refused := errors.AsType[finding.Refusal](err); refused {
		return exitBadInput
	}
	return exitFailed
}
