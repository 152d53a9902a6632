package rule

import (
	"slices"
	"strings"
)

// part is a piece of kubespray that reads the variables with its prefixes, and only while it is in use.
type part struct {
	prefixes []string
	// needs names the setting that puts it to use, and absent is true only when it surely is not.
	needs  string
	absent func(*Host) bool
}

func chosen(variable, value string, prefixes ...string) part {
	return part{prefixes, variable + " is " + value, func(h *Host) bool { return h.Get(variable).IsNot(value) }}
}

func enabled(flag string, prefixes ...string) part {
	return part{prefixes, flag + " is true", func(h *Host) bool { return h.Get(flag).Off() }}
}

var parts = []part{
	chosen("container_manager", "docker", "docker_", "cri_dockerd_"),
	chosen("container_manager", "containerd", "containerd_", "nerdctl_"),
	chosen("container_manager", "crio", "crio_", "youki_"),
	chosen("kube_network_plugin", "calico", "calico_", "typha_"),
	chosen("kube_network_plugin", "flannel", "flannel_"),
	chosen("kube_network_plugin", "kube-ovn", "kube_ovn_"),
	chosen("kube_network_plugin", "kube-router", "kube_router_"),
	chosen("kube_network_plugin", "macvlan", "macvlan_"),
	chosen("kube_network_plugin", "custom_cni", "custom_cni_"),
	chosen("kube_proxy_mode", "ipvs", "kube_proxy_scheduler"),
	enabled("argocd_enabled", "argocd_"),
	enabled("cert_manager_enabled", "cert_manager_"),
	enabled("enable_nodelocaldns", "nodelocaldns_", "enable_nodelocaldns_"),
	enabled("gateway_api_enabled", "gateway_api_"),
	enabled("ingress_alb_enabled", "alb_ingress_"),
	enabled("ingress_nginx_enabled", "ingress_nginx_"),
	enabled("kata_containers_enabled", "kata_containers_"),
	enabled("kube_encrypt_secret_data", "kube_encryption_"),
	enabled("kube_oidc_auth", "kube_oidc_"),
	enabled("kube_pod_security_use_default", "kube_pod_security_"),
	enabled("kube_vip_enabled", "kube_vip_"),
	enabled("kube_webhook_authorization", "kube_webhook_authorization_"),
	enabled("kube_webhook_token_auth", "kube_webhook_token_auth_"),
	enabled("kubernetes_audit", "audit_log_max"),
	enabled("kubernetes_audit_webhook", "audit_webhook_"),
	enabled("local_path_provisioner_enabled", "local_path_provisioner_"),
	enabled("local_volume_provisioner_enabled", "local_volume_provisioner_"),
	enabled("metallb_enabled", "metallb_"),
	enabled("metrics_server_enabled", "metrics_server_"),
	enabled("node_feature_discovery_enabled", "node_feature_discovery_"),
	enabled("ntp_enabled", "ntp_"),
	enabled("registry_enabled", "registry_"),
	enabled("scheduler_plugins_enabled", "scheduler_plugins_"),
	enabled("vsphere_csi_enabled", "vsphere_csi_"),
	{[]string{"cilium_"}, "kube_network_plugin is cilium", func(h *Host) bool {
		return h.Plugin().IsNot("cilium") && h.Get("cilium_deploy_additionally").Off()
	}},
	{[]string{"kubelet_swap_behavior"}, "kubelet_fail_swap_on is false", func(h *Host) bool { return h.Get("kubelet_fail_swap_on").On() }},
	{[]string{"kubelet_csr_approver_"}, "kubelet_csr_approver_enabled is true", func(h *Host) bool {
		return h.Get("kubelet_csr_approver_enabled").Off() ||
			(!h.Own("kubelet_csr_approver_enabled").Defined && h.Get("kubelet_rotate_server_certificates").Off())
	}},
	{[]string{"loadbalancer_apiserver_type"}, "loadbalancer_apiserver_localhost is true", func(h *Host) bool {
		if local := h.Own("loadbalancer_apiserver_localhost"); local.Defined {
			return local.Off()
		}
		return h.Get("loadbalancer_apiserver").Defined
	}},
	{[]string{"kube_network_node_prefix_ipv6", "calico_pool_blocksize_ipv6", "calico_vxlan_mode_ipv6"}, "ipv6_stack is true",
		func(h *Host) bool { return h.Own("ipv6_stack").Off() && h.Get("enable_dual_stack_networks").Off() }},
}

// readAnyway have a part's prefix, and are read without it.
var readAnyway = []string{"docker_image_repo", "docker_bin_dir", "containerd_package", "cilium_deploy_additionally"}

// Unused reports a variable that nothing reads on the host, and the condition under which kubespray would.
func (h *Host) Unused(name string) (needs string, unused bool) {
	if h.Templated[name] || slices.Contains(readAnyway, name) {
		return "", false
	}
	for _, p := range parts {
		owns := slices.ContainsFunc(p.prefixes, func(prefix string) bool { return strings.HasPrefix(name, prefix) })
		// A part's own switch is always read.
		if owns && !strings.HasPrefix(p.needs, name+" ") && p.absent(h) {
			return p.needs, true
		}
	}
	return "", false
}

// Reads reports whether kubespray may read a variable on the host.
func (h *Host) Reads(name string) bool {
	_, unused := h.Unused(name)
	return !unused && h.Facts.Reads(name)
}
