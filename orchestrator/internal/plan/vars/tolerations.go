package vars

import (
	"fmt"
	"strings"

	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
)

// AvoidDeadlocks admits to tainted nodes what kubespray waits for. It follows the rules, from which its templates would
// hide the user's values.
func AvoidDeadlocks(in *input.Input, set *Set, found *finding.Findings) {
	if !in.Config.Cloud.External || in.Goal != input.Apply {
		return
	}
	toleration := cloud.Toleration(cloud.Taint)
	if set.mayBeOn("metallb_enabled") {
		set.tolerate("metallb_config", "kubespray waits for MetalLB's controller",
			map[string]any{"controller": map[string]any{"tolerations": []any{toleration}}})
	}
	approver := "kubelet_csr_approver_enabled"
	if set.Effective(approver) == nil {
		approver = "kubelet_rotate_server_certificates"
	}
	if set.mayBeOn(approver) {
		// A list replaces the chart's own, which admits it to the control plane.
		set.tolerate("kubelet_csr_approver_values", "kubespray waits for kubelet-csr-approver",
			map[string]any{"tolerations": []any{toleration, cloud.Toleration("node-role.kubernetes.io/control-plane")}})
	}
	const release = "custom_cni_chart_release_name"
	plugin, _ := hostvars.Literal(set.Effective("kube_network_plugin"))
	if name := set.Effective(release); plugin == "custom_cni" && name != nil && name != "" &&
		!strings.Contains(fmt.Sprint(set.Effective("custom_cni_chart_values")), cloud.Taint) {
		found.Add(finding.Error, "cloud-taint",
			"kubespray waits for every pod of the custom_cni chart, while the nodes keep ordinary pods out until the cloud controller runs",
			"Let its pods tolerate "+cloud.Taint+" in custom_cni_chart_values. If they tolerate every taint, give --skip-check "+
				"cloud-taint.")
		found.About(release)
	}
}

// tolerate adds to the user's own list or map, which may be a template or hold a secret.
func (set *Set) tolerate(name, why string, addition any) {
	v := Variable{Name: name, Value: addition, Source: fromKud, Why: why + ", and the nodes are tainted until the cloud controller runs"}
	if own := set.OwnByHost(name); len(own) > 0 {
		expression := "{{ kud_own_%[1]s.hosts[inventory_hostname] | default({}, true) | combine(kud_own_%[1]s.more, " +
			"recursive=true, list_merge='append_rp') }}"
		if _, isList := addition.([]any); isList {
			expression = "{{ (kud_own_%[1]s.hosts[inventory_hostname] | default([], true)) + kud_own_%[1]s.more }}"
		}
		v.Value, v.Inherited = hostvars.Template(fmt.Sprintf(expression, name)), map[string]any{"hosts": own, "more": addition}
	}
	set.Put(v)
}
