package files

import (
	"fmt"

	"kud/orchestrator/internal/validate/files/rule"
)

// sharedVariables describe the cluster as a whole, though each host has its own copy.
var sharedVariables = []struct {
	name  string
	grade rule.Grade
}{
	{"kube_network_plugin", rule.Broken}, {"kube_service_addresses", rule.Broken}, {"kube_apiserver_port", rule.Broken},
	{"dns_domain", rule.Broken}, {"enable_nodelocaldns", rule.Doubtful}, {"cluster_name", rule.Doubtful}, {"dns_mode", rule.Doubtful},
	{"kube_pods_subnet", rule.Doubtful}, {"kube_proxy_mode", rule.Doubtful}, {"ipv4_stack", rule.Doubtful}, {"ipv6_stack", rule.Doubtful},
}

func checkSplitVariables(c *rule.Cluster) {
	if len(c.Nodes) == 0 {
		return
	}
	compare := func(g rule.Grade, name string, read func(*rule.Host, string) rule.Value, hint string) {
		first := c.Nodes[0]
		expected := read(first, name)
		for _, h := range c.Nodes[1:] {
			if v := read(h, name); expected.Known() && v.Known() && !sameSetting(v, expected) {
				setter := h
				if !h.Own(name).Defined {
					setter = first
				}
				c.ReportVariable(g, rule.Variable{Name: name, Host: setter},
					fmt.Sprintf("%s is %s on %s, but %s on %s", name, expected, first.Name, v, h.Name), hint)
				return
			}
		}
	}
	for _, shared := range sharedVariables {
		compare(shared.grade, shared.name, (*rule.Host).Get, "All nodes must agree: set it once, in group_vars/k8s_cluster.")
	}
	compare(rule.Doubtful, "kube_version", (*rule.Host).Own, "kud passes one version to all hosts. Set it once, in group_vars/all.")
}

func sameSetting(a, b rule.Value) bool {
	return (a.On() && b.On()) || a.String() == b.String() || a.String() == "v"+b.String() || "v"+a.String() == b.String()
}
