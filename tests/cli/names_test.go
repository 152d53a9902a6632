package cli_test

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	clusterHead = "apiVersion: kud/v1\nkind: Cluster\n"
	oneListed   = "hosts: [{name: n1, address: 192.0.2.1, roles: [control-plane, etcd, worker]}]\n"
)

func TestAnUnknownCheckIsRejected(t *testing.T) {
	dir := newRoot(t)
	const meant = "there is no check \"helth\" [skip-check]\n  Did you mean health?"
	rejected := func(want string, args ...string) {
		t.Helper()
		stdout, stderr := kud(t, 2, append([]string{"kud"}, args...)...)
		require.Contains(t, stdout+stderr, want+meant)
	}
	rejected("--skip-check: ", "plan", "--name", "edge", "--skip-check", "mirror,helth")
	rejected("--skip-check: ", "reset", "--name", "edge", "--skip-check", "helth")
	rejected("--skip-check: ", "init", "-f", filepath.Join(dir, "new.yaml"), "--skip-check", "helth")
	rejected("--skip-check: ", "job", "-i", dir, "--image", "kud:1", "--", "--skip-check", "helth")

	file := write(t, filepath.Join(dir, "cluster.yaml"), clusterHead+oneListed+"skipChecks:\n- mirror\n- helth\n")
	rejected(file+":6: skipChecks: ", "plan", "-f", file)
	rejected(file+":6: skipChecks: ", "job", "-f", file, "--image", "kud:1")
	pool := write(t, filepath.Join(dir, "pool.yaml"),
		"apiVersion: kud/v1\nkind: ClusterPool\ntemplate:\n  skipChecks:\n  - helth\nslots:\n- name: a\n  "+oneListed)
	rejected(pool+":5: slot a: skipChecks: ", "pool", "plan", "-f", pool)

	t.Setenv("KUD_SKIP_CHECKS", "helth")
	rejected("KUD_SKIP_CHECKS: ", "plan", "--name", "edge")
	planOf(t, 0, "--name", "edge", "--skip-check", "health,pod-network,host-keys,addon-ready,ssh,inventory")
}

func TestAFlagThatChoosesTheClusterTakesOneValue(t *testing.T) {
	dir := newRoot(t)
	for _, args := range [][]string{
		{"plan", "-f", "a", "--file", "b"}, {"plan", "--terraform", "a", "--terraform=b"}, {"plan", "--kubeconfig", "a", "--kubeconfig", "b"},
		{"reset", "--name", "a", "--name", "b"}, {"pool", "apply", "-f", "a", "-f", "b"}, {"pool", "release", "c", "--name", "a", "--name", "b"},
		{"job", "-f", "a", "-f", "b"}, {"init", "-f", dir, "--name", "a", "--name", "b"},
	} {
		_, stderr := kud(t, 2, append([]string{"kud"}, args...)...)
		require.Contains(t, stderr, `it is also given as "a"`, args)
	}
	file := write(t, filepath.Join(dir, "cluster.yaml"), clusterHead+oneListed)
	planOf(t, 0, "-f", file, "-f", dir+"/./cluster.yaml", "--name", "edge", "--name", "edge", "--user", "a", "--user", "b")
}
