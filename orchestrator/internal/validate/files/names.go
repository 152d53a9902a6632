package files

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
)

var dnsName = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]*[a-z0-9])?(\.[a-z0-9]([-a-z0-9]*[a-z0-9])?)*$`)

const (
	dnsNameHint = "Use lower-case letters, digits, hyphens and dots, and start and end each part with a letter or a digit."
	// longestLabel bounds a node's name too, which becomes its label kubernetes.io/hostname.
	longestLabel = 63
)

func checkHostName(h *host) {
	if !dnsName.MatchString(h.Name) {
		h.report(ignorable, "", fmt.Sprintf("the host name %q is no lower-case DNS name", h.Name),
			dnsNameHint+" The address goes in ansible_host.")
	}
	if !nodes(h) {
		return
	}
	const override = "kube_override_hostname"
	switch name := h.own(override); {
	case name.Filled() && (!dnsName.MatchString(name.String()) || len(name.String()) > longestLabel):
		h.report(fatal, override, fmt.Sprintf("%s is %s, which is no name of a node", override, name),
			dnsNameHint+" The limit is 63 characters.")
	case !name.Defined && len(h.Name) > longestLabel:
		h.report(broken, "", fmt.Sprintf("the host name %s is too long for a node", h.Name),
			"Shorten it to 63 characters, or set "+override+".")
	}
}

func checkDuplicateNames(c *cluster) {
	unique := func(hosts []*host, variable string, fallback func(*host) string) {
		holders := map[string]*host{}
		for _, h := range hosts {
			name, ok := h.own(variable).Text()
			if !h.own(variable).Defined {
				name, ok = fallback(h), true
			}
			if first := holders[name]; ok && name != "" && first != nil {
				h.report(fatal, variable, fmt.Sprintf("%s and %s both go by %s, through %s", first.Name, h.Name, name, variable),
					"Give each host its own, or remove the variable.")
			} else {
				holders[name] = h
			}
		}
	}
	unique(c.nodes, "kube_override_hostname", func(h *host) string { return h.Name })
	// kubespray numbers the members that have no name, in the group's order.
	etcd := c.within(func(h *host) bool { return h.is(inventory.Etcd) && h.get("etcd_deployment_type").IsNot("kubeadm") })
	numbered := map[string]string{}
	for i, name := range c.Inventory.Groups["etcd"] {
		numbered[name] = fmt.Sprint("etcd", i+1)
	}
	unique(etcd, "etcd_member_name", func(h *host) string { return numbered[h.Name] })
}

var roleOfGroup = map[string]inventory.Role{
	"kube_control_plane": inventory.ControlPlane, "kube-master": inventory.ControlPlane,
	"kube_node": inventory.Worker, "kube-node": inventory.Worker, "etcd": inventory.Etcd,
}

// checkGroupNames finds a group that was meant to give its hosts a role.
func checkGroupNames(c *cluster) {
	known := slices.Sorted(maps.Keys(roleOfGroup))
	idle := map[string]bool{}
	for _, other := range c.Outline.Others {
		idle[other.Name] = true
	}
	for _, group := range slices.Sorted(maps.Keys(c.Inventory.Groups)) {
		members, meant := c.Inventory.Groups[group], finding.Nearest(group, known)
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
			c.faults.addWhole(finding.Finding{
				Check: c.check, Severity: severity, Variable: finding.GroupPrefix + group,
				Message: fmt.Sprintf("kubespray does not know the group %s, so it gives no role to %s", group, some(members)),
				Hint:    fmt.Sprintf("Did you mean %s?", meant),
			})
		}
	}
}

func checkEtcdMembers(h *host) {
	const hint = "Use 1, 3 or 5: an even number survives no more failures than one fewer."
	kubeadm := h.get("etcd_deployment_type").Is("kubeadm")
	_, declared := h.Outline.Children["etcd"]
	switch members, planes := h.Inventory.Names(inventory.Etcd), h.Inventory.Names(inventory.ControlPlane); {
	case len(members) > 0 && len(members)%2 == 0:
		h.report(ignorable, finding.GroupPrefix+"etcd",
			fmt.Sprintf("etcd has an even number of members, %d: %s", len(members), some(members)), hint)
	case len(members) == 0 && kubeadm && declared:
		h.report(ignorable, finding.GroupPrefix+"etcd", "the group etcd is empty, which kubespray counts as an even number of members",
			"Put the control plane in it, or remove it.")
	case len(members) == 0 && kubeadm && len(planes)%2 == 0:
		h.report(ignorable, finding.GroupPrefix+"kube_control_plane",
			fmt.Sprintf("etcd runs on the control plane, which has an even number of hosts, %d: %s", len(planes), some(planes)), hint)
	}
}

// checkGroupsAsHosts finds what Ansible takes for a host when a section's header lacks :children.
func checkGroupsAsHosts(c *cluster) {
	for _, listed := range slices.Concat(c.Inventory.Hosts, c.Outline.Others) {
		h := &host{cluster: c, Host: listed}
		if members := c.Inventory.Groups[h.Name]; len(members) > 0 && !slices.Contains(members, h.Name) && !addressed(listed) &&
			!c.hasOtherJob(h.Name) {
			h.report(broken, "", fmt.Sprintf("%s is a group, but is listed as a host", h.Name),
				"List groups in a section such as [NAME:children], or under the key children.")
		}
	}
}
