//go:build lab

package e2e

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

// addAddon adds an addon that installs nothing. An empty script means none.
func (j *job) addAddon(name, script string) {
	j.write(filepath.Join(j.addons, "configure-"+name+".yml"), "- {hosts: localhost, gather_facts: false, tasks: [debug: {msg: hello}]}\n")
	if script != "" {
		j.write(filepath.Join(j.addons, name+".sh"), script)
	}
}

func testOutcomes(t *testing.T, s *site) {
	j := s.newJob(t, quick)
	j.addAddon("fails", "echo to stdout; echo the disk is missing >&2; exit 3")
	j.addAddon("hangs", "sleep 600")
	j.addAddon("skips", "echo no such card; exit 77")
	j.addAddon("untested", "")
	j.addAddon("onap4k8s", "true")
	j.write(filepath.Join(j.addons, "plugin_edgex.sh"), `[ "$1" = --external ]`)
	j.write(filepath.Join(j.addons, "plugin_eaa.sh"), "false")

	j.kud(1, "test", "--name", "lab", "--addons", "fails hangs skips untested onap4k8s", "--skip-test", "kata", "--test-timeout", "2s").requireLines(
		"    test/kata: skip: --skip-test kata",
		"    test/fails: fail: the disk is missing (exit status 3)",
		"    test/hangs: fail: still running after 2s; --test-timeout raises the limit",
		"    test/skips: skip: no such card",
		"    test/untested: skip: the addon has no untested.sh",
		"Test cases failed: fails hangs plugin_eaa",
	)
	require.Contains(t, j.read(j.path("log", "test-fails.log")), "to stdout\nthe disk is missing\n")
	s.requireNoWebhook(t)
}

func testAddonsOfKUD(t *testing.T, s *site) {
	j := s.newJob(t, quick, "KUD_KATA=false", "KUD_ADDONS=with-role witness")
	useOldInventory(j)
	j.write(j.path("group_vars", "k8s-cluster.yml"), "kube_version: v1.20.7\ngreeting: from the old group\n")

	source := filepath.Join(j.home, "source")
	j.write(filepath.Join(source, "greeter", "meta", "main.yml"), "dependencies: []\n")
	j.write(filepath.Join(source, "greeter", "tasks", "main.yml"), "- debug: {msg: the role ran}\n")
	require.NoError(t, exec.Command("tar", "-C", source, "-czf", filepath.Join(j.addons, "greeter.tar.gz"), "greeter").Run())
	j.write(filepath.Join(j.addons, "galaxy-requirements.yml"), "- {src: greeter.tar.gz, name: site.greeter}\n")
	j.write(filepath.Join(j.addons, "configure-with-role.yml"), "- {hosts: localhost, gather_facts: false, roles: [site.greeter]}\n")
	j.addAddon("last", "")
	// The lab has no helm, so a script stands in for the one that kubespray installs.
	s.on(t, "node1", `printf '#!/bin/sh\necho helm of the nodes\n' >/usr/local/bin/helm`)
	j.write(j.path("group_vars", "kube-master.yml"), "helm_enabled: true\n")

	j.kud(0, "--cluster", "lab", "--plugins", "witness last").requireLines(
		"install default addons and witness last",
		"Deploying with-role using configure-with-role.yml playbook..",
		"Deploying witness using configure-witness.yml playbook..",
		"Deploying last using configure-last.yml playbook..",
		"installed the addons",
	)
	require.Contains(t, j.read(j.path("log", "setup-with-role.log")), "the role ran")
	if _, err := exec.LookPath("helm"); err != nil {
		require.Contains(t, j.read(j.path("artifacts", "helm")), "helm of the nodes")
	}
	var given map[string]string
	require.NoError(t, json.Unmarshal([]byte(j.read(filepath.Join(j.home, "witness.json"))), &given))
	require.Equal(t, map[string]string{
		"workers": "node1 node2", "folder": j.path(), "csar": filepath.Join(j.home, "csar"),
		"config": filepath.Join(s.kubespray, "ansible.cfg"), "greeting": "from the old group",
	}, given)
	// With no state, no runtime named and a stock version, the living cluster keeps what it has.
	vars := s.givenToKubespray(t)
	require.Equal(t, "containerd", vars["container_manager"])
	require.Equal(t, "cgroupfs", vars["kubelet_cgroup_driver"])
	require.Contains(t, s.on(t, "node1", "kubelet --version"), fmt.Sprint("v", vars["kube_version"]))
}

func testFailingAddons(t *testing.T, s *site) {
	j := s.newJob(t, quick, "KUD_KATA=false")
	j.kud(2, "--cluster", "lab", "--plugins", "broken", "witness").
		requireSaid("host:  node2", "task:  Give up", "the broken addon gives up", j.path("log", "setup-broken.log"))
	require.NoFileExists(t, j.path("log", "setup-witness.log"))
	require.FileExists(t, j.path("artifacts", "admin.conf"))

	j.kud(1, "apply", "--name", "lab", "--addons", "nobody").requireSaid("Ansible matched no host")

	j.write(filepath.Join(j.addons, "configure-typo.yml"), "- hosts: localhost\n  taks: []\n")
	r := j.kud(1, "apply", "--name", "lab", "--addons", "typo").requireSaid("configure-typo.yml", "taks")
	require.NotContains(t, r.stdout.String(), "==> kubespray")
}
