package state

import (
	"maps"
	"slices"
	"strings"

	"kud/inventory"
)

// Member is a host that kud has had in the cluster. It is kept so that the host can be removed once it has left the inventory.
type Member struct {
	Name    string           `json:"name"`
	Address string           `json:"address"`
	Roles   []inventory.Role `json:"roles"`
	// Machine is its machine id, which tells it from another that has got its address.
	Machine string `json:"machine,omitempty"`
	// Vars holds its ip, and those of its connection variables that are no secrets.
	Vars map[string]string `json:"vars,omitempty"`
}

// Serves reports whether the host is of the control plane or of etcd.
func (m Member) Serves() bool {
	return slices.Contains(m.Roles, inventory.ControlPlane) || slices.Contains(m.Roles, inventory.Etcd)
}

// Upgrade is one that has begun and not ended.
type Upgrade struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Cordoned holds the nodes that were so before, and are to stay so.
	Cordoned []string `json:"cordoned,omitempty"`
	// Done holds the hosts that runs with --limit have finished.
	Done []string `json:"done,omitempty"`
	// Paused is set between such runs, when no host is half done.
	Paused bool `json:"paused,omitempty"`
}

// Applied is what kubespray was last given, in a form that tells what differs and shows no value.
type Applied struct {
	Hosts []string `json:"hosts"`
	// Servers are the hosts of the control plane and of etcd.
	Servers []string `json:"servers"`
	// Variables holds a short hash for each of Hosts, apart by commas, or one for all.
	Variables map[string]string `json:"variables"`
	// Unfinished is set from the start of a run that changes living hosts until one passes.
	Unfinished bool `json:"unfinished,omitempty"`
}

// NewApplied takes each variable's hashes in the order of the hosts.
func NewApplied(hosts, servers []string, hashes map[string][]string) Applied {
	applied := Applied{Hosts: hosts, Servers: servers, Variables: map[string]string{}}
	for name, each := range hashes {
		if len(slices.Compact(slices.Clone(each))) == 1 {
			each = each[:1]
		}
		applied.Variables[name] = strings.Join(each, ",")
	}
	return applied
}

func (a Applied) hashes(name string) func(host int) string {
	each := strings.Split(a.Variables[name], ",")
	return func(host int) string { return each[min(host, len(each)-1)] }
}

// Compare returns the variables that differ on a host that both have, those hosts, and the hosts that only now has.
func (a Applied) Compare(now Applied) (variables, changed, added []string) {
	position, differs := map[string]int{}, map[string]bool{}
	for i, host := range a.Hosts {
		position[host] = i
	}
	names := slices.Concat(slices.Collect(maps.Keys(a.Variables)), slices.Collect(maps.Keys(now.Variables)))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		before, after := a.hashes(name), now.hashes(name)
		for i, host := range now.Hosts {
			if old, had := position[host]; had && before(old) != after(i) {
				variables, differs[host] = append(variables, name), true
			}
		}
		variables = slices.Compact(variables)
	}
	for _, host := range now.Hosts {
		if _, had := position[host]; !had {
			added = append(added, host)
		} else if differs[host] {
			changed = append(changed, host)
		}
	}
	return variables, changed, added
}

// Without forgets a host, so that it joins anew if it comes back.
func (a Applied) Without(host string) Applied {
	i := slices.Index(a.Hosts, host)
	if i < 0 {
		return a
	}
	a.Hosts, a.Variables = slices.Delete(slices.Clone(a.Hosts), i, i+1), maps.Clone(a.Variables)
	for name, hashes := range a.Variables {
		if each := strings.Split(hashes, ","); len(each) > 1 {
			a.Variables[name] = strings.Join(slices.Delete(each, i, i+1), ",")
		}
	}
	return a
}
