package cli

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli/prompt"
	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/event"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/ui"
)

// This file holds what the commands for one cluster share.

type commandFunc func(ctx context.Context, request command.Request, asJSON bool) error

func (c console) clusterCommand(name, short string, run commandFunc, adjust ...func(*settings.Options)) *cobra.Command {
	cmd := &cobra.Command{Use: name + " (-f FILE | -i INVENTORY | --terraform SOURCE | --name NAME | --all-in-one)", Short: short,
		Args: cobra.NoArgs}
	opts := settings.New(cmd.Flags())
	opts.AddClusterFlags()
	var output func() (bool, error)
	opts.Group(settings.OtherGroup, func() { output = addOutputFlag(cmd.Flags()) })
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

func (c console) request(ctx context.Context, opts *settings.Options, display event.Sink) (command.Request, error) {
	request := command.Request{
		Events: event.NewStream(c.secrets.Mask, display), Secrets: c.secrets, Selection: opts.Selection,
		Again: settings.Again(c.line, opts.Flags),
		JUnit: cmp.Or(opts.JUnit, settings.Variable("KUD_JUNIT")), Summary: settings.Variable("GITHUB_STEP_SUMMARY"), Confirm: c.confirm,
		Terminal: prompt.HasTerminal(),
	}
	c.secrets.AddEnvironment(os.Environ())
	request.Config, request.Findings = opts.Resolve()
	request.Findings = append(request.Findings, opts.ReadTerraform(ctx, &request.Config)...)
	if request.Config.Debug {
		request.Echo = c.stderr
	}
	return request, opts.AskPasswords(ctx, &request.Config.Access, c.stderr)
}

func (c console) goal(goal plan.Goal) commandFunc {
	return func(ctx context.Context, request command.Request, _ bool) error {
		return command.Run(ctx, request, goal)
	}
}

func (c console) confirm(ctx context.Context, question command.Question) error {
	return prompt.Confirm(ctx, question, c.secrets.Mask, c.stderr)
}

var (
	namingFlags = []string{"file", "inventory", "terraform", "name", "all-in-one", "kubeconfig"}
	loginFlags  = []string{"user", "private-key", "ask-become-pass", "become-password-file", "ask-vault-pass", "vault-password-file",
		"vault-id", "extra-vars"}
)

// showOnly hides the other flags. They stay valid, so that a script can give all commands the same ones.
func showOnly(lists ...[]string) func(*settings.Options) {
	return func(o *settings.Options) {
		shown := slices.Concat(lists...)
		o.Flags.VisitAll(func(flag *pflag.Flag) { flag.Hidden = !slices.Contains(shown, flag.Name) })
	}
}

// showing is for the day-2 commands.
func showing(more ...string) func(*settings.Options) {
	return showOnly(namingFlags, loginFlags, []string{"output", "skip-check"}, more)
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

func printResult[T any](c console, result T, asJSON bool, show func(io.Writer, T) error) error {
	if asJSON {
		return c.printJSON(result)
	}
	return show(c.stdout, result)
}

func (c console) printJSON(value any) error {
	encoder := json.NewEncoder(c.stdout)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}
