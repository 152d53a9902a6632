package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"
)

// BenchmarkEventStream has `kud apply` follow 1,200 tasks on 500 hosts, from a stand-in for ansible-playbook.
// The memory is that of the largest process, which may be ansible-inventory rather than kud.
func BenchmarkEventStream(b *testing.B) {
	const hosts = 500
	t, dir := findTools(b), b.TempDir()
	standIns, err := filepath.Abs("../standin")
	require.NoError(b, err)
	require.NoError(b, os.Symlink(filepath.Join(standIns, "ansible-playbook.sh"), filepath.Join(dir, "ansible-playbook")))
	require.NoError(b, os.Symlink(t.ansibleInventory, filepath.Join(dir, "ansible-inventory")))
	var inventory strings.Builder
	inventory.WriteString("[kube_control_plane]\nn1\n[etcd]\nn1\n[all:vars]\nkube_network_node_prefix=27\nkubelet_max_pods=20\n[kube_node]\n")
	for n := 1; n <= hosts; n++ {
		_, _ = fmt.Fprintf(&inventory, "n%d ip=198.18.%d.%d\n", n, n/200, n%200+1)
	}
	require.NoError(b, os.WriteFile(filepath.Join(dir, "hosts.ini"), []byte(inventory.String()), 0o600))
	for b.Loop() {
		cmd := exec.Command(t.kud, "apply", "-i", filepath.Join(dir, "hosts.ini"), "--name", "large", "--kata=false")
		cmd.Env = append(t.env[:len(t.env):len(t.env)], "KUD_ANSIBLE_DIR="+dir, "KUBESPRAY_DIR="+filepath.Join(standIns, "kubespray"), fmt.Sprint("STANDIN_HOSTS=", hosts))
		said, _ := cmd.CombinedOutput()
		require.Contains(b, string(said), "step kubespray failed")
		b.ReportMetric(float64(cmd.ProcessState.SysUsage().(*syscall.Rusage).Maxrss)/1024, "peak-MB")
	}
}
