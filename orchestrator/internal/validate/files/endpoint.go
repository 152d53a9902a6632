package files

import (
	"fmt"
	"regexp"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
)

var hostName = regexp.MustCompile(`^[\w.-]+$`)

func isAddressOrName(v value) bool {
	_, isAddress := v.Address()
	return isAddress || (hostName.MatchString(v.String()) && !nearlyAnAddress.MatchString(v.String()))
}

func checkAPIEndpoint(h *host) {
	const (
		balancer = "loadbalancer_apiserver"
		domain   = "apiserver_loadbalancer_domain_name"
		sans     = "supplementary_addresses_in_ssl_keys"
		bareHint = "Write an IP address or a DNS name, with no scheme, port or prefix length."
	)
	requireServiceAddress(h, "kube_apiserver_ip")
	if name := h.own(domain); name.Filled() && !isAddressOrName(name) {
		h.report(broken, domain, domain+" is neither an IP address nor a name", bareHint)
	}
	for i, name := range h.own(sans).Items() {
		if name.Filled() && controlPlanes(h) && !isAddressOrName(name) && !strings.HasPrefix(name.String(), "*.") {
			h.report(fatal, sans, fmt.Sprintf("item %d of %s is neither an IP address nor a name", i+1, sans), bareHint)
		}
	}

	lb := h.get(balancer)
	switch address := lb.Field("address"); {
	case !lb.Known():
	case lb.Kind() != hostvars.Map:
		h.report(broken, balancer, fmt.Sprintf("%s is %s, and must be a map", balancer, lb.Kind()),
			"Give it the keys address and port, or remove it.")
	case !address.Defined && !h.own(domain).Defined && !h.get("loadbalancer_apiserver_localhost").On():
		h.report(broken, balancer, balancer+" has no address", "Give it the key address, or set "+domain+" to a name that resolves.")
	case address.Known() && !isAddressOrName(address):
		h.report(broken, balancer, "the address in "+balancer+" is neither an IP address nor a name", bareHint)
	default:
		h.reportInRanges(h.ranges(), balancer, address, "the address in "+balancer)
	}
	if port := lb.Field("port"); port.Known() && !isPort(port) {
		h.report(fatal, balancer, fmt.Sprintf("the port in %s is %s, which is no port", balancer, port), portHint)
	}
}

func checkKubeVIP(h *host) {
	const name = "kube_vip_address"
	if !h.get("kube_vip_enabled").On() {
		return
	}
	if h.get("kube_vip_arp_enabled").On() {
		requireStrictARP(h, "kube_vip_arp_enabled")
	}
	// Only a release that reads both refuses the pair.
	if h.get("kube_vip_bgp_enabled").On() && h.get("kube_vip_bgp_sourceip").Filled() && h.get("kube_vip_bgp_sourceif").Filled() &&
		h.facts.Reads("kube_vip_bgp_sourceif") {
		h.report(asserted, "kube_vip_bgp_sourceif", "kube_vip_bgp_sourceip and kube_vip_bgp_sourceif are both set", "Keep one of them.")
	}
	vip := h.get(name)
	if vip.Off() && h.get("kube_vip_controlplane_enabled").On() {
		h.report(broken, "kube_vip_controlplane_enabled", "kube-vip serves the control plane, but "+name+" is empty",
			"Set it to a free address on the nodes' network.")
	}
	if !h.first || !vip.Filled() {
		return
	}
	if !isAddressOrName(vip) {
		h.report(broken, name, fmt.Sprintf("%s is %s, which is neither an IP address nor a name", name, vip),
			"Write it with no port or prefix length.")
	}
	h.reportInRanges(h.ranges(), name, vip, name)
	for _, other := range h.hosts {
		if other.own("ip").Is(vip.String()) || (!other.own("ip").Defined && other.Address == vip.String()) {
			h.report(broken, name, fmt.Sprintf("%s is %s, the address of %s", name, vip, other.Name), "Choose an address that no host has.")
			return
		}
	}
}

func requireStrictARP(h *host, user string) {
	if h.get("kube_proxy_mode").Is("ipvs") && h.get("kube_proxy_strict_arp").Off() {
		h.report(asserted, h.blame("kube_proxy_strict_arp", user), user+" needs kube_proxy_strict_arp while kube_proxy_mode is ipvs",
			"Set kube_proxy_strict_arp to true.")
	}
}
