package nodes

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
)

var outcomes = map[string]string{
	refused: "refuses the connection", "timeout": "does not answer", "unreachable": "has no route, or is rejected",
	"unresolved": "does not resolve",
}

// nodeAddress returns the address that kubespray will give the node, or "" if kud cannot tell.
func (m member) nodeAddress() string {
	if address := m.setting("ip", m.text("default-address")); known(address) && m.must("ipv4_stack") {
		return address
	}
	return ""
}

func (m member) holds(address string) bool {
	wanted, err := netip.ParseAddr(address)
	return err == nil && slices.Contains(m.values["address"], wanted.String())
}

func (v *verdict) ownAddress(m member) {
	given, login := m.setting("ip", ""), m.expand(m.Address)
	usable := slices.DeleteFunc(slices.Clone(m.values["address"]), func(text string) bool {
		address, err := netip.ParseAddr(text)
		return err != nil || !address.IsGlobalUnicast()
	})
	switch {
	case len(m.values["address"]) == 0 || !known(given):
	case given != "" && !m.holds(given):
		v.add(m, m.asserted(), "address", fmt.Sprintf("ip is %s, but its interfaces have %s", given, finding.List(usable)),
			"Set ip to one of those. A floating or NAT address belongs in ansible_host.")
	case given != "" || !m.must("ipv4_stack"):
	case m.nodeAddress() == "":
		v.add(m, likely, "address", "it has no ip and no default route, so kubespray would take 127.0.0.1", "Set ip on the host.")
	case slices.Contains(usable, login) && login != m.nodeAddress():
		v.add(m, advisory, "address", fmt.Sprintf("kubespray will use %s, the default route's address, and not %s", m.nodeAddress(), login),
			"Set ip on the host to choose.")
	}
	if address := m.text("no-ping"); address != "" {
		v.add(m, m.asserted(), "address", "access_ip "+address+" answers no ping", "Correct it, or set ping_access_ip to false.")
	}
	own, _ := netip.ParseAddr(m.nodeAddress())
	for _, inner := range [][2]string{{"kube_pods_subnet", "10.233.64.0/18"}, {"kube_service_addresses", "10.233.0.0/18"}} {
		// A given ip is compared from the files.
		if prefix, err := netip.ParsePrefix(m.setting(inner[0], inner[1])); err == nil && given == "" && prefix.Contains(own) {
			v.add(m, likely, "address", fmt.Sprintf("its address lies in %s %s", inner[0], prefix),
				"Choose a range that the nodes' network does not use.")
		}
	}
}

// wantedPorts maps each port that the host needs to the program that may hold it already.
func (m member) wantedPorts() map[string]string {
	ports := map[string]string{}
	if m.runsKubelet() {
		ports["10250"], ports["10248"] = "kubelet", "kubelet"
	}
	if m.is(inventory.ControlPlane) {
		ports[m.setting("kube_apiserver_port", "6443")], ports["10257"], ports["10259"] = "kube-apiserver", "kube-controller",
			"kube-scheduler"
	}
	if m.is(inventory.Etcd) {
		owner := "kubespray's etcd"
		if m.Has(etcdUnit) || m.Has(etcdPod) {
			owner = "etcd"
		}
		ports["2379"], ports["2380"] = owner, owner
	}
	return ports
}

func (v *verdict) ports(m member) {
	wanted := m.wantedPorts()
	for _, listener := range m.values["listens"] {
		local, program, _ := strings.Cut(listener, " ")
		at := strings.LastIndex(local, ":")
		port := local[at+1:]
		if owner, needed := wanted[port]; needed && !m.Joined() && program != "" && program != owner {
			how := likely // a server that is bound to another address can share the port
			if slices.Contains([]string{"*", "0.0.0.0", "[::]", m.nodeAddress()}, local[:max(at, 0)]) {
				how = sure
			}
			v.add(m, how, "ports", fmt.Sprintf("port %s is taken by %s", port, program), "Stop that program: the cluster needs the port.")
		}
	}
}

func (v *verdict) peers(m member, peers []peer) {
	for _, p := range peers {
		// A dead host is reported as such, and an address that kubespray will not use proves nothing.
		if p.Facts == nil || (p.setting("access_ip", "") == "" && (p.address != p.nodeAddress() || !p.holds(p.address))) {
			continue
		}
		if outcome := m.reach(p.target); outcome != "" && outcome != open && outcome != refused {
			v.add(m, likely, "reach", fmt.Sprintf("%s at %s %s", p.Name, p.target, outcomes[outcome]),
				"Open that port in the firewalls between the nodes, or correct ip.")
		}
	}
}

func (v *verdict) loadBalancer(m member) {
	target := m.loadBalancer()
	outcome := m.reach(target)
	if outcome == "" || outcome == open || m.may("kube_vip_enabled") {
		return
	}
	// With no balancer in between, it is the API server's own port, which is closed until the cluster is there.
	for _, host := range m.cluster.Hosts {
		if !slices.Contains(host.Roles, inventory.ControlPlane) {
			break
		}
		if server := (member{Host: host, cluster: m.cluster}); server.asPeer(m.setting("kube_apiserver_port", "6443")).target == target {
			return
		}
	}
	how, hint := likely, "kubespray does not set it up. Start it first, or correct loadbalancer_apiserver."
	switch outcome {
	case refused: // as some balancers do while no server behind them is up
		how = advisory
	case "unresolved":
		hint = "kubespray adds no such name to /etc/hosts. Add it to DNS, or set apiserver_loadbalancer_domain_name to the address."
	}
	v.add(m, how, "load-balancer", fmt.Sprintf("the API's load balancer %s %s", target, outcomes[outcome]), hint)
}

func (v *verdict) downloads(m member) {
	mayAnswer := func(target string) bool { return m.reach(target) == open || m.reach(target) == "" }
	proxies := m.proxies()
	if proxied := m.setting("https_proxy", m.setting("http_proxy", "")) != ""; proxied &&
		(len(proxies) == 0 || slices.ContainsFunc(proxies, mayAnswer)) {
		return
	}
	for _, source := range m.sources() {
		if len(source) == 0 || slices.ContainsFunc(source, mayAnswer) {
			continue
		}
		if m.cluster.NewSources && m.serves() {
			unreached := slices.Concat(proxies, source)[0]
			v.add(m, sure, "mirror-change", fmt.Sprintf("with this change of the mirror it would download through %s, which %s", unreached,
				outcomes[m.reach(unreached)]),
				"Keep the mirror as it was, or first give the host a route or a proxy.")
		} else if len(proxies) > 0 {
			v.add(m, likely, "mirror", fmt.Sprintf("the proxy %s %s", proxies[0], outcomes[m.reach(proxies[0])]),
				"Correct the proxy's address.")
		} else {
			v.add(m, likely, "mirror", fmt.Sprintf("%s, which it downloads from, %s", source[0], outcomes[m.reach(source[0])]),
				"Give it a route, a proxy or a mirror.")
		}
	}
}
