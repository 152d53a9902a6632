package cli

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/google/shlex"
	"github.com/spf13/cobra"
	"github.com/stretchr/testify/require"
)

func printed(t *testing.T, args ...string) string {
	var stdout, stderr strings.Builder
	require.Zero(t, Run(t.Context(), append([]string{"kud"}, args...), &stdout, &stderr), stderr.String())
	return stdout.String()
}

func TestEveryCommandHasExamplesThatParse(t *testing.T) {
	walk(console{}.rootCommand(), func(cmd *cobra.Command) {
		require.True(t, cmd.HasExample() || cmd.HasSubCommands(), "%s has no example", cmd.CommandPath())
		for line := range strings.Lines(cmd.Example) {
			words, err := shlex.Split(line)
			require.NoError(t, err)
			words = words[slices.Index(words, "kud")+1:]
			if end := slices.IndexFunc(words, func(word string) bool { return word == "|" || word == ">" }); end >= 0 {
				words = words[:end]
			}
			found, rest, err := Commands().Find(words)
			require.NoError(t, err, line)
			require.NoError(t, found.ParseFlags(rest), line)
			require.NoError(t, found.ValidateArgs(found.Flags().Args()), line)
			require.True(t, !cmd.HasParent() || found.CommandPath() == cmd.CommandPath(), line)
		}
	})
}

func TestHelpHasGroups(t *testing.T) {
	require.Regexp(t, `(?s)Install a cluster:\n  setup .*\n  apply .*Inspect a cluster:\n  status .*Other:.*\n  completion `, printed(t, "--help"))
	help := printed(t, "apply", "--help")
	require.Regexp(t, `(?s)Examples:\n  kud apply .*Which cluster:\n  -f, --file FILE .*Kata Containers:\n      --kata  +install`, help)
	require.Contains(t, help, "(default 10m)")
	require.NotContains(t, help, "[=true")
	require.NotContains(t, help, "\nFlags:", "each of apply's flags needs a group")
	require.Regexp(t, `Flags:\n +--run COMMAND`, printed(t, "maintain", "--help"))
	require.NotContains(t, printed(t, "status", "--help"), "--kata")
}

func TestCompletion(t *testing.T) {
	root := t.TempDir()
	t.Setenv("KUD_ROOT", root)
	t.Setenv("KUD_ADDONS_DIR", filepath.Join(root, "own"))
	for _, file := range []string{"edge-1/state.json", "edge-2/hosts.ini", "empty/x", "_pools/early/pool.json", "own/mine/configure-mine.yml"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, filepath.Dir(file)), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, file), nil, 0o600))
	}
	for line, offers := range map[string]string{
		"status --name e":             "edge-1 edge-2",
		"pool claim --name e":         "early",
		"apply --skip-check swap,clo": "swap,clock swap,cloud",
		"apply --addons nfd,mi":       "nfd,mine :4",
		"apply --only kubes":          "kubespray :4",
		"logs addon/me":               "addon/metallb addon/metrics-server :4",
		"addons show loc":             "local-path :4",
	} {
		got := strings.Join(strings.Fields(printed(t, strings.Fields("__complete "+line)...)), " ")
		require.True(t, strings.HasPrefix(got, offers), "%s offers %s", line, got)
	}
}
