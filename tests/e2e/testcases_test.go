//go:build lab

package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"
)

// ansibleOf returns the ansible-playbook that kud has installed for a checkout's requirements.
func ansibleOf(t *testing.T, j *job) string {
	version := regexp.MustCompile(`(?m)^ansible==(\S+)`).FindStringSubmatch(j.read(filepath.Join(j.kubespray, "requirements.txt")))
	require.NotNil(t, version)
	found, err := filepath.Glob(filepath.Join(j.cache, "ansible", "*", "lib", "*", "site-packages", "ansible-"+version[1]+".dist-info"))
	require.NoError(t, err)
	require.NotEmpty(t, found)
	return filepath.Join(found[0], "../../../../bin/ansible-playbook")
}

// runKubespraysTests runs them with plain Ansible, and with none of kud's variables.
func runKubespraysTests(t *testing.T, j *job) {
	playbook, err := filepath.Abs("testdata/kubespray-tests.yml")
	require.NoError(t, err)
	scratch := t.TempDir()
	cmd := j.Command(t.Context(), ansibleOf(t, j), "--become", "-i", j.path("hosts.ini"), "-e", "checkout="+j.kubespray, playbook)
	cmd.Env = append(cmd.Env, "HOME="+scratch, "CI_PROJECT_DIR="+scratch, "ANSIBLE_HOST_KEY_CHECKING=false", "ANSIBLE_PIPELINING=true", "ANSIBLE_DEPRECATION_WARNINGS=false",
		"ANSIBLE_SSH_ARGS=-o UserKnownHostsFile=/dev/null",
		"ANSIBLE_ROLES_PATH="+filepath.Join(j.kubespray, "roles")+string(os.PathListSeparator)+filepath.Join(j.kubespray, "tests/testcases/roles"))
	out, err := cmd.CombinedOutput()
	require.NoError(t, err, "%s", out)
	for _, task := range []string{"Check API servers version", "Check that all nodes are running and ready", "Check that all pods are running"} {
		require.Regexp(t, `TASK \[`+task+`\] \*+\n(FAILED - RETRYING.*\n)*ok: \[node1\]`, string(out))
	}
}
