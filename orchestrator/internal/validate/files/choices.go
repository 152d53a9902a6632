package files

import (
	"fmt"
	"strings"

	"kud/orchestrator/internal/validate/files/rule"
)

// choices are the variables that take one of a few words wherever they are set.
var choices = []struct {
	variable string
	grade    rule.Grade
	options  string
}{
	{"kube_network_plugin", rule.Asserted, "calico flannel cloud cilium cni kube-ovn kube-router macvlan custom_cni none"},
	{"dns_mode", rule.Asserted, "coredns coredns_dual manual none"},
	{"kube_proxy_mode", rule.Asserted, "iptables ipvs nftables"},
	{"cert_management", rule.Asserted, "script none"},
	{"resolvconf_mode", rule.Asserted, "docker_dns host_resolvconf none"},
	{"container_manager", rule.Asserted, "containerd docker crio"},
	{"loadbalancer_apiserver_type", rule.Broken, "nginx haproxy"},
	{"k8s_image_pull_policy", rule.Broken, "Always IfNotPresent Never"},
	{"kubelet_cpu_manager_policy", rule.Broken, "none static"},
	{"kubelet_topology_manager_policy", rule.Broken, "none best-effort restricted single-numa-node"},
	{"kubelet_topology_manager_scope", rule.Broken, "container pod"},
	{"tls_min_version", rule.Broken, "VersionTLS10 VersionTLS11 VersionTLS12 VersionTLS13"},
}

func checkChoices(h *rule.Host) {
	for _, c := range choices {
		v := h.Get(c.variable)
		// The planner has judged the runtime that it passes, and an empty value only turns an optional setting off.
		if (c.variable == "container_manager" && h.Imposed[c.variable] != nil) || (c.grade == rule.Broken && v.Off()) {
			continue
		}
		h.RequireOneOf(c.grade, c.variable, strings.Fields(c.options)...)
	}
	const admission = "kube_apiserver_enable_admission_plugins"
	for _, item := range h.Get(admission).Items() {
		if item.Is("PodSecurityPolicy", "SecurityContextDeny", "PersistentVolumeLabel") && rule.ControlPlanes(h) {
			h.Report(rule.Fatal, admission, fmt.Sprintf("%s names %s, which Kubernetes has removed", admission, item),
				"Remove it: the API server does not start with it.")
		}
	}
}

func checkEtcdType(h *rule.Host) {
	h.RequireOneOf(rule.Asserted, "etcd_deployment_type", "host", "docker", "kubeadm")
}
