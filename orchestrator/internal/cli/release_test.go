package cli

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
)

// The lists in testdata/release were written by the code of the release, commit 5844c02. Never write them anew from later code.

func requireAllOf(t *testing.T, list string, now []string) {
	content, err := os.ReadFile(filepath.Join("testdata", "release", list))
	require.NoError(t, err)
	for line := range strings.Lines(string(content)) {
		if line = strings.TrimSpace(line); !slices.Contains(now, line) {
			t.Errorf("the release has, and this kud lacks: %s", line)
		}
	}
}

func everyFlag() (lines []string) {
	describe := func(command string, flags *pflag.FlagSet) {
		lines = append(lines, command)
		flags.VisitAll(func(f *pflag.Flag) {
			const form = "%s --%s short=%q type=%s default=%q bare=%q"
			lines = append(lines, fmt.Sprintf(form, command, f.Name, f.Shorthand, f.Value.Type(), f.DefValue, f.NoOptDefVal))
		})
	}
	describe("installer.sh", installerOptions().Flags)
	walk(Commands(), func(cmd *cobra.Command) {
		cmd.InitDefaultHelpFlag()
		cmd.InitDefaultVersionFlag()
		describe(cmd.CommandPath(), cmd.Flags())
	})
	return lines
}

// everyVariable lists the settings, and the names that the product's code spells out. tests/cli shows what the settings' variables do.
func everyVariable(t *testing.T) (lines []string) {
	for _, s := range config.Rows() {
		lines = append(lines, fmt.Sprintf("setting %s flag=%q variable=%q", s.Key, s.Flag, s.Variable))
	}
	name := regexp.MustCompile(`"(\w+)["=]`)
	require.NoError(t, filepath.WalkDir("../..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
			return err
		}
		code, err := os.ReadFile(path)
		for _, match := range name.FindAllSubmatch(code, -1) {
			lines = append(lines, "variable "+string(match[1]))
		}
		return err
	}))
	return lines
}

func TestReleasedFlags(t *testing.T) { requireAllOf(t, "flags.txt", everyFlag()) }

func TestReleasedVariables(t *testing.T) { requireAllOf(t, "variables.txt", everyVariable(t)) }
