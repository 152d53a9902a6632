package cli

import (
	"fmt"
	"os"
	"path/filepath"

	"al.essio.dev/pkg/shellescape"
	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

func (c console) schemaCommand() *cobra.Command {
	return &cobra.Command{
		Use: "schema", Short: "Print the JSON Schema of cluster.yaml, for editors", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			schema, err := clusterfile.Schema()
			if err == nil {
				c.say(string(schema))
			}
			return err
		},
	}
}

func (c console) initCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "init [-i INVENTORY | --terraform SOURCE]", Short: "Write a cluster.yaml, with the settings of the flags and the environment",
		Args: cobra.NoArgs,
	}
	opts := settings.New(pflag.NewFlagSet("init", pflag.ContinueOnError))
	opts.AddClusterFlags()
	flags := cmd.Flags()
	flags.SortFlags = false
	path := flags.StringP("file", "f", clusterfile.Name, "`file` to write")
	force := flags.Bool("force", false, "replace that file if it exists")
	for _, s := range config.Rows() {
		if s.Flag != "" {
			flags.AddFlag(opts.Flags.Lookup(s.Flag))
		}
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		if info, err := os.Stat(*path); err == nil && info.IsDir() {
			*path = filepath.Join(*path, clusterfile.Name)
		}
		content, found := opts.Draft(settings.Absolute(*path))
		if err := found.Err(); err != nil {
			return err
		}
		if err := writeDraft(settings.Absolute(*path), content, *force); err != nil {
			return err
		}
		for _, finding := range found {
			_, _ = fmt.Fprintf(c.stderr, "%s: %s\n", finding.Severity, finding)
		}
		c.say(fmt.Sprintf("Wrote %s. Edit it, then run: kud plan -f %s", *path, shellescape.Quote(*path)))
		return nil
	}
	return cmd
}

func writeDraft(path string, content []byte, force bool) (err error) {
	created := true
	if force {
		err = state.Replace(path, content, 0o644)
	} else {
		created, err = state.CreateIfAbsent(path, content, 0o644)
	}
	if err != nil {
		return finding.Refuse("init", fmt.Sprintf("cannot write %s: %v", path, err), "Give another file with -f.")
	}
	if !created {
		return finding.Refuse("init", path+" exists already", "Give another file with -f, or --force to replace it.")
	}
	return nil
}
