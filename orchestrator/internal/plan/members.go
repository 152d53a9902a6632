package plan

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// Leaver is a host that the cluster has and the inventory has not.
type Leaver struct {
	state.Member
	// Removed is set when this run removes it.
	Removed bool `json:"removed"`
	// Rebuilt marks a host that stays in the inventory, but has lost its part of etcd, and joins again.
	Rebuilt bool `json:"rebuilt,omitempty"`

	// Node is nil when the API server lists none for it, and Etcd when etcd does not.
	Node *Node       `json:"-"`
	Etcd *EtcdMember `json:"-"`
}

// MarshalJSON leaves out how kud logs in to it.
func (l Leaver) MarshalJSON() ([]byte, error) {
	type plain Leaver
	l.Vars, l.Machine = nil, ""
	return json.Marshal(plain(l))
}

// Dead reports whether the cluster has lost touch with it.
func (l Leaver) Dead() bool {
	return (l.Node != nil && !l.Node.Ready) || (l.Node == nil && l.Etcd != nil && !l.Etcd.Healthy)
}

// loginVariables are those that differ from host to host, and are no secrets.
var loginVariables = []string{"ip", "ansible_user", "ansible_ssh_user", "ansible_port", "ansible_ssh_port", "ansible_ssh_private_key_file"}

func (p *planner) rememberMembers() {
	known := map[string]string{}
	for _, member := range p.Record.Members {
		known[member.Name] = member.Machine
	}
	for _, host := range p.Inventory.Hosts {
		member := state.Member{Name: host.Name, Address: host.Address, Roles: host.Roles, Machine: known[host.Name], Vars: map[string]string{}}
		if facts := p.facts(host.Name); facts != nil {
			member.Machine = facts.MachineID()
		}
		for _, name := range loginVariables {
			if value, ok := literal(host.Vars[name]); ok {
				member.Vars[name] = value
			}
		}
		p.plan.Record.Members = append(p.plan.Record.Members, member)
	}
	if p.plan.Change.established {
		for _, member := range p.goneMembers() {
			if p.Goal != Apply || p.Archive != nil || slices.ContainsFunc(p.plan.Change.Leaving, func(l Leaver) bool { return l.Name == member.Name }) {
				p.plan.Record.Members = append(p.plan.Record.Members, member)
			}
		}
	}
}

func (p *planner) facts(host string) *nodes.Facts {
	if p.Observed == nil {
		return nil
	}
	return p.Observed.Machines[host]
}

func (p *planner) goneMembers() []state.Member {
	listed := map[string]bool{}
	for _, host := range p.Inventory.Hosts {
		listed[host.Name] = true
	}
	return slices.DeleteFunc(slices.Clone(p.Record.Members), func(member state.Member) bool { return listed[member.Name] })
}

// sawAll reports whether every host of the inventory has answered.
func (p *planner) sawAll() bool { return p.Observed != nil && len(p.Observed.Silent) == 0 }

// compareMembers goes by the cluster's own lists, and by the record until it has them.
func (p *planner) compareMembers() {
	c := &p.plan.Change
	for _, member := range p.goneMembers() {
		c.Leaving = append(c.Leaving, Leaver{Member: member})
	}
	recorded := map[string]state.Member{}
	for _, member := range p.Record.Members {
		recorded[member.Name] = member
	}
	for _, host := range p.Inventory.Hosts {
		_, known := recorded[host.Name]
		joins := len(recorded) > 0 && !known
		if facts := p.facts(host.Name); facts != nil {
			runsKubelet := slices.Contains(host.Roles, inventory.ControlPlane) || slices.Contains(host.Roles, inventory.Worker)
			joins = (runsKubelet && !facts.Joined()) || (slices.Contains(c.etcd, host.Name) && !facts.HasEtcd())
		}
		if joins {
			c.Joining = append(c.Joining, host.Name)
		}
	}
	if p.sawAll() {
		p.matchNodes()
		p.matchEtcd()
		if len(p.Observed.Nodes) > 0 && len(p.Observed.Etcd) > 0 {
			c.Leaving = slices.DeleteFunc(c.Leaving, func(l Leaver) bool { return l.Node == nil && l.Etcd == nil })
		}
	}
	c.newServers = len(without(c.Joining, c.workers)) > 0
	for _, first := range [][]string{p.Inventory.Names(inventory.ControlPlane), p.etcdHosts()} {
		if len(first) > 1 && slices.Contains(c.Joining, first[0]) && len(without(first, c.Joining)) > 0 {
			p.found.Refuse("host-order", first[0]+" is new, and stands first among the hosts of the control plane or of etcd",
				"kubespray takes the cluster's certificates from the first. Put new hosts last.")
		}
	}
}

// matchNodes leaves alone a worker that kud has never had: an autoscaler may have made it.
func (p *planner) matchNodes() {
	c := &p.plan.Change
	byName, byMachine := map[string]inventory.Host{}, map[string]inventory.Host{}
	for _, host := range p.Inventory.Hosts {
		if byName[host.Name] = host; p.facts(host.Name) != nil && p.facts(host.Name).Joined() && p.facts(host.Name).MachineID() != "" {
			byMachine[p.facts(host.Name).MachineID()] = host
		}
	}
	for _, listed := range p.Observed.Nodes {
		host, stays := byName[listed.Name]
		if renamed, runsIt := byMachine[listed.Machine]; !stays && runsIt {
			if host, stays = renamed, true; p.effective("kube_override_hostname") == nil {
				p.found.Refuse("host-renamed", fmt.Sprintf("%s is the machine that the cluster knows as %s", host.Name, listed.Name),
					"Give it its old name. To rename it, first remove it with --prune.")
			}
		}
		i := slices.IndexFunc(c.Leaving, func(l Leaver) bool { return l.Name == listed.Name || (l.Machine != "" && l.Machine == listed.Machine) })
		switch {
		case stays && listed.ControlPlane && !slices.Contains(host.Roles, inventory.ControlPlane):
			p.refuseRole(host.Name, "is of the control plane, and the inventory says otherwise")
		case stays && slices.Contains(host.Roles, inventory.ControlPlane) && !listed.ControlPlane && p.joinedAsWorker(host.Name):
			p.refuseRole(host.Name, "has joined as a worker, and the inventory has it in the control plane")
		case stays:
		case i >= 0:
			c.Leaving[i].Node = &listed
		case listed.ControlPlane && len(listed.Addresses) > 0:
			member := state.Member{Name: listed.Name, Address: listed.Addresses[0], Machine: listed.Machine, Roles: []inventory.Role{inventory.ControlPlane}}
			c.Leaving = append(c.Leaving, Leaver{Member: member, Node: &listed})
		}
	}
}

func (p *planner) joinedAsWorker(host string) bool {
	facts := p.facts(host)
	return facts != nil && facts.Joined() && !facts.Has(nodes.APIServer)
}

func (p *planner) refuseRole(host, fault string) {
	p.found.Refuse("host-role", host+" "+fault, "A host keeps these roles. Put them back, or remove it with --prune and add it again.")
}

func (l Leaver) hasAddress(address string) bool {
	return address == l.Name || address == l.Address || address == l.Vars["ip"] || (l.Node != nil && slices.Contains(l.Node.Addresses, address))
}

func (p *planner) matchEtcd() {
	c := &p.plan.Change
	for _, member := range p.Observed.Etcd {
		owner := slices.IndexFunc(p.Inventory.Hosts, func(host inventory.Host) bool {
			return p.facts(host.Name) != nil && p.facts(host.Name).IsEtcdPeer(member.Peer)
		})
		gone := slices.IndexFunc(c.Leaving, func(l Leaver) bool { return l.hasAddress(member.address()) })
		var host string
		if owner >= 0 {
			host = p.Inventory.Hosts[owner].Name
		}
		stranger := Leaver{Member: state.Member{Name: cmp.Or(host, member.address()), Address: member.address(), Roles: []inventory.Role{inventory.Etcd}}, Etcd: &member}
		switch {
		case host != "" && p.facts(host).HasEtcd():
			if !slices.Contains(p.etcdHosts(), host) {
				p.refuseRole(host, "is a member of etcd, and the inventory says otherwise")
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
func (p *planner) chooseRemovals() {
	c := &p.plan.Change
	for i := range c.Leaving {
		leaver := &c.Leaving[i]
		if leaver.Etcd != nil && !slices.Contains(leaver.Roles, inventory.Etcd) {
			leaver.Roles = append(slices.Clone(leaver.Roles), inventory.Etcd)
		}
		leaver.Removed = (p.Config.Prune || leaver.Rebuilt) && len(c.Within([]string{leaver.Name})) > 0
		if !leaver.Removed {
			p.found.Add(finding.Warning, "host-gone", leaver.Name+" is no longer in the inventory", "It stays in the cluster. Give --prune to drain and remove it.")
		} else if leaver.Serves() {
			c.newServers = true
			p.guardEndpoint(*leaver)
		}
	}
	rank := func(l Leaver) int {
		if l.Etcd != nil && l.Etcd.Healthy {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(c.Leaving, func(a, b Leaver) int { return rank(a) - rank(b) })
}
