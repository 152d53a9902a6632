package command

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/config"
)

func TestTolerationsAreAddedToTheUsersOwn(t *testing.T) {
	t.Setenv("HCLOUD_TOKEN", "hush-hush")
	s := loaded(t, map[string]string{
		"hosts.ini":          twoHosts,
		"group_vars/all.yml": "mine: [{key: own}]\n",
		"host_vars/n1.yml": "metallb_enabled: true\nkube_proxy_strict_arp: true\ndns_extra_tolerations: '{{ mine }}'\n" +
			"metallb_config: {layer2: [pool], controller: {tolerations: '{{ mine }}'}}\n",
	}, func(cfg *config.Config) { cfg.Cloud = config.Cloud{Name: "hetzner", External: true} })
	kuds := []any{cloud.Toleration(cloud.Taint)}
	both := append([]any{map[string]any{"key": "own"}}, kuds...)
	require.Equal(t, map[string]any{
		"n1": []any{both, map[string]any{"layer2": []any{"pool"}, "controller": map[string]any{"tolerations": both}}},
		"n2": []any{kuds, map[string]any{"controller": map[string]any{"tolerations": kuds}}},
	}, evaluated(t, s, "[dns_extra_tolerations, metallb_config]"))
}
