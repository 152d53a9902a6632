package plan

import (
	"fmt"
	"strings"

	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/finding"
)

// avoidDeadlocks admits to tainted nodes what kubespray waits for. It follows the rules, from which its templates would hide the user's values.
func (p *planner) avoidDeadlocks() {
	if !p.Config.Cloud.External || p.Goal != Apply {
		return
	}
	toleration := cloud.Toleration(cloud.Taint)
	if p.mayBeOn("metallb_enabled") {
		p.tolerate("metallb_config", "kubespray waits for MetalLB's controller", map[string]any{"controller": map[string]any{"tolerations": []any{toleration}}})
	}
	approver := "kubelet_csr_approver_enabled"
	if p.effective(approver) == nil {
		approver = "kubelet_rotate_server_certificates"
	}
	if p.mayBeOn(approver) {
		// A list replaces the chart's own, which admits it to the control plane.
		p.tolerate("kubelet_csr_approver_values", "kubespray waits for kubelet-csr-approver",
			map[string]any{"tolerations": []any{toleration, cloud.Toleration("node-role.kubernetes.io/control-plane")}})
	}
	const release = "custom_cni_chart_release_name"
	plugin, _ := literal(p.effective("kube_network_plugin"))
	if name := p.effective(release); plugin == "custom_cni" && name != nil && name != "" && !strings.Contains(fmt.Sprint(p.effective("custom_cni_chart_values")), cloud.Taint) {
		p.found.Add(finding.Error, "cloud-taint", "kubespray waits for every pod of the custom_cni chart, while the nodes keep ordinary pods out until the cloud controller runs",
			"Let its pods tolerate "+cloud.Taint+" in custom_cni_chart_values. If they tolerate every taint, give --skip-check cloud-taint.")
		p.lastFindingIsAbout(release)
	}
}

func (p *planner) mayBeOn(name string) bool {
	on, known := truth(p.effective(name))
	return on || (!known && p.effective(name) != nil)
}

// tolerate adds to the user's own list or map, which may be a template or hold a secret.
func (p *planner) tolerate(name, why string, addition any) {
	v := Variable{Name: name, Value: addition, Source: fromKud, Why: why + ", and the nodes are tainted until the cloud controller runs"}
	if own := p.ownByHost(name); len(own) > 0 {
		expression := "{{ kud_own_%[1]s.hosts[inventory_hostname] | default({}, true) | combine(kud_own_%[1]s.more, recursive=true, list_merge='append_rp') }}"
		if _, isList := addition.([]any); isList {
			expression = "{{ (kud_own_%[1]s.hosts[inventory_hostname] | default([], true)) + kud_own_%[1]s.more }}"
		}
		v.Value, v.Inherited = template(fmt.Sprintf(expression, name)), map[string]any{"hosts": own, "more": addition}
	}
	p.set(v)
}
