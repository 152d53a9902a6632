//go:build lab

package e2e

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

func testOnlyWhatIsNeeded(t *testing.T, s *site) {
	j := s.newJob(t)
	s.kubectl(t, "delete namespace web --ignore-not-found")
	file := j.path("cluster.yaml")
	describe := func(greeting, variables string) {
		j.write(file, "apiVersion: kud/v1\nkind: Cluster\nname: lab\ninventory: hosts.ini\n"+
			"addons: [web, {name: witness, values: {greeting: "+greeting+"}}]\n")
		j.write(j.path("group_vars", "all", "own.yml"), variables)
	}
	requireWork := func(flags []string, steps ...string) {
		t.Helper()
		require.Equal(t, append([]string{}, steps...), append([]string{}, j.apply(append([]string{"-f", file}, flags...)...).worked()...))
	}
	describe("hello", "")
	j.apply("-f", file)

	requireWork(nil)
	requireWork([]string{"--debug", "--health-timeout", "4m", "--become-password-file", j.write(filepath.Join(j.home, "password"), "not needed")})
	require.Contains(t, j.apply("-f", file, "--tests", "--skip-test", "kata").steps("pass"), "test/web")
	j.kud(0, "status", "-f", file).requireSaid("node2", "addon/witness")

	describe("goodbye", "")
	j.kud(0, "plan", "-f", file).requireSaid("its input has changed")
	requireWork(nil, "addon/witness")
	require.Contains(t, j.read(filepath.Join(j.home, "witness.json")), "goodbye")

	s.kubectl(t, "-n web delete deployment web")
	requireWork(nil, "addon/web")
	s.kubectl(t, "-n web get deployment web")

	s.kubectl(t, "delete runtimeclass kata-qemu")
	requireWork(nil, "kata")

	describe("goodbye", "kubelet_max_pods: 100\n")
	requireWork(nil, "kubespray", "health", "kata")

	s.on(t, "node2", "systemctl stop kubelet")
	requireWork(nil, "kubespray", "health", "kata")

	requireWork([]string{"--only", "health"}, "health")
	requireWork([]string{"--from", "addon/web"}, "addon/web", "addon/witness")

	// A port that is closed to the controller says nothing of the cluster: kud takes a tunnel.
	const block = " INPUT -s 10.77.0.1 -p tcp --dport 6443 -j REJECT"
	s.on(t, "node1", "iptables -I"+block)
	t.Cleanup(func() { s.on(t, "node1", "iptables -D"+block) })
	requireWork(nil)
}

func testRebuiltNode(t *testing.T, s *site) {
	j := s.newJob(t, "KUD_KATA=false")
	j.apply("--name", "lab", "--addons", "witness")
	s.on(t, "node2", "kubeadm reset --force; rm /etc/kubernetes/standin-joined /etc/machine-id; head -c16 /dev/urandom | od -An -tx1 | tr -d ' ' >/etc/machine-id")
	s.kubectl(t, "delete node node2")

	require.Equal(t, []string{"preconfigure", "kubespray", "health", "addon/witness"}, j.apply("--name", "lab").worked())
	require.Equal(t, "True", s.kubectl(t, `get node node2 -o 'jsonpath={.status.conditions[?(@.type=="Ready")].status}'`))
}

func testDamagedJournal(t *testing.T, s *site) {
	j := s.newJob(t, quick, "KUD_KATA=false")
	require.NoError(t, syscall.Mount("tmpfs", j.root, "tmpfs", 0, "size=256m"))
	t.Cleanup(func() { require.NoError(t, syscall.Unmount(j.root, 0)) })
	require.NoError(t, os.CopyFS(j.path(), os.DirFS(s.InventoryDir())))
	j.apply("--name", "lab", "--addons", "witness")

	require.NoError(t, os.Truncate(j.path("journal.json"), 200))
	r, seen := j.follow(func(*run, event) {}, "--name", "lab")
	r.requireExit(0).requireSaid("journal.json", "Nothing is lost")
	require.Empty(t, seen.worked())

	filler := filepath.Join(j.root, "filler")
	require.ErrorIs(t, os.WriteFile(filler, make([]byte, 256<<20), 0o600), syscall.ENOSPC)
	j.addAddon("more", "")
	j.kud(1, "apply", "--name", "lab", "--addons", "witness,more").requireSaid("is full, and nothing that was recorded is lost")

	require.NoError(t, os.Remove(filler))
	require.Equal(t, []string{"addon-setup", "addon/more"}, j.apply("--name", "lab", "--addons", "witness,more").worked())
}
