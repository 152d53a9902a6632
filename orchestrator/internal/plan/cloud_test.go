package plan

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/finding"
)

func TestTheProviderCannotChangeUnderALivingCluster(t *testing.T) {
	plain, external := []string{"feature=joined"}, []string{"feature=joined", "feature=external-cloud"}
	for name, c := range map[string]struct {
		wanted, refused bool
		own             vars
		nodes           []string
	}{
		"at birth":                 {wanted: true},
		"as it was":                {wanted: true, nodes: external},
		"turned on":                {wanted: true, nodes: plain, refused: true},
		"turned off":               {nodes: external, refused: true},
		"emptied in the inventory": {nodes: external, own: vars{"cloud_provider": ""}, refused: true},
		"kubespray's own":          {nodes: external, own: vars{"cloud_provider": "external", "external_cloud_provider": "hcloud"}},
		"a template":               {nodes: external, own: vars{"cloud_provider": "{{ mine }}"}},
	} {
		in := input(c.own)
		in.Config.Cloud.External, in.Observed = c.wanted, observed(c.nodes...)
		var wanted []string
		if c.refused {
			wanted = []string{"cloud-change"}
		}
		require.Equal(t, wanted, findings(Make(in), finding.Error), name)
	}
}

func TestWhatKubesprayWaitsForToleratesTheTaint(t *testing.T) {
	extra := func(own vars) (map[string]any, *Plan) {
		in := input(own)
		in.Config.Cloud.External = true
		plan := Make(in)
		_, extra := plan.AnsibleVariables()
		return extra, plan
	}
	bare, plan := extra(nil)
	require.Contains(t, bare, "dns_extra_tolerations")
	require.NotContains(t, bare, "metallb_config")
	require.NotContains(t, bare, "kubelet_csr_approver_values")
	require.Empty(t, plan.Findings)

	all, _ := extra(vars{"metallb_enabled": "{{ maybe }}", "kubelet_rotate_server_certificates": true})
	require.Contains(t, all, "metallb_config")
	require.Contains(t, all, "kubelet_csr_approver_values")

	chart := vars{"kube_network_plugin": "custom_cni", "custom_cni_chart_release_name": "net"}
	_, plan = extra(chart)
	require.Contains(t, findings(plan, finding.Error), "cloud-taint")
	chart["custom_cni_chart_values"] = vars{"tolerations": []any{vars{"key": "node.cloudprovider.kubernetes.io/uninitialized"}}}
	_, plan = extra(chart)
	require.NotContains(t, findings(plan, finding.Error), "cloud-taint")
}
