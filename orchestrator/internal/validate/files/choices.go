package files

import (
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/validate/files/rule"
)

// choice is a variable that takes one of a few words.
type choice struct {
	variable string
	grade    rule.Grade
	options  string
	// anyCase is set where the program that gets the word ignores its case.
	anyCase bool
}

func oneOf(g rule.Grade, variable, options string) choice { return choice{variable, g, options, false} }
func anyCase(g rule.Grade, variable, options string) choice {
	return choice{variable, g, options, true}
}

const (
	dnsPolicies    = "ClusterFirst ClusterFirstWithHostNet Default None"
	securityLevels = "privileged baseline restricted"
	runtimeLevels  = "trace debug info warn warning error fatal panic"
)

var nodeChoices = []choice{
	oneOf(rule.Asserted, "kube_network_plugin", "calico flannel cloud cilium cni kube-ovn kube-router macvlan custom_cni none"),
	oneOf(rule.Asserted, "dns_mode", "coredns coredns_dual manual none"),
	oneOf(rule.Asserted, "kube_proxy_mode", "iptables ipvs nftables"),
	oneOf(rule.Asserted, "cert_management", "script none"),
	oneOf(rule.Asserted, "resolvconf_mode", "docker_dns host_resolvconf none"),
	oneOf(rule.Asserted, "container_manager", "containerd docker crio"),
	oneOf(rule.Broken, "loadbalancer_apiserver_type", "nginx haproxy"),
	oneOf(rule.Broken, "k8s_image_pull_policy", "Always IfNotPresent Never"),
	oneOf(rule.Broken, "kubelet_cpu_manager_policy", "none static"),
	oneOf(rule.Broken, "kubelet_topology_manager_policy", "none best-effort restricted single-numa-node"),
	oneOf(rule.Broken, "kubelet_topology_manager_scope", "container pod"),
	oneOf(rule.Broken, "tls_min_version", "VersionTLS10 VersionTLS11 VersionTLS12 VersionTLS13"),
	oneOf(rule.Unworkable, "kubelet_swap_behavior", "NoSwap LimitedSwap"),
	oneOf(rule.Unworkable, "docker_cgroup_driver", "systemd cgroupfs"),
	oneOf(rule.Unworkable, "crio_cgroup_manager", "systemd cgroupfs"),
	anyCase(rule.Unworkable, "containerd_debug_level", runtimeLevels),
	anyCase(rule.Unworkable, "crio_log_level", runtimeLevels),
	anyCase(rule.Unworkable, "cri_dockerd_log_level", runtimeLevels),
	// Only nodes of the Red Hat family read it.
	oneOf(rule.Doubtful, "preinstall_selinux_state", "enforcing permissive disabled"),
}

// controlPlaneChoices go into the control plane's own components, or into what kubespray installs from there.
var controlPlaneChoices = []choice{
	oneOf(rule.Unworkable, "kube_apiserver_storage_backend", "etcd3"),
	oneOf(rule.Unworkable, "audit_webhook_mode", "batch blocking blocking-strict"),
	oneOf(rule.Unworkable, "kube_encryption_algorithm", "secretbox aescbc aesgcm"),
	oneOf(rule.Unworkable, "kube_asymmetric_encryption_algorithm", "RSA-2048 RSA-3072 RSA-4096 ECDSA-P256 ECDSA-P384"),
	oneOf(rule.Unworkable, "kube_pod_security_default_enforce", securityLevels),
	oneOf(rule.Unworkable, "kube_pod_security_default_audit", securityLevels),
	oneOf(rule.Unworkable, "kube_pod_security_default_warn", securityLevels),
	oneOf(rule.Unworkable, "kube_proxy_scheduler", "rr wrr lc wlc lblc lblcr sh dh sed nq mh fo ovf twos"),

	anyCase(rule.Unworkable, "flannel_backend_type", "vxlan host-gw wireguard udp ipip ipsec alloc extension tencent-vpc"),
	oneOf(rule.Unworkable, "calico_vxlan_mode_ipv6", "Always CrossSubnet Never"),
	anyCase(rule.Unworkable, "calico_bpf_service_mode", "Tunnel DSR"),
	anyCase(rule.Unworkable, "calico_bpf_log_level", "Off Info Debug"),
	anyCase(rule.Unworkable, "calico_felix_log_severity_screen", "Trace Debug Info Warning Error Fatal"),
	anyCase(rule.Unworkable, "calico_felix_floating_ips", "Enabled Disabled"),
	anyCase(rule.Unworkable, "calico_felix_chaininsertmode", "Insert Append"),
	anyCase(rule.Unworkable, "calico_endpoint_to_host_action", "RETURN ACCEPT DROP"),
	// Calico takes its default in place of these.
	anyCase(rule.Doubtful, "calico_iptables_backend", "Auto Legacy NFT"),
	anyCase(rule.Doubtful, "calico_nftable_mode", "Enabled Disabled Auto"),
	oneOf(rule.Unworkable, "kube_ovn_network_type", "geneve vlan"),
	oneOf(rule.Unworkable, "kube_ovn_tunnel_type", "geneve vxlan stt"),
	oneOf(rule.Unworkable, "kube_router_dns_policy", dnsPolicies),
	oneOf(rule.Doubtful, "kube_vip_dns_mode", "first ipv4 ipv6 dual"),
	anyCase(rule.Doubtful, "kube_vip_lb_fwdmethod", "local masquerade tunnel directroute bypass"),

	oneOf(rule.Unworkable, "metallb_log_level", "all debug info warn error none"),
	oneOf(rule.Unworkable, "gateway_api_channel", "standard experimental"),
	oneOf(rule.Unworkable, "cert_manager_dns_policy", dnsPolicies),
	oneOf(rule.Unworkable, "local_path_provisioner_reclaim_policy", "Delete Retain"),
	oneOf(rule.Unworkable, "registry_storage_access_mode", "ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod"),
}

var etcdChoices = []choice{
	anyCase(rule.Unworkable, "etcd_log_level", "debug info warn warning error dpanic panic fatal"),
	oneOf(rule.Doubtful, "etcd_metrics", "basic extensive"),
}

func checkChoices(h *rule.Host) {
	requireChoices(h, nodeChoices)
	if rule.ControlPlanes(h) {
		requireChoices(h, controlPlaneChoices)
	}
}

func checkEtcdChoices(h *rule.Host) {
	h.RequireOneOf(rule.Asserted, "etcd_deployment_type", "host", "docker", "kubeadm")
	if h.Is(inventory.Etcd) {
		requireChoices(h, etcdChoices)
	}
}

func requireChoices(h *rule.Host, choices []choice) {
	for _, c := range choices {
		v, options := h.Get(c.variable), strings.Fields(c.options)
		switch {
		case c.variable == "container_manager" && h.Imposed[c.variable] != nil: // the planner has judged it
		case c.grade != rule.Asserted && v.Off(): // an empty value only turns an optional setting off
		case c.anyCase && slices.ContainsFunc(options, func(option string) bool { return strings.EqualFold(option, v.String()) }):
		case v.IsNot(options...) && h.Reads(c.variable):
			h.RequireOneOf(c.grade, c.variable, options...)
		}
	}
}
