package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"

	"kud/orchestrator/internal/ui"
	"kud/orchestrator/internal/workflow"
)

func (c console) addonsCommand() *cobra.Command {
	parent := &cobra.Command{
		Use: "addons", Short: "List, show and make addons", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	add := func(use, short string, args int, run func(request workflow.Request, name string, asJSON bool) error) {
		var cmd *cobra.Command
		cmd = c.clusterCommand(use, short, func(_ context.Context, request workflow.Request, asJSON bool) error {
			request.Events = c.asides()
			return run(request, cmd.Flags().Arg(0), asJSON)
		}, showOnly([]string{"file", "addons-dir", "output"}), needing(needsNothing))
		cmd.Use, cmd.Args = use, cobra.ExactArgs(args)
		parent.AddCommand(cmd)
	}
	add("list", "List the built-in addons and your own", 0, func(request workflow.Request, _ string, asJSON bool) error {
		addons, err := workflow.Catalogue(request)
		if err != nil {
			return err
		}
		return printResult(c, addons, asJSON, ui.Addons)
	})
	add("show NAME", "Print an addon's descriptor, and what it brings along", 1, func(request workflow.Request, name string, asJSON bool) error {
		addons, err := workflow.Catalogue(request, name)
		if err != nil {
			return err
		}
		return printResult(c, addons[0], asJSON, ui.Addon)
	})
	add("new NAME", "Make an addon in your folder; with a built-in's name, a copy of it", 1, func(request workflow.Request, name string, _ bool) error {
		dir, err := workflow.NewAddon(request, name)
		if err == nil {
			c.say(fmt.Sprintf("Wrote %s. Edit it, then apply with: --addons-dir %s --addons %s --tests", dir, shellescape.Quote(filepath.Dir(dir)), name))
		}
		return err
	})
	return parent
}
