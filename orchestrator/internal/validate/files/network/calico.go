package network

import (
	"fmt"
	"math"
	"regexp"

	"kud/orchestrator/internal/validate/files/rule"
)

var calicoPoolName = regexp.MustCompile(`^[a-zA-Z0-9_\\.-]{2,63}$`)

// CheckCalico judges Calico's settings.
func CheckCalico(h *rule.Host) {
	if !h.Plugin().Is("calico") {
		return
	}
	for _, old := range [][2]string{
		{"ipip", "calico_ipip_mode"}, {"ipip_mode", "calico_ipip_mode"},
		{"calcio_ipam_autoallocateblocks", "calico_ipam_autoallocateblocks"},
	} {
		if h.Own(old[0]).Defined {
			h.Report(rule.Ignorable, old[0], "kubespray refuses the old variable "+old[0], "Use "+old[1]+".")
		}
	}
	h.RequireOneOf(rule.Ignorable, "calico_network_backend", "bird", "vxlan", "none")
	h.RequireOneOf(rule.Broken, "calico_datastore", "kdd", "etcd")
	checkCalicoEncapsulation(h)
	for _, feature := range []string{"typha_enabled", "calico_apiserver_enabled"} {
		if h.Get(feature).On() && h.Get("calico_datastore").IsNot("kdd") {
			h.Report(rule.Ignorable, feature, feature+" needs calico_datastore to be kdd", "Change either of them.")
		}
	}
	if name := h.Get("calico_pool_name"); name.Known() && !calicoPoolName.MatchString(name.String()) {
		h.Report(rule.Ignorable, "calico_pool_name", fmt.Sprintf("calico_pool_name cannot be %s", name),
			"Use 2 to 63 letters, digits, hyphens, underscores and dots.")
	} else if name.Known() && !rule.DNSName.MatchString(name.String()) {
		h.Report(rule.Unworkable, "calico_pool_name", fmt.Sprintf("calico_pool_name is %s, which Calico refuses", name), rule.DNSNameHint)
	}
	peers := h.Own("peer_with_calico_rr")
	if id := h.Get("cluster_id"); !id.Opaque && (peers.On() || (!peers.Defined && len(h.Inventory.Groups["calico_rr"]) > 0)) {
		if address, _ := id.Address(); !address.Is4() {
			h.Report(rule.Ignorable, "cluster_id", "Calico's route reflectors need a cluster_id in the form of an IPv4 address",
				"Set one, such as 1.0.0.1, on the nodes and the reflectors.")
		}
	}
	for _, f := range families {
		checkCalicoPool(h, f)
	}
}

func checkCalicoEncapsulation(h *rule.Host) {
	const ipip, vxlan = "calico_ipip_mode", "calico_vxlan_mode"
	h.RequireOneOf(rule.Ignorable, ipip, "Always", "CrossSubnet", "Never")
	h.RequireOneOf(rule.Ignorable, vxlan, "Always", "CrossSubnet", "Never")
	tunnels := func(name string) bool { return h.Get(name).Is("Always", "CrossSubnet") }
	switch {
	case tunnels(ipip) && tunnels(vxlan):
		h.Report(rule.Ignorable, h.Blame(ipip, vxlan), ipip+" and "+vxlan+" are both on",
			"Set one of them to Never. "+vxlan+" is Always by default.")
	case uses(h, ipv4) && h.Get("calico_network_backend").Is("vxlan") && h.Get(vxlan).Is("Never") && tunnels(ipip):
		h.Report(rule.Broken, ipip, ipip+" is on, but with calico_network_backend vxlan no route to another node is learnt",
			"Set calico_network_backend to bird.")
	}
	if uses(h, ipv6) {
		h.RequireOneOf(rule.Ignorable, ipip+"_ipv6", "Never")
	}
}

func checkCalicoPool(h *rule.Host, f *family) {
	// Calico's blocks hold from 1 to 4,096 addresses.
	const mostBlockBits = 12
	pods, known := rangeOf(h, f, f.pods())
	if v := h.Get(f.calicoPool()); v.Known() && known {
		if pool, ok := v.Network(); !ok || !pods.Contains(pool.Addr()) || pool.Bits() < pods.Bits() {
			h.Report(rule.Asserted, f.calicoPool(), fmt.Sprintf("%s is %s, which is not within %s, %s", f.calicoPool(), v, f.pods(), pods),
				"Choose a part of that range, or remove it.")
			return
		}
	}
	name := "calico_pool_blocksize" + f.suffix
	pool, known := podRange(h, f)
	block, sized := h.Get(name).Number()
	switch {
	case !known || !sized || pool.IsSingleIP():
	case block < f.bits-mostBlockBits || block > f.bits || block < pool.Bits():
		h.Report(rule.Fatal, h.Blame(name, pool.variable),
			fmt.Sprintf("%s is %d, which Calico refuses for %s, %s", name, block, pool.variable, pool.Prefix),
			fmt.Sprintf("Choose from %d to %d.", max(f.bits-mostBlockBits, pool.Bits()), f.bits))
	case math.Exp2(float64(block-pool.Bits())) < float64(len(h.Nodes)):
		h.Report(rule.Doubtful, h.Blame(pool.variable, name),
			fmt.Sprintf("%s, %s, has fewer blocks of %s %d than the %d nodes", pool.variable, pool.Prefix, name, block, len(h.Nodes)),
			"Widen the range, or nodes must borrow addresses from each other.")
	}
}
