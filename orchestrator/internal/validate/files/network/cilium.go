package network

import (
	"fmt"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

const mostClusterID = 255

// CheckCilium judges Cilium's settings.
func CheckCilium(h *rule.Host) {
	// The values of the user's own chart are not kud's to judge, so this only warns.
	if h.Plugin().Is("custom_cni") && strings.HasSuffix(h.Get("custom_cni_chart_ref").String(), "/cilium") {
		checkCNIOwner(h, rule.Doubtful)
	}
	if !h.Plugin().Is("cilium") && !h.Get("cilium_deploy_additionally").On() {
		return
	}
	checkCNIOwner(h, rule.Unworkable)
	if h.First {
		checkCiliumChart(h)
	}
	const encryption = "cilium_encryption_type"
	h.RequireOneOf(rule.Asserted, "cilium_identity_allocation_mode", "crd", "kvstore")
	if h.Get("cilium_encryption_enabled").On() {
		h.RequireOneOf(rule.Asserted, encryption, "ipsec", "wireguard")
		if h.Get(encryption).Is("ipsec") && h.Get("cilium_tunnel_mode").Is("vxlan") && !h.Get("cilium_ipsec_key").Defined {
			h.Report(rule.Asserted, "cilium_encryption_enabled", "Cilium encrypts with IPsec, but cilium_ipsec_key is not set",
				"Set it, or set "+encryption+" to wireguard.")
		}
	}
	if h.Get("cilium_ipsec_enabled").On() && h.Get(encryption).IsNot("ipsec") {
		h.Report(rule.Asserted, "cilium_ipsec_enabled", "cilium_ipsec_enabled is set, but "+encryption+" is not ipsec",
			"Remove it, and set cilium_encryption_enabled.")
	}
	if v := h.Own("cilium_cluster_id"); v.Known() {
		if id, _ := v.Number(); v.Kind() != hostvars.Number || id < 0 || id > mostClusterID {
			h.Report(rule.Asserted, "cilium_cluster_id", fmt.Sprintf("cilium_cluster_id cannot be %s", v),
				"Write a number from 0 to 255, without quotes.")
		}
	}
	const capacity = "cilium_hubble_event_buffer_capacity"
	if v := h.Own(capacity); v.Known() {
		if n, _ := v.Number(); v.Kind() != hostvars.Number || n < 1 || n > 65535 || n&(n+1) != 0 {
			h.Report(rule.Asserted, capacity, fmt.Sprintf("%s cannot be %s", capacity, v),
				"Write a power of two less one, up to 65535, without quotes.")
		}
	}
	h.RequireAtLeast("cilium_version", h.Get("cilium_min_version_required").String())
}
