// Package inventory models the hosts of a cluster as Ansible reports them.
package inventory

import (
	"encoding/json"
	"fmt"
	"slices"
)

// Role is a job that a host does in the cluster.
type Role string

// The roles of a host.
const (
	ControlPlane Role = "control-plane"
	Etcd         Role = "etcd"
	Worker       Role = "worker"
)

var roleGroups = []struct {
	role   Role
	groups []string
}{
	{ControlPlane, []string{"kube_control_plane", "kube-master"}},
	{Etcd, []string{"etcd"}},
	{Worker, []string{"kube_node", "kube-node"}},
}

// Host is a member of the cluster.
type Host struct {
	Name    string `json:"name"`
	Address string `json:"address"`
	Roles   []Role `json:"roles"`
	// Vars are as written: templates are not rendered, and vault values stay
	// encrypted. They may hold secrets.
	Vars map[string]any `json:"-"`
}

// Inventory is what Ansible found in an inventory and its variable files.
type Inventory struct {
	// Hosts holds every host with a role, the first control-plane host first.
	Hosts []Host
	// Groups maps each group to its hosts, those of child groups included.
	Groups map[string][]string
}

type group struct {
	Hosts    []string                  `json:"hosts"`
	Children []string                  `json:"children"`
	Hostvars map[string]map[string]any `json:"hostvars"`
}

// Parse reads the output of `ansible-inventory --list`.
func Parse(listing []byte) (*Inventory, error) {
	var groups map[string]group
	if err := json.Unmarshal(listing, &groups); err != nil {
		return nil, fmt.Errorf("reading the output of ansible-inventory: %w", err)
	}
	vars := groups["_meta"].Hostvars
	delete(groups, "_meta")

	inv := &Inventory{Groups: map[string][]string{}}
	for name := range groups {
		inv.Groups[name] = members(groups, name)
	}
	position := map[string]int{}
	for _, source := range roleGroups {
		for _, name := range members(groups, source.groups...) {
			if _, known := position[name]; !known {
				position[name] = len(inv.Hosts)
				inv.Hosts = append(inv.Hosts, Host{Name: name, Address: address(name, vars[name]), Vars: vars[name]})
			}
			host := &inv.Hosts[position[name]]
			host.Roles = append(host.Roles, source.role)
		}
	}
	return inv, nil
}

// Names lists the hosts that have any of the roles.
func (inv *Inventory) Names(roles ...Role) []string {
	var names []string
	for _, host := range inv.Hosts {
		if slices.ContainsFunc(host.Roles, func(role Role) bool { return slices.Contains(roles, role) }) {
			names = append(names, host.Name)
		}
	}
	return names
}

// members walks breadth first, as Ansible does: the order decides which
// control-plane host is the first.
func members(groups map[string]group, queue ...string) []string {
	var hosts []string
	seenGroup, seenHost := map[string]bool{}, map[string]bool{}
	queue = slices.Clone(queue)
	for ; len(queue) > 0; queue = queue[1:] {
		if seenGroup[queue[0]] {
			continue
		}
		seenGroup[queue[0]] = true
		current := groups[queue[0]]
		for _, host := range current.Hosts {
			if !seenHost[host] {
				seenHost[host] = true
				hosts = append(hosts, host)
			}
		}
		queue = append(queue, current.Children...)
	}
	return hosts
}

func address(name string, vars map[string]any) string {
	// Ansible's SSH plugin lets the older spelling win.
	for _, key := range []string{"ansible_ssh_host", "ansible_host"} {
		if value, ok := vars[key].(string); ok {
			return value
		}
	}
	return name
}
