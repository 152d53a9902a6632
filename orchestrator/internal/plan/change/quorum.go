package change

import (
	"fmt"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/plan/vars"
)

func quorum(members []input.EtcdMember) (healthy, needed int) {
	for _, member := range members {
		if member.Healthy {
			healthy++
		}
	}
	return healthy, len(members)/2 + 1
}

// guardQuorum walks through the removals in their order. Nothing waives it.
func guardQuorum(in *input.Input, set *vars.Set, c *Change, found *finding.Findings) {
	const name = "etcd-quorum"
	if !in.Observed.Complete() {
		return
	}
	removes := slices.ContainsFunc(c.Leaving, func(l RemovedHost) bool { return l.Removed })
	if (c.newServers || removes) && (len(in.Observed.Etcd) == 0 || len(in.Observed.Nodes) == 0) {
		found.Refuse(name, "hosts are to join or leave, but etcd or the API server does not list its members",
			"Repair that first, with the inventory as it was. If most of etcd's hosts are lost, reset the rest and run `kud restore`.")
		return
	}
	left := slices.Clone(in.Observed.Etcd)
	for _, removed := range c.Leaving {
		if !removed.Removed || removed.Etcd == nil {
			continue
		}
		had, wanted := quorum(left)
		left = slices.DeleteFunc(left, func(member input.EtcdMember) bool { return member.ID == removed.Etcd.ID })
		if healthy, needed := quorum(left); had < wanted || healthy < needed {
			found.Refuse(name, fmt.Sprintf("without %s, etcd would have %d healthy members of %d, and needs %d", removed.Name, healthy,
				len(left), needed),
				"Repair the members that are down first. To replace all hosts, add the new ones in one run and remove the old in the next.")
			return
		}
	}
	// A member that joins raises the quorum before it votes, and an upgrade restarts each in turn.
	joining := len(without(set.EtcdHosts(), without(set.EtcdHosts(), c.Joining))) > 0
	if down := slices.IndexFunc(left, func(m input.EtcdMember) bool { return !m.Healthy && !m.Unstarted }); down >= 0 &&
		(joining || (c.Upgrade != nil && !c.Upgrade.Resumed)) {
		found.Refuse(name, fmt.Sprintf("etcd's member at %s is down, and this change could cost it its quorum", left[down].Address()),
			"Repair it first, or take its host out of the inventory and give --prune.")
	}
}

// guardEndpoint exists because kubeadm cannot move the address at which nodes look for the cluster.
func guardEndpoint(in *input.Input, found *finding.Findings, removed RemovedHost) {
	if !in.Observed.Complete() || removed.Rebuilt || !slices.Contains(removed.Roles, inventory.ControlPlane) {
		return
	}
	if address := input.HostOf(in.Observed.Endpoint); address != "" && removed.hasAddress(address) {
		found.Refuse("api-endpoint", fmt.Sprintf("the cluster's own address, %s, is that of %s", in.Observed.Endpoint, removed.Name),
			"Only a cluster that was built with a load balancer, as api.endpoint, can lose its first host. Keep it, or build it "+
				"again at the same address.")
	}
}
