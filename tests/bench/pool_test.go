package bench_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const poolFile = `apiVersion: kud/v1
kind: ClusterPool
name: big
template: {kubernetes: {version: 1.34.3}, addons: [nfd], kubespray: {vars: {kubelet_max_pods: 100}}}
customization:
  manifests: [site.yaml]
  patches: [{op: add, path: /addons/-, value: multus}]
slots:
`

const poolSlot = `- name: site%d
  hosts: [{name: node1, address: %s, roles: [control-plane, etcd, worker]}]
  customization:
    patches: [{op: add, path: /kubespray/vars/cluster_name, value: site%[1]d}]
    manifestPatches: [{glob: "*.yaml", patch: [{op: add, path: /data/site, value: site%[1]d}]}]
`

// BenchmarkPoolAtScale divides the cost with 1,000 slots by that with 100. Every slot is claimed.
func BenchmarkPoolAtScale(b *testing.B) {
	t := findTools(b)
	for _, command := range []string{"plan", "status"} {
		b.Run(command, func(b *testing.B) {
			runOn := func(slots int) func() cost {
				dir, own := b.TempDir(), t
				own.env = append(t.env[:len(t.env):len(t.env)], "KUD_ROOT="+dir)
				require.NoError(b, os.MkdirAll(filepath.Join(dir, "_pools", "big"), 0o700))
				claimed := lines(0, slots, `,"site%d": {"phase": "claimed", "machines": [%q], "claim": {"name": "job%[1]d"}}`)
				for name, content := range map[string]string{
					"pool.yaml": poolFile + lines(0, slots, poolSlot), "site.yaml": "{apiVersion: v1, kind: ConfigMap, metadata: {name: site}, data: {}}",
					"_pools/big/pool.json": fmt.Sprintf(`{"format": 1, "slots": {%s}}`, claimed[1:]),
				} {
					require.NoError(b, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
				}
				return func() cost { return own.measure(b, 0, t.kud, "pool", command, "-o", "json", "-f", dir) }
			}
			compare(b, runOn(1000), runOn(100))
		})
	}
}
