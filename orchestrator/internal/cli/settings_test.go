package cli

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"
	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
	"kud/orchestrator/internal/finding"
)

func parsed(t *testing.T, args ...string) *options {
	opts := newOptions(pflag.NewFlagSet("", pflag.ContinueOnError))
	opts.addClusterFlags()
	require.NoError(t, opts.flags.Parse(args))
	return opts
}

func TestNoSettingLacksItsKey(t *testing.T) {
	// These are about one run, or about the machine and not the cluster. -e and the proxy have keys of another shape.
	known := []string{
		"file", "extra-vars", "ask-become-pass", "ask-vault-pass", "yes", "limit", "KUD_YES", "KUD_LOCK_ID",
		"KUD_ROOT", "XDG_STATE_HOME", "KUD_PLUGIN_ENABLED", "KUD_JUNIT", "GITHUB_STEP_SUMMARY", "http_proxy", "https_proxy", "no_proxy",
		"KUD_PUSH_USERNAME", "KUD_PUSH_PASSWORD",
	}
	for _, s := range config.Rows() {
		require.Contains(t, clusterfile.Keys(), s.Key)
		require.Contains(t, new(config.Config).Settings(), s.Key)
		known = append(known, s.Flag, s.Variable)
	}
	parsed(t).flags.VisitAll(func(flag *pflag.Flag) { require.Contains(t, known, flag.Name) })

	read := regexp.MustCompile(`(?:variable\("|Getenv\("(?:KUD_|KUBESPRAY_|KATA_|OVN_|CSAR_))\w+`)
	require.NoError(t, filepath.WalkDir("..", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for _, call := range read.FindAllString(string(source), -1) {
			require.Contains(t, known, call[strings.Index(call, `"`)+1:], path)
		}
		return err
	}))
}

// Each setting is given alone, written to a file by init, read back, and then beaten.
func TestEachKeyDoesWhatItsFlagAndVariableDo(t *testing.T) {
	t.Chdir(t.TempDir())
	t.Setenv("KUD_ROOT", t.TempDir())
	for _, name := range []string{"first", "second"} {
		require.NoError(t, os.WriteFile(name, nil, 0o600))
	}
	for _, s := range config.Rows() {
		if s.Variable != "" {
			t.Setenv(s.Variable, "")
		}
	}
	resolved := func(args ...string) config.Config {
		cfg, found := parsed(t, args...).resolve()
		require.Empty(t, found)
		return cfg
	}
	for _, s := range config.Rows() {
		t.Run(s.Key, func(t *testing.T) {
			values := sampleValues(parsed(t).flags.Lookup(s.Flag), s.Key)
			give := func(value string, byFlag bool) (args []string) {
				if byFlag {
					return []string{"--" + s.Flag + "=" + value}
				}
				t.Setenv(s.Variable, value)
				return nil
			}
			same := func(want, got config.Config, source string) {
				require.Equal(t, source, got.Sources[s.Key])
				if s.Key != "name" {
					got.Name = want.Name
				}
				got.File, got.Sources, got.AddonValues = want.File, want.Sources, want.AddonValues
				require.Equal(t, want, got)
			}
			args := give(values[0], s.Variable == "")
			want := resolved(args...)
			content, found := parsed(t, args...).draft(absolute("cluster.yaml"))
			require.Empty(t, found)
			require.NoError(t, os.WriteFile("cluster.yaml", content, 0o600))
			give("", s.Variable == "")
			got := resolved("-f", "cluster.yaml")
			same(want, got, config.FromFile)

			if s.Variable != "" {
				give(values[1], false)
				want = resolved()
				got = resolved("-f", "cluster.yaml")
				same(want, got, config.FromEnvironment)
			}
			if s.Flag != "" {
				args = give(values[1], true)
				want = resolved(args...)
				got = resolved(append(args, "-f", "cluster.yaml")...)
				same(want, got, config.FromFlag)
			}
		})
	}
}

func sampleValues(flag *pflag.Flag, key string) [2]string {
	switch {
	case key == "runtime":
		return [2]string{"docker", "containerd"}
	case key == "kata.webhook.runtimeClass":
		return [2]string{"kata-a", "kata-b"}
	case strings.HasPrefix(key, "mirror."):
		return [2]string{"http://first.example", "http://second.example"}
	case key == "skipChecks":
		return [2]string{"health", "mirror"}
	case key == "vault.ids":
		return [2]string{"a@/first", "b@/second"}
	case key == "kubespray.repo" || key == "tests.csarDir":
		return [2]string{"/first", "/second"}
	case flag != nil && flag.Value.Type() == "bool":
		return [2]string{"true", "false"}
	case flag != nil && flag.Value.Type() == "duration":
		return [2]string{"7s", "8s"}
	default:
		return [2]string{"first", "second"}
	}
}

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
		require.Zero(t, Run(t.Context(), append([]string{"kud"}, args...), &out, &out), &out)
		return out.String()
	}
	resolved := func(file string, tries int, source string, args ...string) config.Config {
		cfg, found := parsed(t, args...).resolve()
		require.Empty(t, found)
		require.Equal(t, []any{absolute(file), tries, source}, []any{cfg.Settings()["motd.file"], cfg.Serial, cfg.Sources["motd.file"]})
		return cfg
	}
	require.Regexp(t, `--motd file +file of the greeting \[\$KUD_MOTD]`, kud("apply", "--help"))
	require.Regexp(t, `"file": \{\s+"type": "string",\s+"description": "Its text."`, kud("schema"))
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
