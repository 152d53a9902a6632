package network

import (
	"fmt"
	"regexp"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

var hostName = regexp.MustCompile(`^[\w.-]+$`)

func isAddressOrName(v rule.Value) bool {
	_, isAddress := v.Address()
	return isAddress || (hostName.MatchString(v.String()) && !nearlyAnAddress.MatchString(v.String()))
}

// CheckAPIEndpoint judges the names and addresses under which the API server is reached.
func CheckAPIEndpoint(h *rule.Host) {
	const (
		balancer = "loadbalancer_apiserver"
		domain   = "apiserver_loadbalancer_domain_name"
		sans     = "supplementary_addresses_in_ssl_keys"
		bareHint = "Write an IP address or a DNS name, with no scheme, port or prefix length."
	)
	requireServiceAddress(h, "kube_apiserver_ip")
	if name := h.Own(domain); name.Filled() && !isAddressOrName(name) {
		h.Report(rule.Broken, domain, domain+" is neither an IP address nor a name", bareHint)
	}
	if rule.ControlPlanes(h) {
		requireCertificateName(h, domain, h.Own(domain))
		requireCertificateName(h, balancer, h.Own(balancer).Field("address"))
		for _, name := range h.Own(sans).Items() {
			requireCertificateName(h, sans, name)
		}
	}
	for i, name := range h.Own(sans).Items() {
		if name.Filled() && rule.ControlPlanes(h) && !isAddressOrName(name) && !strings.HasPrefix(name.String(), "*.") {
			h.Report(rule.Fatal, sans, fmt.Sprintf("item %d of %s is neither an IP address nor a name", i+1, sans), bareHint)
		}
	}

	lb := h.Get(balancer)
	switch address := lb.Field("address"); {
	case !lb.Known():
	case lb.Kind() != hostvars.Map:
		h.Report(rule.Broken, balancer, fmt.Sprintf("%s is %s, and must be a map", balancer, lb.Kind()),
			"Give it the keys address and port, or remove it.")
	case !address.Defined && !h.Own(domain).Defined && !h.Get("loadbalancer_apiserver_localhost").On():
		h.Report(rule.Broken, balancer, balancer+" has no address", "Give it the key address, or set "+domain+" to a name that resolves.")
	case address.Known() && !isAddressOrName(address):
		h.Report(rule.Broken, balancer, "the address in "+balancer+" is neither an IP address nor a name", bareHint)
	default:
		reportInRanges(h, clusterRanges(h), balancer, address, "the address in "+balancer)
	}
	if port := lb.Field("port"); port.Known() && !rule.IsPort(port) {
		h.Report(rule.Fatal, balancer, fmt.Sprintf("the port in %s is %s, which is no port", balancer, port), rule.PortHint)
	}
}

// requireCertificateName judges what kubeadm puts into the API server's certificate. What is no name at all is reported elsewhere.
func requireCertificateName(h *rule.Host, variable string, v rule.Value) {
	name := strings.TrimPrefix(v.String(), "*.")
	if v.Filled() && hostName.MatchString(name) && !nearlyAnAddress.MatchString(name) && !rule.DNSName.MatchString(name) {
		h.Report(rule.Unworkable, variable, fmt.Sprintf("%s holds %s, and kubeadm takes only lower-case DNS names", variable, v),
			rule.DNSNameHint)
	}
}

// CheckKubeVIP judges kube-vip's settings.
func CheckKubeVIP(h *rule.Host) {
	const name = "kube_vip_address"
	if !h.Get("kube_vip_enabled").On() {
		return
	}
	if h.Get("kube_vip_arp_enabled").On() {
		requireStrictARP(h, "kube_vip_arp_enabled")
	}
	// Only a release that reads both refuses the pair.
	if h.Get("kube_vip_bgp_enabled").On() && h.Get("kube_vip_bgp_sourceip").Filled() && h.Get("kube_vip_bgp_sourceif").Filled() &&
		h.Facts.Reads("kube_vip_bgp_sourceif") {
		h.Report(rule.Asserted, "kube_vip_bgp_sourceif", "kube_vip_bgp_sourceip and kube_vip_bgp_sourceif are both set",
			"Keep one of them.")
	}
	vip := h.Get(name)
	if vip.Off() && h.Get("kube_vip_controlplane_enabled").On() {
		h.Report(rule.Broken, "kube_vip_controlplane_enabled", "kube-vip serves the control plane, but "+name+" is empty",
			"Set it to a free address on the nodes' network.")
	}
	h.ReportCases(rule.If(h.Get("kube_vip_controlplane_enabled").Off() && h.Get("kube_vip_services_enabled").Off(), rule.Doubtful,
		"kube_vip_enabled", "kube-vip is enabled, but serves neither the control plane nor services",
		"Set kube_vip_controlplane_enabled or kube_vip_services_enabled to true."),
		rule.If(h.Get("kube_vip_bgp_enabled").On() && h.Get("kube_vip_bgp_peeraddress").Off() && h.Get("kube_vip_bgppeers").Off(),
			rule.Doubtful, "kube_vip_bgp_enabled", "kube_vip_bgp_enabled is set, but kube-vip has no peer to announce its address to",
			"Set kube_vip_bgp_peeraddress or kube_vip_bgppeers."))
	if !h.First || !vip.Filled() {
		return
	}
	if !isAddressOrName(vip) {
		h.Report(rule.Broken, name, fmt.Sprintf("%s is %s, which is neither an IP address nor a name", name, vip),
			"Write it with no port or prefix length.")
	}
	reportInRanges(h, clusterRanges(h), name, vip, name)
	for _, other := range h.Hosts {
		if other.Own("ip").Is(vip.String()) || (!other.Own("ip").Defined && other.Address == vip.String()) {
			h.Report(rule.Broken, name, fmt.Sprintf("%s is %s, the address of %s", name, vip, other.Name),
				"Choose an address that no host has.")
			return
		}
	}
}

func requireStrictARP(h *rule.Host, user string) {
	if h.Get("kube_proxy_mode").Is("ipvs") && h.Get("kube_proxy_strict_arp").Off() {
		h.Report(rule.Asserted, h.Blame("kube_proxy_strict_arp", user), user+" needs kube_proxy_strict_arp while kube_proxy_mode is ipvs",
			"Set kube_proxy_strict_arp to true.")
	}
}
