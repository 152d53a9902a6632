package files

import (
	"fmt"
	"net/netip"
)

// family holds the variables of one IP version.
type family struct {
	name, suffix string
	bits         int
}

var (
	ipv4     = &family{name: "IPv4", bits: 32}
	ipv6     = &family{name: "IPv6", suffix: "_ipv6", bits: 128}
	families = []*family{ipv4, ipv6}
)

func (f *family) pods() string       { return "kube_pods_subnet" + f.suffix }
func (f *family) services() string   { return "kube_service_addresses" + f.suffix }
func (f *family) nodePrefix() string { return "kube_network_node_prefix" + f.suffix }
func (f *family) calicoPool() string { return "calico_pool_cidr" + f.suffix }

func (f *family) holds(address netip.Addr) bool { return address.BitLen() == f.bits }

func (h *host) stack(f *family) value {
	switch {
	case f == ipv4:
		return h.get("ipv4_stack")
	case h.own("ipv6_stack").Defined:
		return h.get("ipv6_stack")
	default:
		return h.get("enable_dual_stack_networks")
	}
}

func (h *host) uses(f *family) bool { return h.stack(f).On() }

func (h *host) plugin() value { return h.get("kube_network_plugin") }

// network returns a variable's range, if it is one of the family.
func (h *host) network(f *family, name string) (netip.Prefix, bool) {
	network, ok := h.get(name).Network()
	return network, ok && h.uses(f) && f.holds(network.Addr())
}

// clusterRange is a range that the cluster hands out addresses from.
type clusterRange struct {
	netip.Prefix
	variable string
	// grade is that of sharing it with anything else.
	grade grade
}

func (h *host) podRange(f *family) (clusterRange, bool) {
	r := clusterRange{variable: f.pods(), grade: broken}
	if h.plugin().Is("calico") && h.get(f.calicoPool()).Defined {
		r.variable = f.calicoPool()
	}
	// These may take pods' addresses from the nodes' own network.
	if !h.plugin().Is("calico", "flannel", "cilium", "kube-ovn", "kube-router") {
		r.grade = doubtful
	}
	var ok bool
	r.Prefix, ok = h.network(f, r.variable)
	return r, ok
}

func (h *host) ranges() (ranges []clusterRange) {
	for _, f := range families {
		if services, ok := h.network(f, f.services()); ok {
			ranges = append(ranges, clusterRange{services, f.services(), broken})
		}
		if pods, ok := h.podRange(f); ok {
			ranges = append(ranges, pods)
		}
	}
	return ranges
}

func checkRanges(h *host) {
	if h.stack(ipv4).Off() && h.stack(ipv6).Off() {
		h.report(fatal, "ipv4_stack", "ipv4_stack and ipv6_stack are both off", "Set one of them to true.")
	}
	for _, f := range families {
		for _, name := range []string{f.pods(), f.services()} {
			v := h.get(name)
			if !h.uses(f) || !v.Known() {
				continue
			}
			switch written, err := netip.ParsePrefix(v.String()); {
			case err != nil || written.IsSingleIP():
				h.report(fatal, name, fmt.Sprintf("%s is %s, which is no network range", name, v),
					fmt.Sprintf("Write one network with its prefix length, such as %s.", h.facts.Defaults[name]))
			case written != written.Masked():
				h.report(asserted, name, fmt.Sprintf("%s is %s, which is an address within a network", name, v),
					fmt.Sprintf("Write %s.", written.Masked()))
			case !f.holds(written.Addr()):
				h.report(broken, name, fmt.Sprintf("%s is %s, which is no %s range", name, v, f.name),
					"IPv6 ranges go in the variables that end in _ipv6, with ipv6_stack set to true.")
			}
		}
	}
	const ports = "kube_apiserver_node_port_range"
	if v := h.own(ports); v.Known() && !isPortRange(v.String()) {
		h.report(fatal, ports, fmt.Sprintf("%s is %s, which is no range of ports", ports, v),
			"Write the lowest and the highest, such as 30000-32767.")
	}
}

func isPortRange(text string) bool {
	var low, high int
	var sign rune
	if n, _ := fmt.Sscanf(text+"\n", "%d%c%d\n", &low, &sign, &high); n == 1 || (n == 2 && sign == '\n') {
		sign, high = '-', low
	}
	if sign == '+' {
		sign, high = '-', low+high
	}
	return sign == '-' && low >= 0 && low <= high && high <= 65535
}

func checkOverlaps(h *host) {
	for _, f := range families {
		services, ok := h.network(f, f.services())
		if !ok {
			continue
		}
		report := func(g grade, name string, pods netip.Prefix) {
			h.report(g, h.blame(name, f.services()), fmt.Sprintf("%s, %s, overlaps %s, %s", name, pods, f.services(), services),
				"Give pods and services ranges that share no address.")
		}
		// kubespray notices only a pod range within the service range.
		if pods, ok := h.network(f, f.pods()); ok && pods.Overlaps(services) && pods.Bits() >= services.Bits() {
			report(asserted, f.pods(), pods)
		} else if pods, ok := h.podRange(f); ok && pods.Overlaps(services) {
			report(pods.grade, pods.variable, pods.Prefix)
		}
	}
}
