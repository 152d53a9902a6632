package cli_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

func TestNoPlanShowsASecret(t *testing.T) {
	dir := newRoot(t)
	const settings = `kubespray:
  vars:
    cilium_ipsec_key: hush-1
    kubeadm_certificate_key: hush-2
    external_oracle_auth_key: hush-3
    kube_vip_bgppeers: ["192.0.2.9:65000:hush-4:false"]
    own_env: [{name: DB_PASSWORD, value: hush-5}, {name: CITY, value: Lisbon}]
addonsDir: addons
addons:
- own
- {name: web, chart: "oci://registry.example/web", version: "1", values: {env: [{name: API_TOKEN, value: hush-6}], args: [--password=hush-7]}}
manifests: [pod.yaml]
`
	write(t, filepath.Join(dir, "addons", "own", "addon.yaml"), descriptorHead+"kubespray: {rh_subscription_activation_key: hush-8}")
	write(t, filepath.Join(dir, "pod.yaml"),
		"{apiVersion: v1, kind: Pod, metadata: {name: a}, spec: {containers: [{env: [{name: DB_PASSWORD, value: hush-9}]}]}}")
	cluster := write(t, filepath.Join(dir, "cluster.yaml"), clusterHead+oneListed+settings)
	pool := write(t, filepath.Join(dir, "pool.yaml"), "apiVersion: kud/v1\nkind: ClusterPool\nslots:\n- name: a\n  "+oneListed+
		"template:\n  "+strings.ReplaceAll(settings, "\n", "\n  "))
	for _, args := range [][]string{{"kud", "plan", "--verbose", "-f", cluster}, {"kud", "pool", "plan", "-f", pool}} {
		for _, format := range []string{"text", "json"} {
			stdout, stderr := kud(t, 0, append(args, "-o", format)...)
			require.NotContains(t, stdout+stderr, "hush", args)
			require.Contains(t, stdout, "Lisbon", args)
		}
	}
}
