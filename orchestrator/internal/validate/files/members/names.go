// Package members judges the names of an inventory's hosts and groups.
package members

import (
	"fmt"

	"kud/inventory"
	"kud/orchestrator/internal/validate/files/rule"
)

// CheckHostName finds a name that no node can have.
func CheckHostName(h *rule.Host) {
	if !rule.DNSName.MatchString(h.Name) {
		h.Report(rule.Ignorable, "", fmt.Sprintf("the host name %q is no lower-case DNS name", h.Name),
			rule.DNSNameHint+" The address goes in ansible_host.")
	}
	if !rule.Nodes(h) {
		return
	}
	const override = "kube_override_hostname"
	switch name := h.Own(override); {
	case name.Filled() && (!rule.DNSName.MatchString(name.String()) || len(name.String()) > rule.LongestLabel):
		h.Report(rule.Fatal, override, fmt.Sprintf("%s is %s, which is no name of a node", override, name),
			rule.DNSNameHint+" The limit is 63 characters.")
	case !name.Defined && len(h.Name) > rule.LongestLabel:
		h.Report(rule.Broken, "", fmt.Sprintf("the host name %s is too long for a node", h.Name),
			"Shorten it to 63 characters, or set "+override+".")
	}
}

// CheckDuplicateNames finds one name for two nodes or etcd members.
func CheckDuplicateNames(c *rule.Cluster) {
	unique := func(hosts []*rule.Host, variable string, fallback func(*rule.Host) string) {
		holders := map[string]*rule.Host{}
		for _, h := range hosts {
			name, ok := h.Own(variable).Text()
			if !h.Own(variable).Defined {
				name, ok = fallback(h), true
			}
			if first := holders[name]; ok && name != "" && first != nil {
				h.Report(rule.Fatal, variable, fmt.Sprintf("%s and %s both go by %s, through %s", first.Name, h.Name, name, variable),
					"Give each host its own, or remove the variable.")
			} else {
				holders[name] = h
			}
		}
	}
	unique(c.Nodes, "kube_override_hostname", func(h *rule.Host) string { return h.Name })
	// kubespray numbers the members that have no name, in the group's order.
	etcd := c.Within(func(h *rule.Host) bool { return h.Is(inventory.Etcd) && h.Get("etcd_deployment_type").IsNot("kubeadm") })
	numbered := map[string]string{}
	for i, name := range c.Inventory.Groups["etcd"] {
		numbered[name] = fmt.Sprint("etcd", i+1)
	}
	unique(etcd, "etcd_member_name", func(h *rule.Host) string { return numbered[h.Name] })
}
