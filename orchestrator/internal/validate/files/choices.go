package files

import (
	"fmt"
	"strings"
)

// choices are the variables that take one of a few words wherever they are set.
var choices = []struct {
	variable string
	grade    grade
	options  string
}{
	{"kube_network_plugin", asserted, "calico flannel cloud cilium cni kube-ovn kube-router macvlan custom_cni none"},
	{"dns_mode", asserted, "coredns coredns_dual manual none"},
	{"kube_proxy_mode", asserted, "iptables ipvs nftables"},
	{"cert_management", asserted, "script none"},
	{"resolvconf_mode", asserted, "docker_dns host_resolvconf none"},
	{"container_manager", asserted, "containerd docker crio"},
	{"loadbalancer_apiserver_type", broken, "nginx haproxy"},
	{"k8s_image_pull_policy", broken, "Always IfNotPresent Never"},
	{"kubelet_cpu_manager_policy", broken, "none static"},
	{"kubelet_topology_manager_policy", broken, "none best-effort restricted single-numa-node"},
	{"kubelet_topology_manager_scope", broken, "container pod"},
	{"tls_min_version", broken, "VersionTLS10 VersionTLS11 VersionTLS12 VersionTLS13"},
}

func checkChoices(h *host) {
	for _, c := range choices {
		v := h.get(c.variable)
		// The planner has judged the runtime that it passes, and an empty value only turns an optional setting off.
		if (c.variable == "container_manager" && h.Imposed[c.variable] != nil) || (c.grade == broken && v.Off()) {
			continue
		}
		h.requireOneOf(c.grade, c.variable, strings.Fields(c.options)...)
	}
	const admission = "kube_apiserver_enable_admission_plugins"
	for _, item := range h.get(admission).Items() {
		if item.Is("PodSecurityPolicy", "SecurityContextDeny", "PersistentVolumeLabel") && controlPlanes(h) {
			h.report(fatal, admission, fmt.Sprintf("%s names %s, which Kubernetes has removed", admission, item),
				"Remove it: the API server does not start with it.")
		}
	}
}

func checkEtcdType(h *host) {
	h.requireOneOf(asserted, "etcd_deployment_type", "host", "docker", "kubeadm")
}

func (h *host) requireOneOf(g grade, variable string, options ...string) {
	if v := h.get(variable); v.IsNot(options...) {
		h.report(g, variable, fmt.Sprintf("%s cannot be %s", variable, v),
			suggest(v.String(), options, "Choose from "+strings.Join(options, ", ")+"."))
	}
}
