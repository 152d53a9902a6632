//go:build lab

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
)

// testTwoControllers has a second admin, with nothing but the same files.
func testTwoControllers(t *testing.T, s *site) {
	first, second := s.newJob(t, quick, "KUD_KATA=false", "KUD_YES="), s.newJob(t, quick, "KUD_KATA=false", "KUD_YES=")
	const untouched = "pidof etcd containerd kubelet; stat -c %Y /etc/kubernetes/standin-vars.json"
	before := s.on(t, "node1", untouched)
	first.kud(2, "apply", "--name", "lab").requireSaid("kud does not know which variables the cluster was built with", "Give --yes")
	first.kud(0, "adopt", "--name", "lab").requireSaid("container_manager: containerd", "dns_domain: lab")
	require.NotContains(t, first.apply("--name", "lab").worked(), "kubespray")
	require.Empty(t, second.apply("--name", "lab").worked())
	second.kud(2, "apply", "--name", "lab", "-e", "kubelet_max_pods=90").requireSaid("on node1, node2", "changed: kubelet_max_pods")
	second.kud(2, "apply", "--name", "lab", "-e", "kube_pods_subnet=10.9.0.0/16", "--yes").requireSaid("[fixed-setting]")
	require.Equal(t, before, s.on(t, "node1", untouched))

	first.addAddon("slow", "touch ~/started; until [ -e ~/go ]; do sleep 0.2; done")
	holder := first.command("apply", "--name", "lab", "--addons", "slow", "--tests")
	require.NoError(t, holder.Start())
	eventually(t, "the test", func() bool { _, err := os.Stat(filepath.Join(first.home, "started")); return err == nil })
	second.kud(2, "apply", "--name", "lab").requireSaid("the cluster is locked by kud apply of root@")
	first.write(filepath.Join(first.home, "go"), "")
	holder.requireExit(0)
	first.apply("--name", "lab", "--addons=", "--prune")

	// Another machine's lock holds until it expires.
	const elsewhere = `echo "$(($(cut -d. -f1 /proc/uptime) + %d)) far-1 a CI job" >/run/kud.lock`
	s.on(t, "node1", fmt.Sprintf(elsewhere, 200))
	second.kud(2, "apply", "--name", "lab").requireSaid("locked by a CI job")
	s.on(t, "node1", fmt.Sprintf(elsewhere, -1))
	second.kud(0, "apply", "--name", "lab")
}

func testBackup(t *testing.T, s *site) {
	j := s.newJob(t, quick, "KUD_KATA=false")
	archive := filepath.Join(j.home, "backup.tar.gz")
	s.kubectl(t, "create configmap kept")
	j.kud(0, "backup", "--name", "lab", archive)
	info, err := os.Stat(archive)
	require.NoError(t, err)
	require.Equal(t, os.FileMode(0o600), info.Mode())
	j.kud(2, "backup", "--name", "lab", archive).requireSaid("it is there already")
	s.kubectl(t, "delete configmap kept")

	before, whole := s.on(t, "node1", "pidof etcd kube-apiserver"), []byte(j.read(archive))
	flipped := slices.Clone(whole)
	flipped[len(flipped)/2] ^= 1
	for _, damaged := range [][]byte{flipped, whole[:len(whole)-9]} {
		j.kud(2, "restore", "--name", "lab", j.write(archive+".damaged", string(damaged))).requireSaid("it is damaged")
	}
	j.kud(2, "restore", "--name", "lab", repoPath(t, "orchestrator/internal/state/backup/testdata/format-1.tar.gz")).requireSaid("is of another cluster")
	j.kud(2, "restore", "--name", "lab", archive, "--yes=false").requireSaid("All later changes are lost")
	require.Equal(t, before, s.on(t, "node1", "pidof etcd kube-apiserver"))

	j.kud(0, "restore", "--name", "lab", archive)
	s.kubectl(t, "delete configmap kept")
	j.kud(0, "certs", "--name", "lab").requireSaid("/etc/kubernetes/pki/apiserver.crt", "node2")
}
