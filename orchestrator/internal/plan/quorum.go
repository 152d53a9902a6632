package plan

import (
	"fmt"
	"slices"

	"kud/inventory"
)

func quorum(members []EtcdMember) (healthy, needed int) {
	for _, member := range members {
		if member.Healthy {
			healthy++
		}
	}
	return healthy, len(members)/2 + 1
}

// guardQuorum walks through the removals in their order. Nothing waives it.
func (p *planner) guardQuorum() {
	const name = "etcd-quorum"
	c := &p.plan.Change
	if !p.sawAll() {
		return
	}
	removes := slices.ContainsFunc(c.Leaving, func(l Leaver) bool { return l.Removed })
	if (c.newServers || removes) && (len(p.Observed.Etcd) == 0 || len(p.Observed.Nodes) == 0) {
		p.found.Refuse(name, "hosts are to join or leave, but etcd or the API server does not list its members",
			"Repair that first, with the inventory as it was. If most of etcd's hosts are lost, reset the rest and run `kud restore`.")
		return
	}
	p.etcd = slices.Clone(p.Observed.Etcd)
	for _, leaver := range c.Leaving {
		if !leaver.Removed || leaver.Etcd == nil {
			continue
		}
		had, wanted := quorum(p.etcd)
		p.etcd = slices.DeleteFunc(p.etcd, func(member EtcdMember) bool { return member.ID == leaver.Etcd.ID })
		if healthy, needed := quorum(p.etcd); had < wanted || healthy < needed {
			p.found.Refuse(name, fmt.Sprintf("without %s, etcd would have %d healthy members of %d, and needs %d", leaver.Name, healthy, len(p.etcd), needed),
				"Repair the members that are down first. To replace all hosts, add the new ones in one run and remove the old in the next.")
			return
		}
	}
	// A member that joins raises the quorum before it votes, and an upgrade restarts each in turn.
	joining := len(without(p.etcdHosts(), without(p.etcdHosts(), c.Joining))) > 0
	if down := slices.IndexFunc(p.etcd, func(m EtcdMember) bool { return !m.Healthy && !m.Unstarted }); down >= 0 && (joining || (c.Upgrade != nil && !c.Upgrade.Resumed)) {
		p.found.Refuse(name, fmt.Sprintf("etcd's member at %s is down, and this change could cost it its quorum", p.etcd[down].address()),
			"Repair it first, or take its host out of the inventory and give --prune.")
	}
}

// guardEndpoint exists because kubeadm cannot move the address at which nodes look for the cluster.
func (p *planner) guardEndpoint(leaver Leaver) {
	if !p.sawAll() || leaver.Rebuilt || !slices.Contains(leaver.Roles, inventory.ControlPlane) {
		return
	}
	if address := hostOf(p.Observed.endpoint); address != "" && leaver.hasAddress(address) {
		p.found.Refuse("api-endpoint", fmt.Sprintf("the cluster's own address, %s, is that of %s", p.Observed.endpoint, leaver.Name),
			"Only a cluster that was built with a load balancer, as api.endpoint, can lose its first host. Keep it, or build it again at the same address.")
	}
}
