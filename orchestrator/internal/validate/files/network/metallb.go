package network

import (
	"fmt"
	"maps"
	"net/netip"
	"slices"
	"strings"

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
	for _, pool := range slices.Sorted(maps.Keys(pools.Entries())) {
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
