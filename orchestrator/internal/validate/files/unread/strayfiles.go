package unread

import (
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/validate/files/rule"
)

// groupsOfKubespray may have a file even where the inventory lacks them: kubespray's samples do, and some it makes as it runs.
var groupsOfKubespray = strings.Fields(`k8s_cluster k8s-cluster kube_control_plane kube-master kube_node kube-node etcd calico_rr
	calico-rr no_floating no-floating bastion ungrouped`)

// lostVariables returns those of kubespray's variables that a file or a folder of no group sets in vain.
func lostVariables(c *rule.Cluster, folder, file, group string) (lost []string) {
	if slices.Contains(groupsOfKubespray, group) {
		return nil
	}
	for _, name := range c.Outline.Ungrouped[filepath.Join(folder, file)] {
		// The file may be given with -e.
		if _, given := c.Extra[name]; !given && c.Facts.Reads(name) && strings.Contains(name, "_") &&
			!strings.HasPrefix(name, rule.AnsiblePrefix) {
			lost = append(lost, name)
		}
	}
	return lost
}

// otherNames maps what else a host is known by, its address and its short name, to its name in the inventory.
func otherNames(c *rule.Cluster) map[string]string {
	names := map[string]string{}
	for _, h := range c.Hosts {
		short, _, _ := strings.Cut(h.Name, ".")
		names[short], names[h.Address] = h.Name, h.Name
	}
	return names
}
