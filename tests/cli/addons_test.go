package cli_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const descriptorHead = "apiVersion: kud/v1\nkind: Addon\n"

// addonsSite returns a folder with a kubeconfig, which lets a plan do without Ansible, and the user's addons.
func addonsSite(t *testing.T) (dir string, planWith func(code int, addons string, args ...string) plan) {
	newRoot(t)
	dir = t.TempDir()
	t.Setenv("KUD_ADDONS_DIR", dir)
	write(t, filepath.Join(dir, "m.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: a}}")
	write(t, filepath.Join(dir, "admin.conf"),
		"{current-context: c, contexts: [{name: c, context: {cluster: k, user: u}}], users: [{name: u}], clusters: [{name: k, cluster: {server: 'https://192.0.2.1:6443'}}]}")
	return dir, func(code int, addons string, args ...string) plan {
		t.Helper()
		file := write(t, filepath.Join(dir, "cluster.yaml"), "apiVersion: kud/v1\nkind: Cluster\nkubeconfig: admin.conf\naddons: "+addons+"\n")
		return planOf(t, code, append(args, "-f", file)...)
	}
}

func (p plan) addons() (names []string) {
	for _, step := range p.Steps {
		if name, is := strings.CutPrefix(step.Name, "addon/"); is {
			names = append(names, name)
		}
	}
	return names
}

func TestRequirementsComeAheadOnce(t *testing.T) {
	dir, planWith := addonsSite(t)
	require.Equal(t, "kubeconfig addon-setup kata-chart kata addon/multus addon/nfd addon/sriov addon/cert-manager addon/qat",
		planWith(0, "[sriov, qat, nfd, sriov]").stepNames())

	random := rand.New(rand.NewPCG(5, 5))
	requires := map[string][]string{}
	for i := range 12 {
		name := fmt.Sprint("a", i)
		for _, earlier := range random.Perm(i)[:min(i, random.IntN(3))] {
			requires[name] = append(requires[name], fmt.Sprint("a", earlier))
		}
		write(t, filepath.Join(dir, name, "addon.yaml"), descriptorHead+"install: [manifest: ../m.yaml]\nrequires: ["+strings.Join(requires[name], ",")+"]")
	}
	for range 20 {
		var asked []string
		for range 4 {
			asked = append(asked, fmt.Sprint("a", random.IntN(12)))
		}
		order := planWith(0, "[]", "--addons", strings.Join(asked, ",")).addons()
		require.Subset(t, order, asked)
		require.Len(t, slices.Compact(slices.Sorted(slices.Values(order))), len(order))
		for i, name := range order {
			require.Subset(t, order[:i], requires[name], order)
		}
	}
}

func TestAddonsOfKUD(t *testing.T) {
	dir, planWith := addonsSite(t)
	p := planOf(t, 0, "--name", "edge", "--addons", "cmk,topology-manager", "--kata=false")
	require.Equal(t, []string{"cpu-manager", "topology-manager"}, p.addons())
	require.Contains(t, p.said(), `notice the addon "cmk" is now cpu-manager`)
	require.Subset(t, p.Steps[3].Vars, map[string]any{"kubelet_cpu_manager_policy": "static", "kubelet_topology_manager_policy": "best-effort"})

	for name, successor := range map[string]string{"virtlet": "kubevirt", "ovn": "kube-ovn", "ovn4nfv": "kube-ovn", "optane": "no successor", "onap4k8s": "no successor", "emco": "no successor"} {
		require.Contains(t, planWith(2, "["+name+"]").said(), successor)
	}
	for _, name := range []string{"onap4k8s", "cmk"} {
		write(t, filepath.Join(dir, "configure-"+name+".yml"), "")
	}
	require.Contains(t, planOf(t, 0, "--name", "edge", "--addons", "cmk,onap4k8s", "--kata=false", "--tests").stepNames(),
		"addon/cmk addon/onap4k8s test/cmk test/onap4k8s test/plugin_edgex test/plugin_eaa")
}

func TestFaultyAddonsAreRefusedInThePlan(t *testing.T) {
	dir, planWith := addonsSite(t)
	write(t, filepath.Join(dir, "bad.yaml"), "apiVersion: v1\n---\n")
	for entries, said := range map[string]string{
		"{name: a, manifest: m.yaml, requires: [b]}, {name: b, manifest: m.yaml, requires: [a]}": "a -> b -> a",

		"{name: a, manifest: m.yaml, requires: [mutlus]}":          `unknown addon "mutlus", which "a" requires Did you mean multus?`,
		"{name: a, manifest: bad.yaml}":                            "bad.yaml:1: an object needs",
		"{name: a, manifest: absent.yaml}":                         "absent.yaml: no such file",
		"{name: a, manifest: 'https://example.com/m.yaml'}":        "needs its sha256",
		"{name: a, manifest: 'http://example.com/m', sha256: abc}": "64 hexadecimal digits",
		"{name: a, manifest: m.yaml, values: {a: 1}}":              "no chart to take values",
		"{name: a, manifest: m.yaml, test: absent.sh}":             "absent.sh is missing",
		"{name: a, chart: 'oci://example.com/a'}":                  "needs a version",
		"{name: a, chart: bitnami/redis}":                          "give repo too",
		"{name: a, chart: ., manifest: m.yaml}":                    "cannot be combined",
		"{name: a, chart: ., valuesFile: absent.yaml}":             "cannot read its values",
		"{name: a, chart: ., values: {key: !vault abc}}":           "only Ansible opens",
		"{name: nfd, patchFile: m.yaml}":                           "no manifest for patchFile",
		"{name: multus, patchFile: bad.yaml}":                      "bad.yaml:1: an object needs",
		"{name: A_b, chart: .}":                                    "no name of a Helm release",
		"{name: istio, chart: .}":                                  "kud addons new istio",
		"{name: nfd, version: '1, evil: 2'}":                       "is no version",
		"cpu-manager":                                              "needs kubespray to set kubelet_cpu_manager_policy",
	} {
		require.Contains(t, planWith(2, "["+entries+"]").said(), said)
	}
	for descriptor, said := range map[string]string{
		"":                                "must start with apiVersion",
		descriptorHead:                    "installs nothing",
		descriptorHead + "needs: [a]":     `the key "needs" is unknown in the file`,
		descriptorHead + "kubernetes: >=": "this is no valid YAML",
		descriptorHead + "---\na: b":      "second document",
		descriptorHead + "hosts: [{}]":    "either a path",

		descriptorHead + "install: [{manifest: ../m.yaml, patches: [{}]}]": "each of patches needs",
		descriptorHead + "install: [{chart: ., patches: [{}]}]":            "takes values and no patches",
		descriptorHead + "kubesprayIf: [{set: {a: b}}]":                    "needs when, set and why",
	} {
		write(t, filepath.Join(dir, "own", "addon.yaml"), descriptor)
		require.Contains(t, planWith(2, "[own]").said(), said)
	}
	require.Contains(t, planOf(t, 2, "--name", "edge", "--addons", "kubevirt", "-e", "kube_version=1.33.4").said(), "needs Kubernetes >=1.34, and the cluster has 1.33")
}

func TestTheCatalogueIsWholeAndCanBeCopied(t *testing.T) {
	dir, planWith := addonsSite(t)
	list := func() (all []map[string]any) {
		stdout, stderr := kud(t, 0, "kud", "addons", "list", "-o", "json")
		require.Empty(t, stderr)
		require.NoError(t, json.Unmarshal([]byte(stdout), &all))
		return all
	}
	builtIn := list()
	require.Len(t, builtIn, 14)
	for _, a := range builtIn {
		require.Equal(t, true, a["tested"], a)
		require.NotContains(t, fmt.Sprint(a), "$VERSION")
		kud(t, 0, "kud", "addons", "new", a["name"].(string))
		a["builtIn"] = false

		path := filepath.Join(dir, a["name"].(string), "addon.yaml")
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		write(t, path, "\ufeff"+strings.ReplaceAll(string(content), "\n", " \r\n"))
	}
	require.Equal(t, builtIn, list())

	kud(t, 2, "kud", "addons", "new", "nfd")
	kud(t, 2, "kud", "addons", "new", "../up")
	kud(t, 0, "kud", "addons", "new", "mine")
	require.Equal(t, []string{"mine"}, planWith(0, "[mine]").addons())

	planWith(0, "[{name: multus, version: v9.9.9}]")
	stdout, _ := kud(t, 0, "kud", "addons", "show", "multus", "-o", "json", "-f", filepath.Join(dir, "cluster.yaml"))
	require.Contains(t, stdout, "multus-cni/v9.9.9/deployments")
	stdout, _ = kud(t, 0, "kud", "addons", "show", "qat")
	require.Contains(t, stdout, "in order: cert-manager, nfd, qat.")
}

func TestManifestsComeBeforeKataAndAreReadInThePlan(t *testing.T) {
	dir, planWith := addonsSite(t)
	require.Contains(t, planOf(t, 0, "--name", "edge", "--addons", "nfd", "--manifests", filepath.Join(dir, "m.yaml")).stepNames(), "health manifests kata addon/nfd")
	said := planWith(2, "[]\nmanifests: [m.yaml, absent, m.yaml]").said()
	require.Contains(t, said, "absent: no such file")
	require.Contains(t, said, "m.yaml:1: ConfigMap a appears in")
}

func TestThePlanNamesAMisspeltKind(t *testing.T) {
	dir, planWith := addonsSite(t)
	write(t, filepath.Join(dir, "m.yaml"), "{apiVersion: example.com/v1, kind: Gadget, metadata: {name: a}}\n---\n"+
		"{apiVersion: apps/v1, kind: Deployment, metadata: {name: a}}\n---\n{apiVersion: v1, kind: ConfigMpa, metadata: {name: a}}")
	for _, listed := range []string{"[]\nmanifests: [m.yaml]", "[{name: a, manifest: ./m.yaml}]"} {
		said := planWith(0, listed).said()
		require.Contains(t, said, "m.yaml:4: kud knows no kind ConfigMpa in v1")
		require.Equal(t, 1, strings.Count(said, "knows no kind"))
	}
}

func TestNoRunReachesMoreThanWasMeant(t *testing.T) {
	dir, _ := addonsSite(t)
	kubeconfig := filepath.Join(dir, "admin.conf")
	require.Contains(t, planOf(t, 2, "--kubeconfig", kubeconfig, "--prune").said(), "would remove every addon")
	planOf(t, 0, "--kubeconfig", kubeconfig, "--prune", "--addons=")

	record := filepath.Join(os.Getenv("KUD_ROOT"), "known", "state.json")
	write(t, record, fmt.Sprintf(`{"format": 1, "kubeconfig": %q, "server": "192.0.2.2:6443", "addons": ["qat"], "otherAddons": ["nfd", "cert-manager"]}`, kubeconfig))
	require.Contains(t, planOf(t, 2, "--name", "known").said(), "is at 192.0.2.2:6443, but the current context")
	said := planOf(t, 0, "--name", "known", "--kubeconfig", kubeconfig, "--addons", "nfd").said()
	require.Regexp(t, "cert-manager is no longer listed.*qat is no longer listed", said)
	require.NotContains(t, said, "nfd")
	write(t, record, `{"format": 1, "inventory": "/site/hosts.ini"}`)
	require.Contains(t, planOf(t, 2, "--name", "known", "--kubeconfig", kubeconfig).said(), "is not its kubeconfig")
}

func TestAPlanShowsNoSecretOfAnAddon(t *testing.T) {
	dir, planWith := addonsSite(t)
	t.Setenv("TOKEN", "s3cr3t-token")
	planWith(0, `[{name: a, chart: "oci://example.com/a", version: 1.0.0, username: me, password: "${TOKEN}", values: {sub-chart: {login: "${TOKEN}", password: hunter22}}}]`)
	for _, format := range []string{"json", "text"} {
		stdout, stderr := kud(t, 0, "kud", "plan", "--verbose", "-o", format, "-f", filepath.Join(dir, "cluster.yaml"))
		require.Contains(t, stdout, "sub-chart")
		require.NotRegexp(t, "s3cr3t|hunter22", stdout+stderr)
	}
}
