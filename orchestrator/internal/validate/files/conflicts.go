package files

import (
	"slices"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

// checkConflicts runs on every host, as kubespray's validation does.
func checkConflicts(h *rule.Host) {
	runtime := h.Get("container_manager")
	customCNI, chart := rule.Nodes(h) && h.Plugin().Is("custom_cni"), h.Get("custom_cni_chart_release_name")
	for _, c := range []struct {
		found                   bool
		grade                   rule.Grade
		variable, message, hint string
	}{
		{
			h.Get("etcd_deployment_type").Is("docker") && runtime.IsNot("docker"), rule.Asserted, "etcd_deployment_type",
			"etcd_deployment_type is docker, but container_manager is not", "Set etcd_deployment_type to host.",
		},
		{
			h.Get("kata_containers_enabled").On() && runtime.Is("docker"), rule.Asserted, "kata_containers_enabled",
			"kata_containers_enabled is set, but container_manager is docker", "Use containerd, or turn it off.",
		},
		{
			h.Get("gvisor_enabled").On() && runtime.IsNot("containerd"), rule.Asserted, "gvisor_enabled",
			"gvisor_enabled is set, but container_manager is not containerd", "Use containerd, or turn it off.",
		},
		{
			downloadsHereOnly(h), rule.Asserted, "download_localhost",
			"download_localhost is set without download_run_once", "Set both, or neither.",
		},
		{
			h.Get("kube_external_ca_mode").On() && h.Get("auto_renew_certificates").On(), rule.Ignorable, "auto_renew_certificates",
			"auto_renew_certificates is set, but with kube_external_ca_mode the nodes have no key to sign with", "Turn one of them off.",
		},
		{
			h.Facts.Reads("dashboard_enabled") && h.Get("dashboard_enabled").On() && lacksRBAC(h), rule.Ignorable, "dashboard_enabled",
			"dashboard_enabled is set, but RBAC is off", "Add RBAC to authorization_modes, or turn the dashboard off.",
		},
		{
			customCNI && h.Get("custom_cni_manifests").Off() && chart.Off(), rule.Asserted, "kube_network_plugin",
			"kube_network_plugin is custom_cni, with nothing to install",
			"Set custom_cni_manifests, or custom_cni_chart_release_name and its chart.",
		},
		{
			customCNI && h.First && chart.Filled() && h.Get("custom_cni_chart_ref").Off(), rule.Asserted, "custom_cni_chart_release_name",
			"custom_cni_chart_release_name is set, but no chart is named", "Set custom_cni_chart_ref.",
		},
		{
			rule.Nodes(h) && exceeds(h, "kubelet_image_gc_low_threshold", "kubelet_image_gc_high_threshold"), rule.Fatal,
			"kubelet_image_gc_low_threshold",
			"kubelet_image_gc_low_threshold is above kubelet_image_gc_high_threshold", "Lower it: the kubelet does not start like this.",
		},
	} {
		if c.found {
			h.Report(c.grade, c.variable, c.message, c.hint)
		}
	}
}

// downloadsHereOnly looks past the planner, which may turn both off: the fault would return on another controller.
func downloadsHereOnly(h *rule.Host) bool {
	once := h.Get("download_run_once")
	if !h.Lenient && h.Own("download_localhost").On() && h.Own("download_run_once").Off() {
		return true
	}
	return h.Get("download_localhost").On() && once.Off()
}

func lacksRBAC(h *rule.Host) bool {
	if h.Own("rbac_enabled").Defined {
		return h.Own("rbac_enabled").Off()
	}
	modes := h.Get("authorization_modes")
	return h.Get("kube_apiserver_use_authorization_config_file").Off() && modes.Kind() == hostvars.List &&
		!slices.ContainsFunc(modes.Items(), func(mode rule.Value) bool { return !mode.IsNot("RBAC") })
}

func exceeds(h *rule.Host, lower, upper string) bool {
	low, lowKnown := h.Get(lower).Number()
	high, highKnown := h.Get(upper).Number()
	return lowKnown && highKnown && low > high
}
