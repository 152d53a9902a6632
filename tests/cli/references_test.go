package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestPlanChecksPathsAndReferences(t *testing.T) {
	dir := newRoot(t)
	file, gone := filepath.Join(dir, "cluster.yaml"), filepath.Join(dir, "gone")
	noKey := "cannot read the SSH key: " + gone + ": no such file"
	for setting, want := range map[string]string{
		"ssh: {key: gone}": noKey,
		"ssh: {key: .}":    "cannot read the SSH key: " + dir + " is a folder",
		"bastion: {address: 192.0.2.9, key: gone}": noKey,
		"ssh: {becomePasswordFile: gone}":          "cannot read the sudo password: " + gone,
		"tests: {image: bad image}":                `the test image "bad image" is no reference to an image`,
		"kata: {chart: gone}":                      "Kata's chart is missing",
		"kata: {chart: 'oci://bad chart'}":         `"oci://bad chart" is no source of Kata's chart`,
	} {
		write(t, file, clusterHead+oneListed+setting)
		stdout, _ := kud(t, 2, "kud", "plan", "-f", file)
		require.Contains(t, stdout, file+":4: "+want)
	}
	require.Contains(t, planOf(t, 2, "--name", "edge", "--private-key", gone).said(), noKey)
	planOf(t, 0, "--name", "edge", "--private-key", gone, "--skip-check", "ssh-key", "--test-image", "registry.example:5000/busybox:1.37")
	write(t, file, clusterHead+oneListed+"bastion: {address: 192.0.2.9, key: gone}")
	planOf(t, 0, "-f", file, "-e", "ansible_ssh_private_key_file="+file) // as in a Job's pod
	kud(t, 0, "kud", "status", "--name", "edge", "--private-key", gone)

	pool := write(t, filepath.Join(dir, "pool.yaml"), "apiVersion: kud/v1\nkind: ClusterPool\ntemplate: {ssh: {key: gone}}\nslots:\n- name: a\n  "+oneListed)
	stdout, _ := kud(t, 2, "kud", "pool", "plan", "-f", pool)
	require.Contains(t, stdout, pool+":3: slot a: "+noKey)

	vars := write(t, filepath.Join(dir, "group_vars", "all.yml"), "ansible_ssh_private_key_file: "+gone)
	stdout, _ = kud(t, 0, "kud", "plan", "--name", "edge")
	require.Contains(t, stdout, vars+":1: "+noKey)
}

func TestADescriptorsErrorsReadLikeThoseOfClusterYAML(t *testing.T) {
	dir := newRoot(t)
	path := filepath.Join(dir, "own", "addon.yaml")
	for text, want := range map[string]string{
		"install:\n- manifst: a.yaml": `:4: the addon "own": the key "manifst" is unknown in install [addon]` + "\n  Did you mean manifest?",
		"requires: nfd":               `:3: the addon "own": requires must be a list`,
		"timeout: 5 minutes":          `:3: the addon "own": timeout is no length of time`,
		"hosts: [{cpus: many}]":       `:3: the addon "own": hosts.cpus is no count`,
		"privileged: sure":            `:3: the addon "own": privileged is neither true nor false`,
		"namespace: a\nnamespace: b":  `:4: the addon "own": the key "namespace" is given twice, first in line 3`,
		"kubespray:\n\ta: b":          `:4: the addon "own": this is no valid YAML: the line is indented with a tab`,
		"kubespray: " + aliasBomb(30): "with its aliases written out",
	} {
		write(t, path, descriptorHead+text)
		_, stderr := kud(t, 2, "kud", "addons", "show", "own", "--addons-dir", dir)
		require.Contains(t, stderr, want)
		require.Contains(t, stderr, path+":")
	}
	write(t, filepath.Join(dir, "loud", "addon.YAML"), descriptorHead)
	_, stderr := kud(t, 2, "kud", "addons", "show", "loud", "--addons-dir", dir)
	require.Contains(t, stderr, "has neither addon.yaml nor configure-loud.yml")
}
