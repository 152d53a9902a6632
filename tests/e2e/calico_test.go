//go:build lab

package e2e

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

const denyAll = `apply -f - <<'EOF'
{apiVersion: networking.k8s.io/v1, kind: NetworkPolicy, metadata: {name: deny-all}, spec: {podSelector: {}}}
EOF`

// useCalico takes back what lab.yml says of the network plugin and of the autoscaler, so that kubespray's defaults hold.
func useCalico(t *testing.T, j *job, folder string) {
	registry, err := j.PushLayouts(t.Context(), filepath.Join(folder, "images"))
	require.NoError(t, err)
	variables := regexp.MustCompile(`(?m)^(kube_network_plugin|enable_dns_autoscaler):.*\n`).
		ReplaceAllString(j.read(j.path("group_vars", "all", "lab.yml")), "")
	variables += "quay_image_repo: " + registry + "\n"
	for _, name := range []string{"calicoctl", "calico_crds"} {
		url, err := j.Serve(filepath.Join(folder, "files", name))
		require.NoError(t, err)
		variables += name + "_download_url: " + url + "\n"
	}
	variables += fmt.Sprintf("calicoctl_binary_checksum: sha256:%x\n", sha256.Sum256([]byte(j.read(filepath.Join(folder, "files", "calicoctl")))))
	j.write(j.path("group_vars", "all", "lab.yml"), variables)
}

// TestCalico has kubespray's default network: Calico over VXLAN, and the autoscaler of CoreDNS.
// Node-local DNS stays off: kubespray loads a kernel module for it, which a node in namespaces cannot.
func TestCalico(t *testing.T) {
	folder := os.Getenv("CALICO_ARTIFACTS")
	if folder == "" {
		t.Skip("set CALICO_ARTIFACTS to a folder with Calico's files and images, as docs/lab.md describes")
	}
	j := newStory(t, lab.Options{}, "KUD_KATA=false")
	file := j.describe("inventory: hosts.ini")
	const inPod = "exec client -- "

	chapters{
		{"artifacts", func(t *testing.T) { useCalico(t, j, folder) }},
		{"install", func(t *testing.T) {
			j.kud(0, "apply", "-f", file).requireSaid("pods on different nodes reach each other", "service DNS resolves on every node")
			require.Contains(t, j.on(t, "node2", "ip route show dev vxlan.calico"), "10.233.")
			require.Empty(t, j.apply("-f", file, "--yes=false").worked())
			require.Empty(t, j.diff(0, "-f", file))
		}},
		{"a policy", func(t *testing.T) {
			for pod, node := range map[string]string{"client": "node1", "server": "node2"} {
				j.kubectl(t, "run "+pod+` --image $KUD_TEST_IMAGE --overrides '{"spec": {"nodeName": "`+node+`"}}' --port 8080 --expose -- httpd -f -p 8080 -h /etc`)
			}
			j.kubectl(t, "wait pods --all --for condition=Ready --timeout 2m")
			reaches := func() bool {
				return j.kubectl(t, inPod+"wget -q -T 2 -O - http://server:8080/hostname || true") == "server"
			}
			eventually(t, "the Service to answer", reaches)
			j.kubectl(t, denyAll)
			eventually(t, "the policy to hold", func() bool { return !reaches() })
			j.kubectl(t, "delete networkpolicy deny-all")
			eventually(t, "the policy to go", reaches)
		}},
		{"a change", func(t *testing.T) {
			j.write(j.path("group_vars", "k8s_cluster.yml"), "calico_node_memory_limit: 555M\n")
			require.Equal(t, []string{"calico-node"}, j.diff(3, "-f", file).restarts())
			j.kud(0, "apply", "-f", file)
			require.Equal(t, "555M 555M", j.kubectl(t,
				"-n kube-system get pods -l k8s-app=calico-node -o 'jsonpath={.items[*].spec.containers[0].resources.limits.memory}'"))
			require.Empty(t, j.diff(0, "-f", file))
		}},
		{"kubespray's own tests", func(t *testing.T) { runKubespraysTests(t, j) }},
	}.tell(j)
}
