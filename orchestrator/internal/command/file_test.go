package command

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/config/clusterfile"
)

func loadedFromFile(t *testing.T, files map[string]string, extra ...string) *binder {
	return loaded(t, files, func(cfg *config.Config) {
		dir := filepath.Dir(cfg.Inventory)
		cfg.Inventory, cfg.ExtraVars = "", extra
		require.Empty(t, clusterfile.Load(dir, cfg))
	})
}

func TestASecretURLStaysMaskedOnAMirror(t *testing.T) {
	t.Setenv("CHART", "https://charts.example.com/hush-hush/kata.tgz")
	s := loadedFromFile(t, map[string]string{"cluster.yaml": `
apiVersion: kud/v1
kind: Cluster
hosts: [{name: a, address: 192.0.2.2, roles: [control-plane, etcd, worker]}]
kata: {chart: "${CHART}"}
`})
	require.Equal(t, "http://192.0.2.5/***", s.request.Secrets.Mask(config.Mirror{Files: "http://192.0.2.5"}.URL(os.Getenv("CHART"))))
}

func TestWhatAnsibleMakesOfAClusterFile(t *testing.T) {
	t.Setenv("TOKEN", "hush {{ 7 * 7 }}")
	s := loadedFromFile(t, map[string]string{
		"cluster.yaml": `
apiVersion: kud/v1
kind: Cluster
hosts:
  - {name: z, address: 192.0.2.1, roles: [control-plane, etcd], port: 1022, vars: {mine: "${TOKEN}"}}
  - {name: a, address: 192.0.2.2, roles: [control-plane, worker], groups: [gpu]}
bastion: {address: 192.0.2.9, user: jumper, port: 3022}
ssh: {port: 2022}
kata: {chart: "https://charts.example.com/${TOKEN}/kata.tgz"}
kubespray:
  vars:
    kubelet_cgroup_driver: systemd
    beaten: file
    labels: {Zone: "${TOKEN}", copy: "{{ beaten }}", big: 12345678901234567890}
`,
		"group_vars/gpu.yml": "mine: from the group\nlabels: inventory\n",
		"host_vars/z.yml":    "note: \"{{ lookup('file', inventory_dir + '/note') }}\"\n",
		"note":               "beside",
	}, "beaten=extra")
	common := []any{[]any{"z", "a"}, true, "hush {{ 7 * 7 }}", "extra", "12345678901234567890"}
	require.Equal(t, map[string]any{
		"z": []any{1022.0, "hush {{ 7 * 7 }}", "beside", common},
		"a": []any{2022.0, "from the group", "", common},
	}, evaluated(t, s, "[ansible_port, mine, note | default(''), "+
		"[groups.kube_control_plane, containerd_use_systemd_cgroup, labels.Zone, labels['copy'], labels.big | string]]"))

	logins, err := s.nodes.Logins(t.Context(), silent{})
	require.NoError(t, err)
	require.Contains(t, logins["z"].Args, "-p 3022 -l jumper")
	require.Equal(t, "a ***", s.request.Secrets.Mask("a hush {{ 7 * 7 }}"))

	s.store.Plan(s.plan.Record)
	require.NoError(t, s.store.SaveRecord())
	record, err := os.ReadFile(s.Folder.Path("state.json"))
	require.NoError(t, err)
	require.Contains(t, string(record), `"file": "`+s.Config.File.Path)
	require.NotContains(t, string(record), "hush")
}

func TestAnAddonGetsItsOwnValuesBeneathExtraVariables(t *testing.T) {
	s := loadedFromFile(t, map[string]string{"hosts.ini": twoHosts, "cluster.yaml": `
apiVersion: kud/v1
kind: Cluster
inventory: hosts.ini
kubespray: {vars: {shared: all}}
addons: [{name: nfd, values: {shared: own, beaten: own}}]
ovnCentralInterface: eth7
tests: {csarDir: /srv/csar}
`}, "beaten=extra")
	require.Equal(t, map[string]map[string]any{"nfd": {"shared": "own"}}, s.Config.AddonValues)
	require.Subset(t, s.addons.Playbooks.Environment.Variables(t.Context(), nil), []string{"OVN_CENTRAL_INTERFACE=eth7", "CSAR_DIR=/srv/csar"})
}
