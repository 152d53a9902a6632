// Package network judges addresses, ranges, DNS, the API's endpoint and the network plugins.
package network

import (
	"fmt"
	"net/netip"

	"kud/orchestrator/internal/validate/files/rule"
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

func stack(h *rule.Host, f *family) rule.Value {
	switch {
	case f == ipv4:
		return h.Get("ipv4_stack")
	case h.Own("ipv6_stack").Defined:
		return h.Get("ipv6_stack")
	default:
		return h.Get("enable_dual_stack_networks")
	}
}

func uses(h *rule.Host, f *family) bool { return stack(h, f).On() }

// rangeOf returns a variable's range, if it is one of the family.
func rangeOf(h *rule.Host, f *family, name string) (netip.Prefix, bool) {
	network, ok := h.Get(name).Network()
	return network, ok && uses(h, f) && f.holds(network.Addr())
}

// clusterRange is a range that the cluster hands out addresses from.
type clusterRange struct {
	netip.Prefix
	variable string
	// grade is that of sharing it with anything else.
	grade rule.Grade
}

func podRange(h *rule.Host, f *family) (clusterRange, bool) {
	r := clusterRange{variable: f.pods(), grade: rule.Broken}
	if h.Plugin().Is("calico") && h.Get(f.calicoPool()).Defined {
		r.variable = f.calicoPool()
	}
	// These may take pods' addresses from the nodes' own network.
	if !h.Plugin().Is("calico", "flannel", "cilium", "kube-ovn", "kube-router") {
		r.grade = rule.Doubtful
	}
	var ok bool
	r.Prefix, ok = rangeOf(h, f, r.variable)
	return r, ok
}

func clusterRanges(h *rule.Host) (ranges []clusterRange) {
	for _, f := range families {
		if services, ok := rangeOf(h, f, f.services()); ok {
			ranges = append(ranges, clusterRange{services, f.services(), rule.Broken})
		}
		if pods, ok := podRange(h, f); ok {
			ranges = append(ranges, pods)
		}
	}
	return ranges
}

// CheckRanges judges the form of the ranges of pods, services and node ports.
func CheckRanges(h *rule.Host) {
	if stack(h, ipv4).Off() && stack(h, ipv6).Off() {
		h.Report(rule.Fatal, "ipv4_stack", "ipv4_stack and ipv6_stack are both off", "Set one of them to true.")
	}
	for _, f := range families {
		for _, name := range []string{f.pods(), f.services()} {
			v := h.Get(name)
			if !uses(h, f) || !v.Known() {
				continue
			}
			switch written, err := netip.ParsePrefix(v.String()); {
			case err != nil || written.IsSingleIP():
				h.Report(rule.Fatal, name, fmt.Sprintf("%s is %s, which is no network range", name, v),
					fmt.Sprintf("Write one network with its prefix length, such as %s.", h.Facts.Defaults[name]))
			case written != written.Masked():
				h.Report(rule.Asserted, name, fmt.Sprintf("%s is %s, which is an address within a network", name, v),
					fmt.Sprintf("Write %s.", written.Masked()))
			case !f.holds(written.Addr()):
				h.Report(rule.Broken, name, fmt.Sprintf("%s is %s, which is no %s range", name, v, f.name),
					"IPv6 ranges go in the variables that end in _ipv6, with ipv6_stack set to true.")
			}
		}
	}
	const ports = "kube_apiserver_node_port_range"
	if v := h.Own(ports); v.Known() && !isPortRange(v.String()) {
		h.Report(rule.Fatal, ports, fmt.Sprintf("%s is %s, which is no range of ports", ports, v),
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

// CheckOverlaps finds addresses that pods and services would share.
func CheckOverlaps(h *rule.Host) {
	for _, f := range families {
		services, ok := rangeOf(h, f, f.services())
		if !ok {
			continue
		}
		report := func(g rule.Grade, name string, pods netip.Prefix) {
			h.Report(g, h.Blame(name, f.services()), fmt.Sprintf("%s, %s, overlaps %s, %s", name, pods, f.services(), services),
				"Give pods and services ranges that share no address.")
		}
		// kubespray notices only a pod range within the service range.
		if pods, ok := rangeOf(h, f, f.pods()); ok && pods.Overlaps(services) && pods.Bits() >= services.Bits() {
			report(rule.Asserted, f.pods(), pods)
		} else if pods, ok := podRange(h, f); ok && pods.Overlaps(services) {
			report(pods.grade, pods.variable, pods.Prefix)
		}
	}
}
