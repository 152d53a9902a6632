package files

import (
	"cmp"
	"fmt"
	"net/netip"
	"regexp"
	"strings"

	"kud/orchestrator/internal/driver/ansible/hostvars"
)

// nodeAddress is a variable that kubespray takes as an address of the node.
type nodeAddress struct {
	variable string
	family   *family
}

var nodeAddresses = []nodeAddress{{"ip", ipv4}, {"access_ip", ipv4}, {"ip6", ipv6}, {"access_ip6", ipv6}}

// nearlyAnAddress matches what can only be meant as an IPv4 address, with or without a suffix.
var nearlyAnAddress = regexp.MustCompile(`^\d*([.,]+\d+){2,}[.,]?([/:]\d+)?$`)

// login returns the first of a connection variable's spellings that is set. The older one wins, as in Ansible.
func (h *host) login(setting string) (string, value) {
	name := h.blame("ansible_ssh_"+setting, "ansible_"+setting)
	return name, h.own(name)
}

func (h *host) overSSH() bool {
	connection := h.own("ansible_connection")
	return !connection.Defined || connection.Is("ssh", "smart", "paramiko", "ansible.builtin.ssh")
}

func checkAddresses(h *host) {
	for _, a := range nodeAddresses {
		v := h.own(a.variable)
		if !v.Known() || (a.variable != "ip" && !h.uses(a.family)) {
			continue
		}
		g := broken
		if a.variable == "ip" {
			g = ignorable
		}
		switch address, ok := v.Address(); {
		case !ok:
			h.report(g, a.variable, fmt.Sprintf("%s of %s is %s, which is no IP address", a.variable, h.Name, v),
				"Write one address, with no name, port or prefix length.")
		case !address.IsGlobalUnicast() && !address.IsLinkLocalUnicast():
			h.report(broken, a.variable, fmt.Sprintf("%s of %s is %s, which no other node can reach", a.variable, h.Name, v),
				"Write the host's address on the network that the nodes share.")
		case h.uses(a.family) && !a.family.holds(address):
			h.report(broken, a.variable, fmt.Sprintf("%s of %s is %s, which is no %s address", a.variable, h.Name, v, a.family.name),
				"ip and access_ip take IPv4, and ip6 and access_ip6 take IPv6. For IPv6 alone, set ipv4_stack to false and "+
					"ipv6_stack to true.")
		}
	}
	if h.overSSH() {
		checkLoginAddress(h)
	}
	if name, port := h.login("port"); port.Filled() && !isPort(port) {
		h.report(fatal, name, fmt.Sprintf("%s is %s, which is no port", name, port), portHint)
	}
}

// unfitForAnAlias matches the signs that not even a name in SSH's configuration has.
var unfitForAnAlias = regexp.MustCompile(`[^!-~]|[/,=:;"']`)

func checkLoginAddress(h *host) {
	name, target := h.login("host")
	if !target.Defined {
		name, target = "", hostvars.Of(h.Name)
	}
	text, known := target.Text()
	// A host's name has a check of its own.
	malformed := nearlyAnAddress.MatchString(text) || target.Kind() == hostvars.Number || (name != "" && unfitForAnAlias.MatchString(text))
	switch _, ok := target.Address(); {
	case !known || ok || strings.Contains(text, "@"):
	case text == "":
		h.report(doubtful, name, fmt.Sprintf("%s of %s is empty", name, h.Name), "Give it the host's address, or remove it.")
	case malformed:
		h.report(broken, name, fmt.Sprintf("the address of %s is %s, which is neither an IP address nor a name", h.Name, target),
			"Correct it. A port goes in ansible_port.")
	}
}

const portHint = "Write a number from 1 to 65535."

func isPort(v value) bool {
	port, ok := v.Number()
	return ok && port >= 1 && port <= 65535
}

// endpoint says which machine SSH reaches, or nothing when kud cannot tell.
// Behind different jump hosts, one address can be two machines.
func (h *host) endpoint() (endpoint, address string, forwarded bool) {
	_, target := h.login("host")
	_, port := h.login("port")
	route := []value{target, port, h.own("ansible_ssh_common_args"), h.own("ansible_ssh_extra_args"), h.own("ansible_ssh_args")}
	parts := make([]string, len(route))
	for i, part := range route {
		if parts[i], _ = part.Text(); part.Opaque || !h.overSSH() {
			return "", "", false
		}
	}
	parts[0], parts[1] = strings.ToLower(cmp.Or(parts[0], h.Name)), cmp.Or(parts[1], "22")
	return strings.Join(parts, "\n"), parts[0], parts[1] != "22"
}

func checkDuplicateAddresses(c *cluster) {
	const hint = "Give each host its own address. A machine with several roles is one host in several groups."
	claims, machines := map[netip.Addr]*host{}, map[string]*host{}
	reported := map[*host]bool{}
	for _, h := range c.hosts {
		for _, a := range nodeAddresses {
			address, ok := h.own(a.variable).Address()
			if first := claims[address]; ok && first == nil {
				claims[address] = h
			} else if ok && first != h && !reported[h] {
				reported[h] = true
				h.report(broken, a.variable, fmt.Sprintf("%s and %s both have the address %s", first.Name, h.Name, address), hint)
			}
		}
	}
	for _, h := range c.hosts {
		endpoint, target, forwarded := h.endpoint()
		if endpoint == "" {
			continue
		}
		variable, _ := h.login("host")
		address, _ := netip.ParseAddr(target) // a name claims no address
		switch first, owner := machines[endpoint], claims[address]; {
		case reported[h]:
		case first != nil:
			h.report(broken, variable, fmt.Sprintf("%s and %s are the same machine, %s", first.Name, h.Name, target), hint)
		case owner != nil && owner != h && !forwarded && !h.own("ip").Defined:
			h.report(broken, variable, fmt.Sprintf("%s and %s both have the address %s", owner.Name, h.Name, target), hint)
		}
		machines[endpoint] = cmp.Or(machines[endpoint], h)
	}
}

// checkAddressesAgainstRanges takes the ranges from the control plane, since a
// host that only runs etcd may not see them.
func checkAddressesAgainstRanges(c *cluster) {
	if len(c.nodes) == 0 {
		return
	}
	ranges := c.nodes[0].ranges()
	for _, h := range c.hosts {
		variables := []string{"ip", "access_ip", "ip6", "access_ip6"}
		if !h.own("ip").Defined {
			login, _ := h.login("host")
			variables = append(variables, login)
		}
		for _, variable := range variables {
			if h.reportInRanges(ranges, variable, h.own(variable), "the address of "+h.Name) {
				break
			}
		}
		if !addressed(h.Host) {
			h.reportInRanges(ranges, "", hostvars.Of(h.Name), "a host")
		}
	}
}

// reportInRanges reports an address of the outside world that the cluster would route to itself.
func (h *host) reportInRanges(ranges []clusterRange, variable string, v value, what string) bool {
	address, _ := v.Address()
	for _, r := range ranges {
		if r.Contains(address) {
			h.report(r.grade, variable, fmt.Sprintf("%s, %s, lies in %s, %s", what, address, r.variable, r.Prefix),
				fmt.Sprintf("Set %s to a range that your network does not use.", r.variable))
			return true
		}
	}
	return false
}
