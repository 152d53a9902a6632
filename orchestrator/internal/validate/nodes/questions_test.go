package nodes

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/inventory"
)

func TestEachHostIsAskedWhatItsRolesNeed(t *testing.T) {
	cluster := trio(vars{"skip_downloads": true})
	cluster.Thorough = true
	require.Equal(t, map[string][]string{
		"cp":   {"disk=/var/lib/containerd", "etcd-data=/var/lib/etcd", "reach=192.0.2.2:2379"},
		"db":   {"disk=/var/lib/etcd", "etcd-data=/var/lib/etcd"},
		"work": {"disk=/var/lib/containerd", "reach=192.0.2.1:6443", "reach=192.0.2.1:10250"},
	}, cluster.Questions())
}

func TestQuestionsHoldNoCredentialsAndNoTemplates(t *testing.T) {
	asked := trio(vars{
		"https_proxy": "http://me:hush@proxy.example:3128", "files": "https://me:hush@files.example", "loop": "{{ loop }}{{ loop }}",
		"kubeadm_download_url": "{{ files }}/{{ kube_version }}/kubeadm", "github_url": "{{ loop }}",
		"kube_image_repo":        "{{ x | default('y') }}",
		"containerd_storage_dir": "/{{ disk }}", "ansible_python_interpreter": "/{{venv}}/python",
	}).Questions()["work"]
	require.Equal(t, []string{"spare-joined=yes", "reach=192.0.2.1:6443", "reach=192.0.2.1:10250", "reach=files.example:443",
		"reach=proxy.example:3128"}, asked)
}

func TestAHostsQuestionsDoNotGrowWithTheCluster(t *testing.T) {
	cluster := trio(nil)
	few := len(cluster.Questions()["work"])
	for i := range 500 {
		cluster.Hosts = append(cluster.Hosts, inventory.Host{Name: fmt.Sprint("w", i), Address: fmt.Sprintf("10.9.%d.%d", i/200, 1+i%200),
			Roles: []inventory.Role{inventory.Worker}})
	}
	for host, asked := range cluster.Questions() {
		if strings.HasPrefix(host, "w") {
			require.Len(t, asked, few)
		}
	}
}
