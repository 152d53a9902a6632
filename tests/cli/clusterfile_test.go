package cli_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	fileHead   = "apiVersion: kud/v1\nkind: Cluster\n"
	inlineHost = "hosts: [{name: n1, address: 192.0.2.1, roles: [control-plane, etcd, worker]}]\n"
)

type filePlan struct {
	Name      string
	Hosts     []host
	Variables []struct {
		Name, Source string
		Value        any
	}
	Settings []struct {
		Key, Source string
		Value       any
	}
	Findings []struct {
		Check, Severity, File string
		Line                  int
	}
}

func planOfFile(t *testing.T, code int, args ...string) (p filePlan) {
	t.Helper()
	stdout, _ := kud(t, code, append([]string{"kud", "plan", "-o", "json"}, args...)...)
	require.NoError(t, json.Unmarshal([]byte(stdout), &p))
	return p
}

func (p filePlan) variable(name string) string {
	for _, v := range p.Variables {
		if v.Name == name {
			return fmt.Sprintf("%v from %s", v.Value, v.Source)
		}
	}
	return ""
}

func (p filePlan) errors() (places []string) {
	for _, f := range p.Findings {
		if f.Severity == "error" {
			places = append(places, fmt.Sprintf("%s:%d %s", filepath.Base(f.File), f.Line, f.Check))
		}
	}
	return places
}

func clusterFile(t *testing.T, content string) string {
	return write(t, filepath.Join(t.TempDir(), "site", "cluster.yaml"), fileHead+content)
}

func TestTheFilesPlaceInThePrecedence(t *testing.T) {
	newRoot(t)
	file := clusterFile(t, inlineHost+"runtime: containerd\nkubernetes: {version: v1.34.3}\nkubespray: {vars: {kubelet_cgroup_driver: systemd, helm_enabled: true}}\n")
	p := planOfFile(t, 0, "-f", file)
	require.Equal(t, "site", p.Name)
	require.Equal(t, "containerd from cluster.yaml", p.variable("container_manager"))
	require.Equal(t, "1.34.3 from cluster.yaml", p.variable("kube_version"))
	require.Equal(t, "true from cluster.yaml", p.variable("containerd_use_systemd_cgroup"))
	require.Equal(t, "true from cluster.yaml", p.variable("helm_enabled"))

	t.Setenv("CONTAINER_RUNTIME", "docker")
	require.Equal(t, "docker from environment", planOfFile(t, 0, "-f", file).variable("container_manager"))

	p = planOfFile(t, 0, "-f", file, "--runtime", "containerd", "-e", `{"containerd_use_systemd_cgroup": false, "kube_version": "1.33.4", "helm_enabled": false}`)
	require.Equal(t, "containerd from flag", p.variable("container_manager"))
	require.Equal(t, "1.33.4 from -e", p.variable("kube_version"))
	require.Equal(t, "cgroupfs from -e", p.variable("kubelet_cgroup_driver"))
	require.Equal(t, "false from -e", p.variable("helm_enabled"))
}

func TestThePlanShowsEachSettingsSource(t *testing.T) {
	folder := newRoot(t)
	write(t, filepath.Join(folder, "state.json"), `{"format": 1, "testImage": "mirror/busybox"}`)
	t.Setenv("TOKEN", "hush-token")
	t.Setenv("KUD_TEST_TIMEOUT", "2m")
	t.Setenv("KUBESPRAY_REPO", "https://hush-token@git.example.com/kubespray")
	t.Setenv("KUD_HEALTH_TIMEOUT", "2m")
	file := clusterFile(t, "name: edge\n"+inlineHost+`tests: {timeout: 3m}
health: {timeout: 3m}
kata: {timeout: 3m}
addons: [{name: nfd, values: {login: "${TOKEN}", beaten: file}}]
`)
	args := []string{"-f", file, "--health-timeout", "1m", "-e", "beaten=extra"}
	shown := map[string]string{}
	for _, s := range planOfFile(t, 0, args...).Settings {
		shown[s.Key] = fmt.Sprintf("%v from %s", s.Value, s.Source)
	}
	require.Subset(t, shown, map[string]string{
		"health.timeout": "1m0s from flag", "tests.timeout": "2m0s from environment", "kata.timeout": "3m0s from cluster.yaml",
		"tests.image": "mirror/busybox from the installed cluster", "addons.nfd.values.login": "${TOKEN} from cluster.yaml",
		"kubespray.repo": "https://***@git.example.com/kubespray from environment",
	})
	require.Contains(t, shown, "addons.nfd.values.beaten", "-e is for Ansible, and not for a chart")
	require.NotContains(t, shown, "debug")
	stdout, _ := kud(t, 0, append([]string{"kud", "plan"}, args...)...)
	require.Regexp(t, `^Cluster edge, .*\nKubernetes 1\.\d+\.\d+, network plugin calico\n\nChanges\n  kubespray: run cluster.yml`, stdout)
	require.NotContains(t, stdout, "tests.timeout")
	stdout, _ = kud(t, 0, append([]string{"kud", "plan", "--verbose"}, args...)...)
	require.Contains(t, stdout, `tests.timeout: "2m0s"  (environment)`)
}

func TestFindingsCarryTheirLines(t *testing.T) {
	folder := newRoot(t)
	file := clusterFile(t, "name: new\nruntme: docker\naddons:\n- nfd\n- nfdd\nkata: {shims: [A]}\ndebug: ${UNSET_DEBUG}\n")
	require.ElementsMatch(t, []string{"cluster.yaml:4 cluster-file", "cluster.yaml:7 addon", "cluster.yaml:8 kata-shim", "cluster.yaml:9 cluster-file"},
		planOfFile(t, 2, "-f", file).errors())
	_, stderr := kud(t, 2, "kud", "apply", "-f", file)
	require.Contains(t, stderr, file+":4: ")
	require.NoDirExists(t, filepath.Join(folder, "..", "new"))

	file = clusterFile(t, inlineHost+"kubernetes: {version: 1.21.0}\nruntime: docker\nkata: {enabled: true}\n")
	require.ElementsMatch(t, []string{"cluster.yaml:4 kube-version", "cluster.yaml:6 kata"}, planOfFile(t, 2, "-f", file).errors())
}

func TestTheNameAloneFindsTheFile(t *testing.T) {
	folder := newRoot(t)
	file := clusterFile(t, "name: edge\n"+inlineHost+"kubespray: {vars: {helm_enabled: true}}\n")
	write(t, filepath.Join(folder, "state.json"), fmt.Sprintf(`{"format": 1, "inventory": %[1]q, "file": %[1]q, "addresses": ["192.0.2.1"]}`, file))
	require.Equal(t, "true from cluster.yaml", planOfFile(t, 0, "--name", "edge").variable("helm_enabled"))
	require.Contains(t, planOf(t, 0, "--name", "edge", "-i", folder).said(), "the last apply read "+file)

	copied := clusterFile(t, "name: edge\n"+strings.Replace(inlineHost, "192.0.2.1", "192.0.2.2", 1))
	require.Equal(t, []string{"cluster.yaml:3 cluster-name"}, planOfFile(t, 2, "-f", copied).errors())

	require.NoError(t, os.Remove(file))
	require.Equal(t, []string{"cluster.yaml:0 cluster-file"}, planOfFile(t, 2, "--name", "edge").errors())
}

func TestPlantedSecretsStayOutOfPlansAndArguments(t *testing.T) {
	newRoot(t)
	arguments := spyOnAnsible(t)
	for name, value := range map[string]string{
		"CLUSTER": "edge-west", "ADDRESS": "192.0.2.77", "PASSWORD": "hush-password", "TOKEN": "hush-token", "SHORT": "hush",
		"KEY": "-----BEGIN PRIVATE KEY-----\nhush-key-material\n-----END PRIVATE KEY-----\n",
	} {
		t.Setenv(name, value)
	}
	file := clusterFile(t, `name: ${CLUSTER}
hosts:
  - {name: n1, address: "${ADDRESS}", roles: [control-plane, etcd, worker], password: "${PASSWORD}", vars: {anything: "${KEY}"}}
ssh: {becomePassword: "${PASSWORD}"}
vault: {password: "${TOKEN}"}
proxy: {http: "http://${SHORT}@proxy:3128", https: "http://me:hush-literal@proxy:3128"}
kata: {chart: "https://charts.example.com/${TOKEN}/kata.tgz"}
addons: [{name: nfd, values: {a: "${TOKEN}"}}]
kubespray:
  vars:
    site: ${CLUSTER}
    short: ${SHORT}
    certificate: ${KEY}
    containerd_extra_args: "# ${TOKEN}"
    kube_feature_gates: ["${TOKEN}=true"]
    containerd_registry_auth: [{registry: r, username: me, password: hush-literal-2}]
`)
	for _, output := range []string{"text", "json"} {
		stdout, stderr := kud(t, 0, "kud", "plan", "--verbose", "-f", file, "-o", output, "--skip-check", "feature-gate")
		require.NotContains(t, stdout+stderr, "hush")
		for _, shown := range []string{"edge-west/artifacts", "192.0.2.77", "${SHORT}"} {
			require.Contains(t, stdout, shown)
		}
	}
	seen, err := os.ReadFile(arguments)
	require.NoError(t, err)
	require.Contains(t, string(seen), "--list")
	require.NotContains(t, string(seen), "hush")
}

// spyOnAnsible puts scripts before the real Ansible, and returns the file where they note their arguments.
func spyOnAnsible(t *testing.T) string {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	found, err := filepath.Glob(filepath.Join(cmp.Or(os.Getenv("KUD_CACHE_DIR"), filepath.Join(cache, "kud")), "ansible", "*", "bin", "ansible-inventory"))
	require.NoError(t, err)
	require.NotEmpty(t, found)
	dir := t.TempDir()
	for _, program := range []string{"ansible-inventory", "ansible-playbook"} {
		script := fmt.Sprintf("#!/bin/sh\necho \"$@\" >>%q\nexec %q \"$@\"\n", filepath.Join(dir, "seen"), filepath.Join(filepath.Dir(found[0]), program))
		require.NoError(t, os.Chmod(write(t, filepath.Join(dir, program), script), 0o700))
	}
	t.Setenv("KUD_ANSIBLE_DIR", dir)
	return filepath.Join(dir, "seen")
}

func TestTheCgroupDriverIsAKey(t *testing.T) {
	newRoot(t)
	file := filepath.Join(t.TempDir(), "cluster.yaml")
	kud(t, 0, "kud", "init", "-f", file)
	draft, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Contains(t, string(draft), "cgroupDriver: cgroupfs")
	require.Contains(t, planOfFile(t, 0, "-f", file).variable("kubelet_cgroup_driver"), "cgroupfs")

	const nvidia = "kubespray: {vars: {containerd_additional_runtimes: [{name: nvidia, type: io.containerd.runc.v2, options: {SystemdCgroup: 'true'}}]}}\n"
	said, _ := kud(t, 0, "kud", "plan", "-f", clusterFile(t, inlineHost+nvidia))
	require.Contains(t, said, "the kubelet is given the other cgroup driver")

	p := planOfFile(t, 0, "-f", clusterFile(t, inlineHost+nvidia+"kubernetes: {cgroupDriver: systemd}\n"))
	require.Empty(t, p.Findings)
	require.Equal(t, "systemd from cluster.yaml", p.variable("kubelet_cgroup_driver"))
	require.Equal(t, "true from cluster.yaml", p.variable("containerd_use_systemd_cgroup"))

	for yaml, want := range map[string]string{
		"kubernetes: {cgroupDriver: system}\n":                                                             "Did you mean systemd?",
		"kubernetes: {cgroupDriver: systemd}\nkubespray: {vars: {kubelet_cgroup_driver: cgroupfs}}\n":      "is also set by kubernetes.cgroupDriver",
		"kubernetes: {cgroupDriver: systemd}\nkubespray: {vars: {containerd_use_systemd_cgroup: false}}\n": "contradicts",
	} {
		stdout, stderr := kud(t, 2, "kud", "plan", "-f", clusterFile(t, inlineHost+yaml))
		require.Contains(t, stdout+stderr, want)
	}
}

func TestInitWritesAFileThatPlans(t *testing.T) {
	folder := newRoot(t)
	file := filepath.Join(t.TempDir(), "fresh", "cluster.yaml")
	kud(t, 0, "kud", "init", "-f", file)
	require.Len(t, planOfFile(t, 0, "-f", file).Hosts, 2)

	write(t, file, "mine")
	_, stderr := kud(t, 2, "kud", "init", "-f", file)
	require.Contains(t, stderr, "--force")
	kud(t, 2, "kud", "init", "-f", file, "--force", "--runtime", "rkt")
	kud(t, 2, "kud", "init", "-f", file, "--force", "-i", "missing.ini")
	kept, err := os.ReadFile(file)
	require.NoError(t, err)
	require.Equal(t, "mine", string(kept))

	carried := map[string]string{"CONTAINER_RUNTIME": "docker", "KUD_ADDONS": "nfd nfd", "KUD_ENABLE_TESTS": "true", "http_proxy": "http://proxy:3128"}
	for name, value := range carried {
		t.Setenv(name, value)
	}
	t.Setenv("https_proxy", "http://me:hush-hush@proxy:3128")
	kud(t, 0, "kud", "init", "-f", file, "--force", "-i", folder)
	for name := range carried {
		t.Setenv(name, "")
	}
	written, err := os.ReadFile(file)
	require.NoError(t, err)
	require.NotContains(t, string(written), "hush")
	p := planOfFile(t, 0, "-f", file)
	require.Equal(t, "edge", p.Name)
	require.Equal(t, "docker from cluster.yaml", p.variable("container_manager"))
	require.Equal(t, "http://proxy:3128 from cluster.yaml", p.variable("http_proxy"))
	require.Contains(t, planOf(t, 0, "-f", file).stepNames(), "addon/nfd test/nfd")
}

func TestTheSampleFilePlans(t *testing.T) {
	newRoot(t)
	require.Len(t, planOfFile(t, 0, "-f", "../../inventory/samples/two-nodes").Hosts, 2)
}

func TestSchemaIsJSON(t *testing.T) {
	stdout, _ := kud(t, 0, "kud", "schema")
	var schema struct{ Required []string }
	require.NoError(t, json.Unmarshal([]byte(stdout), &schema))
	require.Equal(t, []string{"apiVersion", "kind"}, schema.Required)
}
