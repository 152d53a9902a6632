package files

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"
)

func checkMetalLB(h *host) {
	if !h.get("metallb_enabled").On() {
		return
	}
	requireStrictARP(h, "metallb_enabled")
	if h.own("matallb_auto_assign").Defined {
		h.report(asserted, "matallb_auto_assign", "kubespray refuses the old variable matallb_auto_assign",
			"Use auto_assign in the pools of metallb_config.")
	}
	const name = "metallb_config"
	pools := h.get(name).Field("address_pools")
	for _, pool := range slices.Sorted(maps.Keys(pools.Entries())) {
		for _, item := range pools.Field(pool).Field("ip_range").Items() {
			text, known := item.Text()
			first, last, ok := parseSpan(text)
			if known && !ok {
				h.report(broken, name, fmt.Sprintf("MetalLB's pool %s holds %s, which is no range", pool, item),
					"Write a network, or FIRST-LAST.")
			}
			for _, r := range h.ranges() {
				if ok && (r.Contains(first) || (first.Compare(r.Addr()) <= 0 && r.Addr().Compare(last) <= 0)) {
					h.report(r.grade, name, fmt.Sprintf("MetalLB's pool %s, %s, overlaps %s, %s", pool, item, r.variable, r.Prefix),
						"Give the pool addresses of the nodes' network.")
				}
			}
		}
	}
}

// parseSpan reads a network, or two addresses with a hyphen between them.
func parseSpan(text string) (first, last netip.Addr, ok bool) {
	if network, err := netip.ParsePrefix(text); err == nil {
		bytes := network.Addr().AsSlice()
		for bit := network.Bits(); bit < len(bytes)*8; bit++ {
			bytes[bit/8] |= 0x80 >> (bit % 8)
		}
		last, _ = netip.AddrFromSlice(bytes)
		return network.Masked().Addr(), last, true
	}
	from, to, _ := strings.Cut(text, "-")
	first, _ = netip.ParseAddr(strings.TrimSpace(from)) // an invalid address has no bits
	last, _ = netip.ParseAddr(strings.TrimSpace(to))
	return first, last, first.IsValid() && first.BitLen() == last.BitLen() && first.Compare(last) <= 0
}

func checkRegistry(h *host) {
	const kind = "registry_service_type"
	if !h.get("registry_enabled").On() {
		return
	}
	h.requireOneOf(asserted, kind, "ClusterIP", "LoadBalancer", "NodePort")
	for _, needs := range [][2]string{
		{"registry_service_cluster_ip", "ClusterIP"}, {"registry_service_loadbalancer_ip", "LoadBalancer"},
		{"registry_service_nodeport", "NodePort"},
	} {
		if h.get(needs[0]).Filled() && h.get(kind).IsNot(needs[1]) {
			h.report(asserted, needs[0], fmt.Sprintf("%s is set, but %s is not %s", needs[0], kind, needs[1]),
				"Change the type, or remove the variable.")
		}
	}
}

func checkProxy(h *host) {
	proxied := false
	for _, name := range []string{"http_proxy", "https_proxy"} {
		v := h.get(name)
		proxied = proxied || !v.Off()
		if v.Filled() && !strings.Contains(v.String(), "://") {
			h.report(doubtful, name, name+" is no URL, which not every program on the nodes accepts", "Start it with http://.")
		}
	}
	if proxied && h.own("no_proxy").Defined {
		h.report(doubtful, "no_proxy", "no_proxy replaces the list of the cluster's own addresses, so their traffic may go to the proxy",
			"Put your entries in additional_no_proxy, and remove no_proxy.")
	}
}
