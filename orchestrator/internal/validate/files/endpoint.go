package files

import (
	"fmt"
	"regexp"
	"strings"
)

var hostName = regexp.MustCompile(`^[\w.-]+$`)

func isAddressOrName(v value) bool {
	_, isAddress := v.address()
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
	if name := h.own(domain); name.filled() && !isAddressOrName(name) {
		h.report(broken, domain, domain+" is neither an IP address nor a name", bareHint)
	}
	for i, name := range h.own(sans).items() {
		if name.filled() && controlPlanes(h) && !isAddressOrName(name) && !strings.HasPrefix(name.String(), "*.") {
			h.report(fatal, sans, fmt.Sprintf("item %d of %s is neither an IP address nor a name", i+1, sans), bareHint)
		}
	}

	lb := h.get(balancer)
	switch address := lb.field("address"); {
	case !lb.known():
	case lb.kind() != aMap:
		h.report(broken, balancer, fmt.Sprintf("%s is %s, and must be a map", balancer, lb.kind()), "Give it the keys address and port, or remove it.")
	case !address.defined && !h.own(domain).defined && !h.get("loadbalancer_apiserver_localhost").on():
		h.report(broken, balancer, balancer+" has no address", "Give it the key address, or set "+domain+" to a name that resolves.")
	case address.known() && !isAddressOrName(address):
		h.report(broken, balancer, "the address in "+balancer+" is neither an IP address nor a name", bareHint)
	default:
		h.reportInRanges(h.ranges(), balancer, address, "the address in "+balancer)
	}
	if port := lb.field("port"); port.known() && !isPort(port) {
		h.report(fatal, balancer, fmt.Sprintf("the port in %s is %s, which is no port", balancer, port), portHint)
	}
}

func checkKubeVIP(h *host) {
	const name = "kube_vip_address"
	if !h.get("kube_vip_enabled").on() {
		return
	}
	if h.get("kube_vip_arp_enabled").on() {
		requireStrictARP(h, "kube_vip_arp_enabled")
	}
	// Only a release that reads both refuses the pair.
	if h.get("kube_vip_bgp_enabled").on() && h.get("kube_vip_bgp_sourceip").filled() && h.get("kube_vip_bgp_sourceif").filled() && h.facts.Reads("kube_vip_bgp_sourceif") {
		h.report(asserted, "kube_vip_bgp_sourceif", "kube_vip_bgp_sourceip and kube_vip_bgp_sourceif are both set", "Keep one of them.")
	}
	vip := h.get(name)
	if vip.off() && h.get("kube_vip_controlplane_enabled").on() {
		h.report(broken, "kube_vip_controlplane_enabled", "kube-vip serves the control plane, but "+name+" is empty", "Set it to a free address on the nodes' network.")
	}
	if !h.first || !vip.filled() {
		return
	}
	if !isAddressOrName(vip) {
		h.report(broken, name, fmt.Sprintf("%s is %s, which is neither an IP address nor a name", name, vip), "Write it with no port or prefix length.")
	}
	h.reportInRanges(h.ranges(), name, vip, name)
	for _, other := range h.hosts {
		if other.own("ip").is(vip.String()) || (!other.own("ip").defined && other.Address == vip.String()) {
			h.report(broken, name, fmt.Sprintf("%s is %s, the address of %s", name, vip, other.Name), "Choose an address that no host has.")
			return
		}
	}
}

func requireStrictARP(h *host, user string) {
	if h.get("kube_proxy_mode").is("ipvs") && h.get("kube_proxy_strict_arp").off() {
		h.report(asserted, h.blame("kube_proxy_strict_arp", user), user+" needs kube_proxy_strict_arp while kube_proxy_mode is ipvs",
			"Set kube_proxy_strict_arp to true.")
	}
}
