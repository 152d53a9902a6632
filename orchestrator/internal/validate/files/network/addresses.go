package network

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/validate/files/rule"
)

// nodeAddress is a variable that kubespray takes as an address of the node.
type nodeAddress struct {
	variable string
	family   *family
}

var nodeAddresses = []nodeAddress{{"ip", ipv4}, {"access_ip", ipv4}, {"ip6", ipv6}, {"access_ip6", ipv6}}

// nearlyAnAddress matches what can only be meant as an IPv4 address, with or without a suffix.
var nearlyAnAddress = regexp.MustCompile(`^\d*([.,]+\d+){2,}[.,]?([/:]\d+)?$`)

// loginSetting returns the first of a connection variable's spellings that is set. The older one wins, as in Ansible.
func loginSetting(h *rule.Host, setting string) (string, rule.Value) {
	name := h.Blame("ansible_ssh_"+setting, "ansible_"+setting)
	return name, h.Own(name)
}

// CheckAddresses judges the host's own addresses and the one that SSH uses.
func CheckAddresses(h *rule.Host) {
	for _, a := range nodeAddresses {
		v := h.Own(a.variable)
		if !v.Known() || (a.variable != "ip" && !uses(h, a.family)) {
			continue
		}
		g := rule.Broken
		if a.variable == "ip" {
			g = rule.Ignorable
		}
		switch address, ok := v.Address(); {
		case !ok:
			h.Report(g, a.variable, fmt.Sprintf("%s of %s is %s, which is no IP address", a.variable, h.Name, v),
				"Write one address, with no name, port or prefix length.")
		case !address.IsGlobalUnicast() && !address.IsLinkLocalUnicast():
			h.Report(rule.Broken, a.variable, fmt.Sprintf("%s of %s is %s, which no other node can reach", a.variable, h.Name, v),
				"Write the host's address on the network that the nodes share.")
		case uses(h, a.family) && !a.family.holds(address):
			h.Report(rule.Broken, a.variable, fmt.Sprintf("%s of %s is %s, which is no %s address", a.variable, h.Name, v, a.family.name),
				"ip and access_ip take IPv4, and ip6 and access_ip6 take IPv6. For IPv6 alone, set ipv4_stack to false and "+
					"ipv6_stack to true.")
		}
	}
	if h.OverSSH() {
		checkLoginAddress(h)
	}
	if name, port := loginSetting(h, "port"); port.Filled() && !rule.IsPort(port) {
		h.Report(rule.Fatal, name, fmt.Sprintf("%s is %s, which is no port", name, port), rule.PortHint)
	}
}

// unfitForAnAlias matches the signs that not even a name in SSH's configuration has.
var unfitForAnAlias = regexp.MustCompile(`[^!-~]|[/,=:;"']`)

func checkLoginAddress(h *rule.Host) {
	name, target := loginSetting(h, "host")
	if !target.Defined {
		name, target = "", hostvars.Of(h.Name)
	}
	text, known := target.Text()
	// A host's name has a check of its own.
	malformed := nearlyAnAddress.MatchString(text) || target.Kind() == hostvars.Number || (name != "" && unfitForAnAlias.MatchString(text))
	switch _, ok := target.Address(); {
	case !known || ok || strings.Contains(text, "@"):
	case text == "":
		h.Report(rule.Doubtful, name, fmt.Sprintf("%s of %s is empty", name, h.Name), "Give it the host's address, or remove it.")
	case malformed:
		h.Report(rule.Broken, name, fmt.Sprintf("the address of %s is %s, which is neither an IP address nor a name", h.Name, target),
			"Correct it. A port goes in ansible_port.")
	}
}

const thisMachine = "the one that runs kud"

// endpointOf says which machine Ansible reaches, or nothing when kud cannot tell.
// Behind different jump hosts, one address can be two machines.
func endpointOf(h *rule.Host) (endpoint, address string, forwarded bool) {
	if h.Own("ansible_connection").Is("local", "ansible.builtin.local") {
		return thisMachine, thisMachine, false
	}
	_, target := loginSetting(h, "host")
	_, port := loginSetting(h, "port")
	route := []rule.Value{target, port, h.Own("ansible_ssh_common_args"), h.Own("ansible_ssh_extra_args"), h.Own("ansible_ssh_args")}
	parts := make([]string, len(route))
	for i, part := range route {
		if parts[i], _ = part.Text(); part.Opaque || !h.OverSSH() {
			return "", "", false
		}
	}
	// Without a port or a jump host, a loopback address leads to this machine too.
	if slices.Contains([]string{"localhost", "127.0.0.1", "::1"}, cmp.Or(parts[0], h.Name)) &&
		slices.Contains([]string{"", "22"}, strings.Join(parts[1:], "")) {
		return thisMachine, thisMachine, false
	}
	parts[0], parts[1] = strings.ToLower(cmp.Or(parts[0], h.Name)), cmp.Or(parts[1], "22")
	return strings.Join(parts, "\n"), parts[0], parts[1] != "22"
}

// CheckDuplicateAddresses finds two hosts that are one machine.
func CheckDuplicateAddresses(c *rule.Cluster) {
	const hint = "Give each host its own address. A machine with several roles is one host in several groups."
	claims, machines := map[netip.Addr]*rule.Host{}, map[string]*rule.Host{}
	reported := map[*rule.Host]bool{}
	for _, h := range c.Hosts {
		for _, a := range nodeAddresses {
			address, ok := h.Own(a.variable).Address()
			if first := claims[address]; ok && first == nil {
				claims[address] = h
			} else if ok && first != h && !reported[h] {
				reported[h] = true
				h.Report(rule.Broken, a.variable, fmt.Sprintf("%s and %s both have the address %s", first.Name, h.Name, address), hint)
			}
		}
	}
	for _, h := range c.Hosts {
		endpoint, target, forwarded := endpointOf(h)
		if endpoint == "" {
			continue
		}
		variable, _ := loginSetting(h, "host")
		address, _ := netip.ParseAddr(target) // a name claims no address
		switch first, owner := machines[endpoint], claims[address]; {
		case reported[h]:
		case first != nil:
			h.Report(rule.Broken, variable, fmt.Sprintf("%s and %s are the same machine, %s", first.Name, h.Name, target), hint)
		case owner != nil && owner != h && !forwarded && !h.Own("ip").Defined:
			h.Report(rule.Broken, variable, fmt.Sprintf("%s and %s both have the address %s", owner.Name, h.Name, target), hint)
		}
		machines[endpoint] = cmp.Or(machines[endpoint], h)
	}
}

// CheckAddressesAgainstRanges takes the ranges from the control plane, since a
// host that only runs etcd may not see them.
func CheckAddressesAgainstRanges(c *rule.Cluster) {
	if len(c.Nodes) == 0 {
		return
	}
	ranges := clusterRanges(c.Nodes[0])
	for _, h := range c.Hosts {
		variables := []string{"ip", "access_ip", "ip6", "access_ip6"}
		if !h.Own("ip").Defined {
			login, _ := loginSetting(h, "host")
			variables = append(variables, login)
		}
		for _, variable := range variables {
			if reportInRanges(h, ranges, variable, h.Own(variable), "the address of "+h.Name) {
				break
			}
		}
		if !rule.Addressed(h.Host) {
			reportInRanges(h, ranges, "", hostvars.Of(h.Name), "a host")
		}
	}
}

// reportInRanges reports an address of the outside world that the cluster would route to itself.
func reportInRanges(h *rule.Host, ranges []clusterRange, variable string, v rule.Value, what string) bool {
	address, _ := v.Address()
	for _, r := range ranges {
		if r.Contains(address) {
			h.Report(r.grade, variable, fmt.Sprintf("%s, %s, lies in %s, %s", what, address, r.variable, r.Prefix),
				fmt.Sprintf("Set %s to a range that your network does not use.", r.variable))
			return true
		}
	}
	return false
}
