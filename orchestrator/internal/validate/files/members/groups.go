package members

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/files/rule"
)

var roleOfGroup = map[string]inventory.Role{
	"kube_control_plane": inventory.ControlPlane, "kube-master": inventory.ControlPlane,
	"kube_node": inventory.Worker, "kube-node": inventory.Worker, "etcd": inventory.Etcd,
}

// CheckGroupNames finds a group that was meant to give its hosts a role.
func CheckGroupNames(c *rule.Cluster) {
	known := rule.NewSpeller(slices.Sorted(maps.Keys(roleOfGroup)))
	idle := map[string]bool{}
	for _, other := range c.Outline.Others {
		idle[other.Name] = true
	}
	for _, group := range slices.Sorted(maps.Keys(c.Inventory.Groups)) {
		members, meant := c.Inventory.Groups[group], known.Meant(group)
		if meant == "" || meant == strings.ToLower(group) || len(members) == 0 {
			continue
		}
		severity := finding.Warning
		unfilled := len(c.Inventory.Names(roleOfGroup[meant])) == 0
		leftOut := slices.ContainsFunc(members, func(name string) bool { return idle[name] })
		if leftOut && !c.Lenient && (unfilled || !strings.ContainsAny(group, "0123456789")) {
			severity = finding.Error
		}
		if unfilled || leftOut {
			c.Faults.AddWhole(finding.Finding{
				Check: c.Check, Severity: severity, Variable: finding.GroupPrefix + group,
				Message: fmt.Sprintf("kubespray does not know the group %s, so it gives no role to %s", group, rule.Some(members)),
				Hint:    fmt.Sprintf("Did you mean %s?", meant),
			})
		}
	}
}

// CheckEtcdMembers finds an even number of them.
func CheckEtcdMembers(h *rule.Host) {
	const hint = "Use 1, 3 or 5: an even number survives no more failures than one fewer."
	kubeadm := h.Get("etcd_deployment_type").Is("kubeadm")
	_, declared := h.Outline.Children["etcd"]
	switch members, planes := h.Inventory.Names(inventory.Etcd), h.Inventory.Names(inventory.ControlPlane); {
	case len(members) > 0 && len(members)%2 == 0:
		h.Report(rule.Ignorable, finding.GroupPrefix+"etcd",
			fmt.Sprintf("etcd has an even number of members, %d: %s", len(members), rule.Some(members)), hint)
	case len(members) == 0 && kubeadm && declared:
		h.Report(rule.Ignorable, finding.GroupPrefix+"etcd",
			"the group etcd is empty, which kubespray counts as an even number of members",
			"Put the control plane in it, or remove it.")
	case len(members) == 0 && kubeadm && len(planes)%2 == 0:
		h.Report(rule.Ignorable, finding.GroupPrefix+"kube_control_plane",
			fmt.Sprintf("etcd runs on the control plane, which has an even number of hosts, %d: %s", len(planes), rule.Some(planes)), hint)
	}
}

// CheckGroupsAsHosts finds what Ansible takes for a host when a section's header lacks :children.
func CheckGroupsAsHosts(c *rule.Cluster) {
	for _, listed := range slices.Concat(c.Inventory.Hosts, c.Outline.Others) {
		h := &rule.Host{Cluster: c, Host: listed}
		if members := c.Inventory.Groups[h.Name]; len(members) > 0 && !slices.Contains(members, h.Name) && !rule.Addressed(listed) &&
			!hasOtherJob(c, h.Name) {
			h.Report(rule.Broken, "", fmt.Sprintf("%s is a group, but is listed as a host", h.Name),
				"List groups in a section such as [NAME:children], or under the key children.")
		}
	}
}
