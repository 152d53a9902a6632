package change

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// RemovedHost is a host that the cluster has and the inventory has not.
type RemovedHost struct {
	state.Member
	// Removed is set when this run removes it.
	Removed bool `json:"removed"`
	// Rebuilt marks a host that stays in the inventory, but has lost its part of etcd, and joins again.
	Rebuilt bool `json:"rebuilt,omitempty"`

	// Drains is set when kud drains it, and waits for that.
	Drains bool `json:"-"`
	// Node is nil when the API server lists none for it, and Etcd when etcd does not.
	Node *input.Node       `json:"-"`
	Etcd *input.EtcdMember `json:"-"`
}

// MarshalJSON leaves out how kud logs in to it.
func (l RemovedHost) MarshalJSON() ([]byte, error) {
	type plain RemovedHost
	l.Vars, l.Machine = nil, ""
	return json.Marshal(plain(l))
}

// Dead reports whether the cluster has lost touch with it.
func (l RemovedHost) Dead() bool {
	return (l.Node != nil && !l.Node.Ready) || (l.Node == nil && l.Etcd != nil && !l.Etcd.Healthy)
}

// compareMembers goes by the cluster's own lists, and by the record until it has them.
func compareMembers(in *input.Input, set *vars.Set, c *Change, found *finding.Findings) {
	for _, member := range in.GoneMembers() {
		c.Leaving = append(c.Leaving, RemovedHost{Member: member})
	}
	recorded := map[string]state.Member{}
	for _, member := range in.Record.Members {
		recorded[member.Name] = member
	}
	for _, host := range in.Inventory.Hosts {
		_, known := recorded[host.Name]
		joins := len(recorded) > 0 && !known
		if facts := in.Observed.Facts(host.Name); facts != nil {
			runsKubelet := slices.Contains(host.Roles, inventory.ControlPlane) || slices.Contains(host.Roles, inventory.Worker)
			joins = (runsKubelet && !facts.Joined()) || (slices.Contains(c.etcd, host.Name) && !facts.HasEtcd())
		}
		if joins {
			c.Joining = append(c.Joining, host.Name)
		}
	}
	if in.Observed.Complete() {
		matchNodes(in, set, c, found)
		matchEtcd(in, set, c, found)
		if len(in.Observed.Nodes) > 0 && len(in.Observed.Etcd) > 0 {
			c.Leaving = slices.DeleteFunc(c.Leaving, func(l RemovedHost) bool { return l.Node == nil && l.Etcd == nil })
		}
	}
	c.newServers = len(without(c.Joining, c.workers)) > 0
	for _, first := range [][]string{in.Inventory.Names(inventory.ControlPlane), set.EtcdHosts()} {
		if len(first) > 1 && slices.Contains(c.Joining, first[0]) && len(without(first, c.Joining)) > 0 {
			found.Refuse("host-order", first[0]+" is new, and is listed first among the hosts of the control plane or of etcd",
				"kubespray takes the cluster's certificates from the first. Put new hosts last.")
		}
	}
}

// matchNodes leaves alone a worker that kud has never had: an autoscaler may have made it.
func matchNodes(in *input.Input, set *vars.Set, c *Change, found *finding.Findings) {
	byName, byMachine := map[string]inventory.Host{}, map[string]inventory.Host{}
	for _, host := range in.Inventory.Hosts {
		if byName[host.Name] = host; in.Observed.Facts(host.Name) != nil && in.Observed.Facts(host.Name).Joined() &&
			in.Observed.Facts(host.Name).MachineID() != "" {
			byMachine[in.Observed.Facts(host.Name).MachineID()] = host
		}
	}
	for _, listed := range in.Observed.Nodes {
		host, stays := byName[listed.Name]
		if renamed, runsIt := byMachine[listed.Machine]; !stays && runsIt {
			if host, stays = renamed, true; set.Effective("kube_override_hostname") == nil {
				found.Refuse("host-renamed", fmt.Sprintf("%s is the machine that the cluster knows as %s", host.Name, listed.Name),
					"Give it its old name. To rename it, first remove it with --prune.")
			}
		}
		i := slices.IndexFunc(c.Leaving,
			func(l RemovedHost) bool {
				return l.Name == listed.Name || (l.Machine != "" && l.Machine == listed.Machine)
			})
		switch {
		case stays && listed.ControlPlane && !slices.Contains(host.Roles, inventory.ControlPlane):
			refuseRole(found, host.Name, "is of the control plane, and the inventory says otherwise")
		case stays && slices.Contains(host.Roles, inventory.ControlPlane) && !listed.ControlPlane && joinedAsWorker(in, host.Name):
			refuseRole(found, host.Name, "has joined as a worker, and the inventory has it in the control plane")
		case stays:
		case i >= 0:
			c.Leaving[i].Node = &listed
		case listed.ControlPlane && len(listed.Addresses) > 0:
			member := state.Member{Name: listed.Name, Address: listed.Addresses[0], Machine: listed.Machine,
				Roles: []inventory.Role{inventory.ControlPlane}}
			c.Leaving = append(c.Leaving, RemovedHost{Member: member, Node: &listed})
		}
	}
}

func joinedAsWorker(in *input.Input, host string) bool {
	facts := in.Observed.Facts(host)
	return facts != nil && facts.Joined() && !facts.Has(nodes.APIServer)
}

func refuseRole(found *finding.Findings, host, fault string) {
	found.Refuse("host-role", host+" "+fault, "A host keeps these roles. Put them back, or remove it with --prune and add it again.")
}

func (l RemovedHost) hasAddress(address string) bool {
	return address == l.Name || address == l.Address || address == l.Vars["ip"] ||
		(l.Node != nil && slices.Contains(l.Node.Addresses, address))
}

func matchEtcd(in *input.Input, set *vars.Set, c *Change, found *finding.Findings) {
	for _, member := range in.Observed.Etcd {
		owner := slices.IndexFunc(in.Inventory.Hosts, func(host inventory.Host) bool {
			return in.Observed.Facts(host.Name) != nil && in.Observed.Facts(host.Name).IsEtcdPeer(member.Peer)
		})
		gone := slices.IndexFunc(c.Leaving, func(l RemovedHost) bool { return l.hasAddress(member.Address()) })
		var host string
		if owner >= 0 {
			host = in.Inventory.Hosts[owner].Name
		}
		stranger := RemovedHost{Member: state.Member{Name: cmp.Or(host, member.Address()), Address: member.Address(),
			Roles: []inventory.Role{inventory.Etcd}}, Etcd: &member}
		switch {
		case host != "" && in.Observed.Facts(host).HasEtcd():
			if !slices.Contains(set.EtcdHosts(), host) {
				refuseRole(found, host, "is a member of etcd, and the inventory says otherwise")
			}
		case host != "" && member.Unstarted: // a run broke between adding it and starting it
		case gone >= 0:
			c.Leaving[gone].Etcd = &member
		default:
			stranger.Rebuilt = host != ""
			c.Leaving = append(c.Leaving, stranger)
		}
	}
}

// chooseRemovals orders them: the dead first, since each of those makes etcd's quorum safer.
func chooseRemovals(in *input.Input, c *Change, found *finding.Findings) {
	for i := range c.Leaving {
		removed := &c.Leaving[i]
		if removed.Etcd != nil && !slices.Contains(removed.Roles, inventory.Etcd) {
			removed.Roles = append(slices.Clone(removed.Roles), inventory.Etcd)
		}
		removed.Removed = (in.Config.Prune || removed.Rebuilt) && len(c.Within([]string{removed.Name})) > 0
		if !removed.Removed {
			found.Add(finding.Warning, "host-gone", removed.Name+" is no longer in the inventory",
				"It stays in the cluster. Give --prune to drain and remove it.")
		} else if removed.Serves() {
			c.newServers = true
			guardEndpoint(in, found, *removed)
		}
	}
	rank := func(l RemovedHost) int {
		if l.Etcd != nil && l.Etcd.Healthy {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(c.Leaving, func(a, b RemovedHost) int { return rank(a) - rank(b) })
}
