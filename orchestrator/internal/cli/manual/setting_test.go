package main

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cli"
	"kud/orchestrator/internal/cli/settings"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

func TestARowIsAllThatASettingNeeds(t *testing.T) {
	t.Chdir(t.TempDir())
	released := config.Settings
	t.Cleanup(func() { config.Settings = released })
	// Two fields that have no row stand in for new ones.
	config.Settings = append(slices.Clone(released),
		config.Setting{Key: "motd", Doc: "The greeting."},
		config.Setting{Key: "motd.file", Flag: "motd", Variable: "KUD_MOTD", Form: config.Path, Checks: []string{"motd"},
			Field: func(c *config.Config) any { return &c.Terraform.ClusterName }, Doc: "Its text.", Usage: "`file` of the greeting"},
		config.Setting{Key: "health.tries", Variable: "KUD_TRIES", Default: 3, Field: func(c *config.Config) any { return &c.Serial }})
	kud := func(args ...string) string {
		var out bytes.Buffer
		require.Zero(t, cli.Run(t.Context(), append([]string{"kud"}, args...), &out, &out), &out)
		return out.String()
	}
	resolved := func(file string, tries int, source string, args ...string) config.Config {
		opts := settings.New(pflag.NewFlagSet("", pflag.ContinueOnError))
		opts.AddClusterFlags()
		require.NoError(t, opts.Flags.Parse(args))
		cfg, found := opts.Resolve()
		require.Empty(t, found)
		require.Equal(t, []any{settings.Absolute(file), tries, source},
			[]any{cfg.Settings()["motd.file"], cfg.Serial, cfg.Sources["motd.file"]})
		return cfg
	}
	require.Regexp(t, `--motd FILE +file of the greeting \[\$KUD_MOTD]`, kud("apply", "--help"))
	require.Regexp(t, `"file": \{\s+"type": "string",\s+"description": "Its text."`, kud("schema"))
	pages, err := reference()
	require.NoError(t, err)
	require.Contains(t, pages["commands.md"], "| `--motd FILE` |")
	require.Contains(t, pages["cluster-yaml.md"], "| `motd.file` | string | Its text. | `--motd`, `KUD_MOTD` |")
	resolved("", 3, "")

	t.Setenv("KUD_TRIES", "5")
	kud("init", "--motd", "a")
	t.Setenv("KUD_TRIES", "")
	content, err := os.ReadFile("cluster.yaml")
	require.NoError(t, err)
	require.True(t, strings.HasSuffix(string(content), "motd:\n  # Its text.\n  file: a\n"), string(content))
	found := finding.Findings{{Check: "motd"}}
	resolved("a", 5, config.FromFile, "-f", "cluster.yaml").File.Place(found)
	require.Equal(t, bytes.Count(content, []byte("\n")), found[0].Line)

	t.Setenv("KUD_MOTD", "b")
	resolved("b", 5, config.FromEnvironment, "-f", "cluster.yaml")
	resolved("c", 5, config.FromFlag, "-f", "cluster.yaml", "--motd", "c")
}
