package network

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

// CheckMetalLB judges MetalLB's pools.
func CheckMetalLB(h *rule.Host) {
	if !h.Get("metallb_enabled").On() {
		return
	}
	requireStrictARP(h, "metallb_enabled")
	if h.Own("matallb_auto_assign").Defined {
		h.Report(rule.Asserted, "matallb_auto_assign", "kubespray refuses the old variable matallb_auto_assign",
			"Use auto_assign in the pools of metallb_config.")
	}
	const name = "metallb_config"
	pools := h.Get(name).Field("address_pools")
	checkAnnouncements(h)
	for _, pool := range slices.Sorted(maps.Keys(pools.Entries())) {
		if hostvars.Of(pool).Known() && !rule.DNSName.MatchString(pool) {
			h.Report(rule.Unworkable, name, fmt.Sprintf("%s has the pool %s, a name that Kubernetes refuses", name, pool),
				rule.DNSNameHint)
		}
		for _, item := range pools.Field(pool).Field("ip_range").Items() {
			text, known := item.Text()
			first, last, ok := parseSpan(text)
			if known && !ok {
				h.Report(rule.Broken, name, fmt.Sprintf("MetalLB's pool %s holds %s, which is no range", pool, item),
					"Write a network, or FIRST-LAST.")
			}
			for _, r := range clusterRanges(h) {
				if ok && (r.Contains(first) || (first.Compare(r.Addr()) <= 0 && r.Addr().Compare(last) <= 0)) {
					h.Report(r.grade, name, fmt.Sprintf("MetalLB's pool %s, %s, overlaps %s, %s", pool, item, r.variable, r.Prefix),
						"Give the pool addresses of the nodes' network.")
				}
			}
		}
	}
}

// checkAnnouncements only warns: the pools and their advertisements may be among the user's own manifests.
func checkAnnouncements(h *rule.Host) {
	const name = "metallb_config"
	settings := h.Get(name)
	pools := settings.Field("address_pools")
	switch {
	case settings.Opaque || pools.Opaque:
		return
	case pools.Off():
		h.Report(rule.Doubtful, h.Blame(name, "metallb_enabled"), name+" has no address_pools, so MetalLB gives no service an address",
			"Add a pool there and list it under layer2 or layer3, unless you apply an IPAddressPool yourself.")
		return
	case settings.Field("layer2").Off() && settings.Field("layer3").Off():
		h.Report(rule.Doubtful, name, name+" has neither layer2 nor layer3, so MetalLB announces no address",
			"List the pools under layer2, or give the BGP peers in layer3.")
	}
	announced := settings.Field("layer2").Items()
	peers := settings.Field("layer3").Field("metallb_peers")
	for _, peer := range slices.Sorted(maps.Keys(peers.Entries())) {
		announced = append(announced, peers.Field(peer).Field("address_pool").Items()...)
	}
	names := slices.Sorted(maps.Keys(pools.Entries()))
	for _, pool := range announced {
		if pool.IsNot(names...) && len(names) > 0 {
			h.Report(rule.Doubtful, name, fmt.Sprintf("%s announces the pool %s, which is not among its address_pools", name, pool),
				rule.ChooseFrom(pool.String(), names))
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
