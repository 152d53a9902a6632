package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

const (
	few, many     = 500, 5000
	controlPlanes = 3
	podRange      = "kube_pods_subnet: 10.128.0.0/13\n"
)

// shape is one way to write a cluster of many hosts.
type shape struct {
	name, flag, file string
	status           int
	write            func(files map[string]string, hosts int)
}

var shapes = []shape{
	{"ini", "-i", "hosts.ini", 0, func(files map[string]string, hosts int) {
		files["hosts.ini"] = ini(hosts, "node%d ansible_host=%s ip=%[2]s\n")
	}},
	{"ini-with-a-fault-on-each-host", "-i", "hosts.ini", 2, func(files map[string]string, hosts int) {
		files["hosts.ini"] = ini(hosts, "Node%d ansible_host=%s ip=%[2]s/16 stray_%[1]d=1\n")
	}},
	{"host_vars", "-i", "hosts.ini", 0, func(files map[string]string, hosts int) {
		files["hosts.ini"] = ini(hosts, "node%d ansible_host=%s\n")
		for i := range hosts {
			files[fmt.Sprintf("host_vars/node%d.yml", i)] = fmt.Sprintf("ip: %s\nnode_labels: {rack: r%d}\n", address(i), i/40)
		}
	}},
	{"cluster.yaml", "-f", "cluster.yaml", 0, func(files map[string]string, hosts int) {
		files["cluster.yaml"] = "apiVersion: kud/v1\nkind: Cluster\nname: big\nhosts:\n" +
			lines(0, controlPlanes, "- {name: node%d, address: %s, roles: [control-plane, etcd]}\n") +
			lines(controlPlanes, hosts, "- {name: node%d, address: %s, roles: [worker]}\n")
	}},
}

// BenchmarkPlanAtScale divides the cost of `kud plan` with many hosts by that with few.
func BenchmarkPlanAtScale(b *testing.B) {
	t := findTools(b)
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			planOf := func(hosts int) func() cost {
				path := filepath.Join(s.writeOut(b, hosts), s.file)
				return func() cost { return t.measure(b, s.status, t.kud, "plan", "-o", "json", "--name", "big", s.flag, path) }
			}
			compare(b, planOf(many), planOf(few))
		})
	}
}

func (s shape) writeOut(b *testing.B, hosts int) string {
	dir, files := b.TempDir(), map[string]string{"group_vars/k8s_cluster.yml": podRange}
	s.write(files, hosts)
	for name, content := range files {
		require.NoError(b, os.MkdirAll(filepath.Dir(filepath.Join(dir, name)), 0o700))
		require.NoError(b, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	return dir
}

func ini(hosts int, format string) string {
	return "[etcd:children]\nkube_control_plane\n[kube_control_plane]\n" + lines(0, controlPlanes, format) + "[kube_node]\n" + lines(controlPlanes, hosts, format)
}

// lines fills a format with each host's number and address.
func lines(from, to int, format string) string {
	var text strings.Builder
	for i := from; i < to; i++ {
		fmt.Fprintf(&text, format, i, address(i))
	}
	return text.String()
}

// address stays in the range that is reserved for benchmarks.
func address(host int) string { return fmt.Sprintf("198.18.%d.%d", host/250, host%250+1) }
