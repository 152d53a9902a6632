package cli

import (
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/command"
	"kud/orchestrator/internal/ui"
)

func (c console) addonsCommand() *cobra.Command {
	parent := &cobra.Command{
		Use: "addons", Short: "List, show and create addons", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
	add := func(use, short string, args int, run func(request command.Request, name string, asJSON bool) error) {
		var cmd *cobra.Command
		cmd = c.clusterCommand(use, short, func(_ context.Context, request command.Request, asJSON bool) error {
			request.Events = c.asides()
			return run(request, cmd.Flags().Arg(0), asJSON)
		}, showOnly([]string{"file", "addons-dir", "output"}), settings.Needing(settings.NeedsNothing))
		cmd.Use, cmd.Args = use, cobra.ExactArgs(args)
		parent.AddCommand(cmd)
	}
	add("list", "List the built-in addons and your own", 0, func(request command.Request, _ string, asJSON bool) error {
		addons, err := command.Catalogue(request)
		if err != nil {
			return err
		}
		return printResult(c, addons, asJSON, ui.Addons)
	})
	add("show NAME", "Print an addon's descriptor, and what it requires", 1,
		func(request command.Request, name string, asJSON bool) error {
			addons, err := command.Catalogue(request, name)
			if err != nil {
				return err
			}
			return printResult(c, addons[0], asJSON, ui.Addon)
		})
	add("new NAME", "Create an addon in your folder; with a built-in's name, a copy of it", 1,
		func(request command.Request, name string, _ bool) error {
			dir, err := command.NewAddon(request, name)
			if err == nil {
				c.say(fmt.Sprintf("Wrote %s. Edit it, and add these to cluster.yaml:\n  addonsDir: %q\n  addons: [%s]", dir, filepath.Dir(dir), name))
			}
			return err
		})
	return parent
}
