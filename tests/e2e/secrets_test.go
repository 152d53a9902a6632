//go:build lab

package e2e

import (
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// testPlantedSecrets has an addon and its test print the secrets, and then fail with them.
func testPlantedSecrets(t *testing.T, s *site) {
	const password, token = "planted-pass-8f3a", "planted-token-77c1"
	j := s.newJob(t, quick, "KUD_KATA=false", "PLANTED="+password)
	keyLine := strings.Split(j.read(s.SSHKey()), "\n")[3]
	j.write(j.path("hosts.ini"), strings.ReplaceAll(j.read(j.path("hosts.ini")), "ansible_user=kud", "ansible_user=guarded"))
	j.write(j.path("group_vars", "all", "own.yml"), "site_token: "+token+"\nsigner: \"{{ lookup('file', '"+s.SSHKey()+"') }}\"\n")
	j.write(filepath.Join(j.addons, "configure-leaky.yml"), `
- hosts: node2
  gather_facts: false
  become: true
  tasks:
    - {name: Print them, debug: {msg: "{{ [admin_password, site_token, signer] }}"}}
    - {name: Fail with them, fail: {msg: "{{ admin_password }} {{ site_token }} {{ signer }}"}}
`)
	file := j.write(j.path("cluster.yaml"), "apiVersion: kud/v1\nkind: Cluster\nname: lab\ninventory: hosts.ini\n"+
		"addons: [{name: leaky, values: {admin_password: \"${PLANTED}\"}}]\n")
	flags := []string{"-f", file, "--become-password-file", j.write(filepath.Join(j.home, "sudo"), s.SudoPassword())}

	shown := map[string]string{}
	r, _ := j.follow(func(*run, event) { shown["the process list"] += strings.Join(j.processes(), "\n") }, append(flags, "--debug")...)
	r.requireExit(1).requireSaid("Fail with them")
	require.Contains(t, shown["the process list"], "ansible-playbook")
	shown["apply"] = r.stdout.String() + r.stderr.String()

	bundle := filepath.Join(j.home, "bundle.tar.gz")
	for _, command := range []string{"plan --verbose", "plan -o json", "check -o json", "status -o json", "logs", "support-bundle"} {
		args := append(strings.Fields(command), flags...)
		if command == "support-bundle" {
			args = append(args, bundle)
		}
		r = j.kud(0, args...)
		shown[command] = r.stdout.String() + r.stderr.String()
	}
	require.Contains(t, shown["logs"], "Print them")
	unpacked, err := exec.Command("tar", "-xvzOf", bundle).CombinedOutput()
	require.NoError(t, err)
	shown["the bundle"] = string(unpacked)
	require.True(t, strings.Contains(shown["the bundle"], "nodes/node2.log") && strings.Contains(shown["the bundle"], "Print them"))
	for _, pattern := range []string{"*.json", "log/*"} {
		files, err := filepath.Glob(j.path(pattern))
		require.NoError(t, err)
		for _, file := range files {
			shown[file] = j.read(file)
		}
	}
	for place, text := range shown {
		for _, secret := range []string{password, token, keyLine, s.SudoPassword()} {
			require.False(t, strings.Contains(text, secret), "%s shows in %s", secret, place)
		}
	}
}
