package files

import (
	"fmt"
	"slices"

	"kud/orchestrator/internal/driver/ansible/hostvars"
)

// checkConflicts runs on every host, as kubespray's validation does.
func checkConflicts(h *host) {
	runtime := h.get("container_manager")
	customCNI, chart := nodes(h) && h.plugin().Is("custom_cni"), h.get("custom_cni_chart_release_name")
	for _, c := range []struct {
		found                   bool
		grade                   grade
		variable, message, hint string
	}{
		{
			h.get("etcd_deployment_type").Is("docker") && runtime.IsNot("docker"), asserted, "etcd_deployment_type",
			"etcd_deployment_type is docker, but container_manager is not", "Set etcd_deployment_type to host.",
		},
		{
			h.get("kata_containers_enabled").On() && runtime.Is("docker"), asserted, "kata_containers_enabled",
			"kata_containers_enabled is set, but container_manager is docker", "Use containerd, or turn it off.",
		},
		{
			h.get("gvisor_enabled").On() && runtime.IsNot("containerd"), asserted, "gvisor_enabled",
			"gvisor_enabled is set, but container_manager is not containerd", "Use containerd, or turn it off.",
		},
		{
			h.downloadsHereOnly(), asserted, "download_localhost",
			"download_localhost is set without download_run_once", "Set both, or neither.",
		},
		{
			h.get("kube_external_ca_mode").On() && h.get("auto_renew_certificates").On(), ignorable, "auto_renew_certificates",
			"auto_renew_certificates is set, but with kube_external_ca_mode the nodes have no key to sign with", "Turn one of them off.",
		},
		{
			h.facts.Reads("dashboard_enabled") && h.get("dashboard_enabled").On() && h.lacksRBAC(), ignorable, "dashboard_enabled",
			"dashboard_enabled is set, but RBAC is off", "Add RBAC to authorization_modes, or turn the dashboard off.",
		},
		{
			customCNI && h.get("custom_cni_manifests").Off() && chart.Off(), asserted, "kube_network_plugin",
			"kube_network_plugin is custom_cni, with nothing to install",
			"Set custom_cni_manifests, or custom_cni_chart_release_name and its chart.",
		},
		{
			customCNI && h.first && chart.Filled() && h.get("custom_cni_chart_ref").Off(), asserted, "custom_cni_chart_release_name",
			"custom_cni_chart_release_name is set, but no chart is named", "Set custom_cni_chart_ref.",
		},
		{
			nodes(h) && h.exceeds("kubelet_image_gc_low_threshold", "kubelet_image_gc_high_threshold"), fatal,
			"kubelet_image_gc_low_threshold",
			"kubelet_image_gc_low_threshold is above kubelet_image_gc_high_threshold", "Lower it: the kubelet does not start like this.",
		},
	} {
		if c.found {
			h.report(c.grade, c.variable, c.message, c.hint)
		}
	}
}

// downloadsHereOnly looks past the planner, which may turn both off: the fault would return on another controller.
func (h *host) downloadsHereOnly() bool {
	once := h.get("download_run_once")
	if !h.Lenient && h.own("download_localhost").On() && h.own("download_run_once").Off() {
		return true
	}
	return h.get("download_localhost").On() && once.Off()
}

func (h *host) lacksRBAC() bool {
	if h.own("rbac_enabled").Defined {
		return h.own("rbac_enabled").Off()
	}
	modes := h.get("authorization_modes")
	return h.get("kube_apiserver_use_authorization_config_file").Off() && modes.Kind() == hostvars.List &&
		!slices.ContainsFunc(modes.Items(), func(mode value) bool { return !mode.IsNot("RBAC") })
}

func (h *host) exceeds(lower, upper string) bool {
	low, lowKnown := h.get(lower).Number()
	high, highKnown := h.get(upper).Number()
	return lowKnown && highKnown && low > high
}

func checkCgroupDrivers(h *host) {
	const kubelet = "kubelet_cgroup_driver"
	driver := h.get(kubelet)
	if h.Imposed[kubelet] == nil {
		h.requireOneOf(fatal, kubelet, "systemd", "cgroupfs")
	}
	var variable, other string
	switch runtime := h.get("container_manager"); {
	case runtime.Is("containerd"):
		if variable = "containerd_use_systemd_cgroup"; h.get(variable).On() {
			other = "systemd"
		} else if h.get(variable).Off() {
			other = "cgroupfs"
		}
	case runtime.Is("docker", "crio"):
		variable = map[string]string{"docker": "docker_cgroup_driver", "crio": "crio_cgroup_manager"}[runtime.String()]
		other, _ = h.get(variable).Text()
	}
	if other != "" && driver.Is("systemd", "cgroupfs") && driver.IsNot(other) {
		h.report(doubtful, h.blame(kubelet, variable),
			fmt.Sprintf("%s is %s, but %s gives the runtime %s", kubelet, driver, variable, other),
			"Remove "+kubelet+": the kubelet then follows the runtime. With two drivers, containers may not start.")
	}
}
