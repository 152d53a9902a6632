package cli

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/ui"
)

// runCommands are those that work through a cluster's steps, or say how they would.
func (c console) runCommands() []*cobra.Command {
	return []*cobra.Command{
		c.clusterCommand("plan", "Show what apply would do, from files alone", c.preview(command.Plan, ui.Plan), (*options).addSelectionFlags),
		c.clusterCommand("check", "Check the files and the nodes, and change nothing", c.preview(command.Check, ui.Check), (*options).addSelectionFlags),
		c.clusterCommand("apply", "Install a cluster, resume, or bring it up to date", c.goal(plan.Apply), (*options).addSelectionFlags, (*options).addReportFlags),
		c.clusterCommand("test", "Check a cluster's health and run its tests", c.goal(plan.Test), (*options).addSelectionFlags, (*options).addReportFlags),
	}
}

func (o *options) addSelectionFlags() {
	o.flags.BoolVar(&o.selection.Force, "force", false, "run every step, also those that are done")
	o.flags.BoolVar(&o.config.Prune, "prune", false, "remove the hosts, addons and objects that are no longer listed")
	o.flags.IntVar(&o.config.Serial, "serial", 0, "change this `number` of workers at a time")
	o.flags.StringVar(&o.selection.From, "from", "", "run this `step` and all after it, done or not")
	o.flags.StringSliceVar(&o.selection.Only, "only", nil, "run only these `steps`, done or not")
}

func (o *options) addReportFlags() {
	o.flags.StringVar(&o.junit, "junit", "", "`file` for the tests' results, as JUnit XML [$KUD_JUNIT]")
}

func (c console) goal(goal plan.Goal) commandFunc {
	return func(ctx context.Context, request command.Request, _ bool) error {
		return command.Run(ctx, request, goal)
	}
}

func (c console) preview(makePlan func(context.Context, command.Request) (*plan.Plan, error), show func(io.Writer, *plan.Plan) error) commandFunc {
	return func(ctx context.Context, request command.Request, asJSON bool) error {
		request.Events = c.asides() // stdout is for the result alone
		result, err := makePlan(ctx, request)
		if err != nil {
			return err
		}
		result.Findings = result.Findings.Masked(c.secrets.Mask)
		err = printResult(c, result, asJSON, show)
		if err == nil && result.Findings.Err() != nil {
			return errPlanRefused
		}
		return err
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

// again gives the command that resumes this one, unless its -e could show a secret.
// What was forced stays forced, but only from the step that failed.
func again(line []string, flags *pflag.FlagSet) func(step string) string {
	extra, _ := flags.GetStringArray("extra-vars")
	return func(step string) string {
		if slices.ContainsFunc(extra, func(arg string) bool { return !strings.HasPrefix(arg, "@") }) {
			return "the same command again"
		}
		var kept []string
		for i, arg := range line {
			if name, _, _ := strings.Cut(arg, "="); name != "--force" && name != "--from" && (i == 0 || line[i-1] != "--from") {
				kept = append(kept, arg)
			}
		}
		if len(kept) == len(line) || flags.Changed("only") || !plan.SpecOf(step).Resumable {
			return shellescape.QuoteCommand(line)
		}
		return shellescape.QuoteCommand(append(kept, "--from", step))
	}
}
