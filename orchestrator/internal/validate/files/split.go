package files

import "fmt"

// sharedVariables describe the cluster as a whole, though each host has its own copy.
var sharedVariables = []struct {
	name  string
	grade grade
}{
	{"kube_network_plugin", broken}, {"kube_service_addresses", broken}, {"kube_apiserver_port", broken},
	{"dns_domain", broken}, {"enable_nodelocaldns", doubtful}, {"cluster_name", doubtful}, {"dns_mode", doubtful},
	{"kube_pods_subnet", doubtful}, {"kube_proxy_mode", doubtful}, {"ipv4_stack", doubtful}, {"ipv6_stack", doubtful},
}

func checkSplitVariables(c *cluster) {
	if len(c.nodes) == 0 {
		return
	}
	compare := func(g grade, name string, read func(*host, string) value, hint string) {
		first := c.nodes[0]
		expected := read(first, name)
		for _, h := range c.nodes[1:] {
			if v := read(h, name); expected.Known() && v.Known() && !sameSetting(v, expected) {
				setter := h
				if !h.own(name).Defined {
					setter = first
				}
				c.reportVariable(g, variable{name, setter},
					fmt.Sprintf("%s is %s on %s, but %s on %s", name, expected, first.Name, v, h.Name), hint)
				return
			}
		}
	}
	for _, shared := range sharedVariables {
		compare(shared.grade, shared.name, (*host).get, "All nodes must agree: set it once, in group_vars/k8s_cluster.")
	}
	compare(doubtful, "kube_version", (*host).own, "kud passes one version to all hosts. Set it once, in group_vars/all.")
}

func sameSetting(a, b value) bool {
	return (a.On() && b.On()) || a.String() == b.String() || a.String() == "v"+b.String() || "v"+a.String() == b.String()
}
