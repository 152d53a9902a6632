//go:build lab

package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/tests/lab"
)

const labPool = `apiVersion: kud/v1
kind: ClusterPool
name: ci
template:
  kata: {enabled: false}
  ssh: {user: kud, key: %q}
customization:
  manifests: [site.yaml]
slots:
  - name: one
    hosts: [{name: node1, address: %s, ip: %[2]s, roles: [control-plane, etcd, worker]}]
    customization:
      patches: [{op: add, path: /api, value: {endpoint: %[2]s}}]
  - name: two
    inventory: hosts.ini
    customization:
      patches: [{op: add, path: /api, value: {endpoint: %s}}]
      manifestPatches: [{glob: "site.*", patch: [{op: replace, path: /data/site, value: patched}]}]
`

// with runs kubectl on the controller, with a claim's kubeconfig.
func (j *job) with(claim string, args ...string) (string, error) {
	said, err := j.Command(j.t.Context(), j.Kubectl(), append([]string{"--kubeconfig", filepath.Join(j.home, claim)}, args...)...).CombinedOutput()
	return string(said), err
}

// TestPool has two clusters of one node each.
func TestPool(t *testing.T) {
	j := newStory(t, lab.Options{}, "KUD_HEALTH_TIMEOUT=3m", "KUD_YES=")
	j.setHosts(1, j.Nodes[1])
	j.write(j.path("site.yaml"), "{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {site: plain}}")
	description := fmt.Sprintf(labPool, j.SSHKey(), j.Nodes[0].Address, j.Nodes[1].Address)
	file := j.write(j.path("pool.yaml"), description)
	// claim returns what the pool's manifest says in the cluster that it got.
	claim := func(name string, flags ...string) string {
		kubeconfig := j.command(append([]string{"pool", "claim", "--name", "ci", name}, flags...)...)
		kubeconfig.Stdout = &kubeconfig.stdout // not into the test's log
		require.NoError(j.t, kubeconfig.Start())
		j.write(filepath.Join(j.home, name), kubeconfig.requireExit(0).stdout.String())
		site, err := j.with(name, "get", "configmap", "site", "-o", "jsonpath={.data.site}")
		require.NoError(j.t, err, site)
		return site
	}
	chapters{
		{"build", func(t *testing.T) {
			j.kud(0, "pool", "apply", "-f", file).requireLines("one: building", "two: building", "Pool ci has 2 free, and is to have 2")
			require.NotContains(t, j.kud(0, "pool", "apply", "-f", file).stdout.String(), "building")
			require.NoFileExists(t, filepath.Join(j.home, ".kube", "config"))
			j.kud(0, "status", "--name", "ci-one").requireSaid("ready")
		}},
		{"another pool keeps off", func(*testing.T) {
			other := j.write(j.path("other.yaml"), strings.Replace(description, "name: ci", "name: other", 1))
			j.kud(1, "pool", "apply", "-f", other).requireSaid("node1: this pool did not build the cluster that is there", "have failed: one, two")
			j.kud(0, "pool", "status", "-f", other).requireSaid("two has failed", "node2: this pool did not build")
		}},
		{"claim, release and claim again", func(t *testing.T) {
			sites := []string{claim("first"), claim("second")}
			require.ElementsMatch(t, []string{"plain", "patched"}, sites)
			j.kud(1, "pool", "claim", "-f", file).requireSaid("2 claimed")
			for _, name := range []string{"first", "second"} {
				said, err := j.with(name, "create", "configmap", "mine")
				require.NoError(t, err, said)
			}
			j.kud(0, "pool", "release", "-f", file, "first").requireSaid("Pool ci has 1 free")
			require.Equal(t, sites[0], claim("third"))
			said, _ := j.with("third", "get", "configmap", "mine")
			require.Contains(t, said, "NotFound")
			// Even a client that would trust the new server.
			said, _ = j.with("first", "--insecure-skip-tls-verify", "get", "nodes")
			require.Contains(t, said, "You must be logged in")
			said, err := j.with("second", "get", "configmap", "mine")
			require.NoError(t, err, said)
		}},
	}.tell(j)
}
