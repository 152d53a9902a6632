package files

import (
	"fmt"
	"math"
	"regexp"

	"kud/orchestrator/internal/driver/ansible/hostvars"
)

var calicoPoolName = regexp.MustCompile(`^[a-zA-Z0-9_\\.-]{2,63}$`)

func checkCalico(h *host) {
	if !h.plugin().Is("calico") {
		return
	}
	for _, old := range [][2]string{
		{"ipip", "calico_ipip_mode"}, {"ipip_mode", "calico_ipip_mode"},
		{"calcio_ipam_autoallocateblocks", "calico_ipam_autoallocateblocks"},
	} {
		if h.own(old[0]).Defined {
			h.report(ignorable, old[0], "kubespray refuses the old variable "+old[0], "Use "+old[1]+".")
		}
	}
	h.requireOneOf(ignorable, "calico_network_backend", "bird", "vxlan", "none")
	h.requireOneOf(broken, "calico_datastore", "kdd", "etcd")
	checkCalicoEncapsulation(h)
	for _, feature := range []string{"typha_enabled", "calico_apiserver_enabled"} {
		if h.get(feature).On() && h.get("calico_datastore").IsNot("kdd") {
			h.report(ignorable, feature, feature+" needs calico_datastore to be kdd", "Change either of them.")
		}
	}
	if name := h.get("calico_pool_name"); name.Known() && !calicoPoolName.MatchString(name.String()) {
		h.report(ignorable, "calico_pool_name", fmt.Sprintf("calico_pool_name cannot be %s", name),
			"Use 2 to 63 letters, digits, hyphens, underscores and dots.")
	}
	peers := h.own("peer_with_calico_rr")
	if id := h.get("cluster_id"); !id.Opaque && (peers.On() || (!peers.Defined && len(h.Inventory.Groups["calico_rr"]) > 0)) {
		if address, _ := id.Address(); !address.Is4() {
			h.report(ignorable, "cluster_id", "Calico's route reflectors need a cluster_id in the form of an IPv4 address",
				"Set one, such as 1.0.0.1, on the nodes and the reflectors.")
		}
	}
	for _, f := range families {
		checkCalicoPool(h, f)
	}
}

func checkCalicoEncapsulation(h *host) {
	const ipip, vxlan = "calico_ipip_mode", "calico_vxlan_mode"
	h.requireOneOf(ignorable, ipip, "Always", "CrossSubnet", "Never")
	h.requireOneOf(ignorable, vxlan, "Always", "CrossSubnet", "Never")
	tunnels := func(name string) bool { return h.get(name).Is("Always", "CrossSubnet") }
	switch {
	case tunnels(ipip) && tunnels(vxlan):
		h.report(ignorable, h.blame(ipip, vxlan), ipip+" and "+vxlan+" are both on",
			"Set one of them to Never. "+vxlan+" is Always by default.")
	case h.uses(ipv4) && h.get("calico_network_backend").Is("vxlan") && h.get(vxlan).Is("Never") && tunnels(ipip):
		h.report(broken, ipip, ipip+" is on, but with calico_network_backend vxlan no route to another node is learnt",
			"Set calico_network_backend to bird.")
	}
	if h.uses(ipv6) {
		h.requireOneOf(ignorable, ipip+"_ipv6", "Never")
	}
}

func checkCalicoPool(h *host, f *family) {
	// Calico's blocks hold from 1 to 4,096 addresses.
	const mostBlockBits = 12
	pods, known := h.network(f, f.pods())
	if v := h.get(f.calicoPool()); v.Known() && known {
		if pool, ok := v.Network(); !ok || !pods.Contains(pool.Addr()) || pool.Bits() < pods.Bits() {
			h.report(asserted, f.calicoPool(), fmt.Sprintf("%s is %s, which is not within %s, %s", f.calicoPool(), v, f.pods(), pods),
				"Choose a part of that range, or remove it.")
			return
		}
	}
	name := "calico_pool_blocksize" + f.suffix
	pool, known := h.podRange(f)
	block, sized := h.get(name).Number()
	switch {
	case !known || !sized || pool.IsSingleIP():
	case block < f.bits-mostBlockBits || block > f.bits || block < pool.Bits():
		h.report(fatal, h.blame(name, pool.variable),
			fmt.Sprintf("%s is %d, which Calico refuses for %s, %s", name, block, pool.variable, pool.Prefix),
			fmt.Sprintf("Choose from %d to %d.", max(f.bits-mostBlockBits, pool.Bits()), f.bits))
	case math.Exp2(float64(block-pool.Bits())) < float64(len(h.nodes)):
		h.report(doubtful, h.blame(pool.variable, name),
			fmt.Sprintf("%s, %s, has fewer blocks of %s %d than the %d nodes", pool.variable, pool.Prefix, name, block, len(h.nodes)),
			"Widen the range, or nodes must borrow addresses from each other.")
	}
}

func checkCilium(h *host) {
	if !h.plugin().Is("cilium") && !h.get("cilium_deploy_additionally").On() {
		return
	}
	const encryption = "cilium_encryption_type"
	h.requireOneOf(asserted, "cilium_identity_allocation_mode", "crd", "kvstore")
	if h.get("cilium_encryption_enabled").On() {
		h.requireOneOf(asserted, encryption, "ipsec", "wireguard")
		if h.get(encryption).Is("ipsec") && h.get("cilium_tunnel_mode").Is("vxlan") && !h.get("cilium_ipsec_key").Defined {
			h.report(asserted, "cilium_encryption_enabled", "Cilium encrypts with IPsec, but cilium_ipsec_key is not set",
				"Set it, or set "+encryption+" to wireguard.")
		}
	}
	if h.get("cilium_ipsec_enabled").On() && h.get(encryption).IsNot("ipsec") {
		h.report(asserted, "cilium_ipsec_enabled", "cilium_ipsec_enabled is set, but "+encryption+" is not ipsec",
			"Remove it, and set cilium_encryption_enabled.")
	}
	if v := h.own("cilium_cluster_id"); v.Known() {
		if id, _ := v.Number(); v.Kind() != hostvars.Number || id < 0 || id > 255 {
			h.report(asserted, "cilium_cluster_id", fmt.Sprintf("cilium_cluster_id cannot be %s", v),
				"Write a number from 0 to 255, without quotes.")
		}
	}
	const capacity = "cilium_hubble_event_buffer_capacity"
	if v := h.own(capacity); v.Known() {
		if n, _ := v.Number(); v.Kind() != hostvars.Number || n < 1 || n > 65535 || n&(n+1) != 0 {
			h.report(asserted, capacity, fmt.Sprintf("%s cannot be %s", capacity, v),
				"Write a power of two less one, up to 65535, without quotes.")
		}
	}
	h.requireAtLeast("cilium_version", h.get("cilium_min_version_required").String())
}
