package cli_test

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v4"
)

const noCheckout = "set KUBESPRAY_DIR to the absolute path of a checkout of kubespray"

func useCheckout(t *testing.T) {
	if _, err := os.Stat(filepath.Join(checkout, "inventory", "sample")); checkout == "" || err != nil {
		t.Skip(noCheckout)
	}
	newRoot(t)
	t.Setenv("KUBESPRAY_DIR", checkout)
	kud(t, 0, "kud", "--install_pkg")
}

// inventoryOf gives each machine, a list of groups, a name and an address.
func inventoryOf(machines [][]string) string {
	members := map[string]string{}
	for i, groups := range machines {
		for _, group := range groups {
			members[group] += fmt.Sprintf("node%d ansible_host=192.0.2.%d\n", i+1, i+1)
		}
	}
	var text strings.Builder
	for _, group := range slices.Sorted(maps.Keys(members)) {
		fmt.Fprintf(&text, "[%s]\n%s", group, members[group])
	}
	return text.String()
}

func readYAML(t *testing.T, path string, into any) {
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	require.NoError(t, yaml.Load(content, into, yaml.WithUniqueKeys(false)))
}

func TestKubespraysSampleInventoryPasses(t *testing.T) {
	useCheckout(t)
	dir := filepath.Join(t.TempDir(), "sample")
	require.NoError(t, os.CopyFS(dir, os.DirFS(filepath.Join(checkout, "inventory", "sample"))))
	path := filepath.Join(dir, "inventory.ini")
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	write(t, path, strings.ReplaceAll(string(content), "\n# node", "\nnode"))

	p := planOf(t, 0, "-i", path)
	require.Len(t, p.Hosts, 6)
	require.Empty(t, p.saidAs("warning"))
	require.Empty(t, p.Unchecked)
}

func TestKubespraysHardeningGuidePasses(t *testing.T) {
	useCheckout(t)
	guide, err := os.ReadFile(filepath.Join(checkout, "docs", "operations", "hardening.md"))
	require.NoError(t, err)
	_, rest, _ := strings.Cut(string(guide), "```yaml\n")
	variables, _, _ := strings.Cut(rest, "```")
	require.Contains(t, variables, "EventRateLimit")
	p := planOf(t, 0, "--name", "edge", "-e", "@"+write(t, filepath.Join(t.TempDir(), "hardening.yml"), variables))
	t.Log(p.said())
	require.Empty(t, p.Unchecked)
}

func TestTheClustersOfKubespraysCIPass(t *testing.T) {
	useCheckout(t)
	type machine struct {
		Groups []string `yaml:"node_groups"`
	}
	var ci struct{ Scenarios map[string][]machine }
	readYAML(t, filepath.Join(checkout, "tests", "cloud_playbooks", "roles", "packet-ci", "vars", "main.yml"), &ci)
	definitions, err := filepath.Glob(filepath.Join(checkout, "tests", "files", "*.yml"))
	require.NoError(t, err)
	require.NotEmpty(t, definitions)

	for _, definition := range definitions {
		t.Run(filepath.Base(definition), func(t *testing.T) {
			var own struct {
				Mode   string
				Layout []machine `yaml:"cluster_layout"`
			}
			readYAML(t, definition, &own)
			if own.Layout == nil {
				own.Layout = ci.Scenarios[cmp.Or(own.Mode, "default")]
			}
			var machines [][]string
			for _, m := range own.Layout {
				machines = append(machines, m.Groups)
			}
			path := write(t, filepath.Join(t.TempDir(), "hosts.ini"), inventoryOf(machines))
			p := planOf(t, 0, "-i", path, "--name", "ci", "-e", "@"+filepath.Join(checkout, "tests", "common_vars.yml"), "-e", "@"+definition)
			require.Len(t, p.Hosts, len(machines))
			require.Empty(t, p.Unchecked)
			require.NotRegexp(t, "rendered-file|undefined-name", p.said())
			t.Log(p.said())
		})
	}
}
