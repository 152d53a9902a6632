package input

import (
	"cmp"
	"fmt"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/state"
)

const (
	nodeIdentity    = "node-identity"
	clusterIdentity = "cluster-identity"
)

// Trust is what tells which cluster a command means. A cluster is known by its CA certificate.
type Trust struct {
	// Authority is the CA of the admin.conf in the cluster's folder, or "".
	Authority string
	// Neighbour names another cluster under KUD_ROOT whose CA the nodes have.
	Neighbour string
	// Name is the one in the record that the nodes' cluster keeps.
	Name string
}

// CheckIdentity finds the hosts that belong to another cluster than the one that is meant.
// It comes before anything is taken from the nodes, and so is no part of Make.
func CheckIdentity(in Input, trust Trust) (found finding.Findings) {
	if in.Observed.Authority == "" {
		checkStrays(in, trust, &found)
	} else {
		checkStrangers(in, trust, &found)
	}
	if !in.Observed.hasAuthority(trust.Authority) {
		checkMeantCluster(in, trust, &found)
	}
	found.Waive(in.Config.SkipChecks)
	return found
}

// authorityOf returns the CA of the cluster that a host has joined.
func (o *Observed) authorityOf(host string) (authority string, joined bool) {
	said := o.Reports[host]["authority"]
	return cmp.Or(said...), len(said) > 0
}

func (o *Observed) hasAuthority(authority string) bool {
	for host := range o.Reports {
		if own, _ := o.authorityOf(host); own == authority && own != "" {
			return true
		}
	}
	return false
}

// checkStrangers compares each host with a running control plane.
func checkStrangers(in Input, trust Trust, found *finding.Findings) {
	observed := in.Observed
	authority, etcdAuthority := observed.Authority, ""
	if observed.hasAuthority(trust.Authority) {
		authority = trust.Authority
	}
	for _, host := range in.Inventory.Names(inventory.ControlPlane) {
		if own, _ := observed.authorityOf(host); own == authority {
			etcdAuthority = cmp.Or(etcdAuthority, observed.Reports[host].First("etcd-authority"))
		}
	}
	var strangers []string
	for _, host := range in.AffectedHosts() {
		own, joined := observed.authorityOf(host.Name)
		etcd := observed.Reports[host.Name].First("etcd-authority")
		if (joined && own != authority) || (etcd != "" && etcdAuthority != "" && etcd != etcdAuthority) {
			strangers = append(strangers, host.Name)
		}
	}
	if len(strangers) > 0 {
		found.AddOnHost(strangers[0], finding.Error, nodeIdentity,
			fmt.Sprintf("%s: it belongs to another cluster, whose CA is not that of %s", finding.List(strangers), in.Config.Name),
			"Check its address. To move it here, first take it out of that cluster's inventory, and run `kud apply --prune` there.")
	}
}

// checkStrays is for a bare control plane. A reset that broke off leaves such hosts of its own cluster.
func checkStrays(in Input, trust Trust, found *finding.Findings) {
	if len(in.Observed.Silent) > 0 {
		return
	}
	var strays []string
	for _, host := range in.AffectedHosts() {
		authority, joined := in.Observed.authorityOf(host.Name)
		isOwn := authority != "" && authority == trust.Authority
		if (joined && (!isOwn || in.Goal != Reset)) ||
			(!joined && in.Observed.Reports[host.Name].First("etcd-in-use") != "" && !in.isMember(host)) {
			strays = append(strays, host.Name)
		}
	}
	if len(strays) > 0 {
		found.Add(finding.Error, "other-cluster", "the control plane is bare, but another cluster still has "+finding.List(strays),
			"kubespray would not join them to the new one. Reset them first, with kubespray's reset.yml.")
	}
}

func (in *Input) isMember(host inventory.Host) bool {
	facts := in.Observed.Machines[host.Name]
	return facts != nil && slices.ContainsFunc(in.Record.Members, func(member state.Member) bool {
		return member.Machine != "" && member.Machine == facts.MachineID()
	})
}

// checkMeantCluster is for nodes that the folder's admin.conf does not vouch for. A cluster that someone
// else has built again at the same addresses may be applied to, but is not wiped on an old state's word.
func checkMeantCluster(in Input, trust Trust, found *finding.Findings) {
	name, record, lives := in.Config.Name, in.Record, in.Observed.Authority != ""
	moved := len(record.Addresses) > 0 &&
		!slices.ContainsFunc(in.Inventory.Hosts, func(host inventory.Host) bool { return slices.Contains(record.Addresses, host.Address) })
	another := lives && trust.Authority != ""
	what := "another cluster"
	if known := cmp.Or(trust.Neighbour, trust.Name); known != "" && known != name {
		what = "the cluster " + known
	}
	message := fmt.Sprintf("the hosts of %s hold %s, not %s", in.Config.Inventory, what, name)
	const hint = "Give the name and the inventory of one and the same cluster."
	switch reset := in.Goal == Reset; {
	case reset && (another || trust.Neighbour != ""):
		found.Refuse(clusterIdentity, message,
			hint+" If someone has built it again, run `kud test` first, which takes its new credentials.")
	case reset && record.Installed && moved && !slices.ContainsFunc(in.Inventory.Hosts, in.isMember):
		found.Refuse(clusterIdentity, fmt.Sprintf("no host of %s is one of the cluster %s", in.Config.Inventory, name), hint)
	case reset && trust.Name != "" && trust.Name != name && in.Config.Sources["name"] != "":
		found.Add(finding.Error, clusterIdentity, message, "Give --name "+trust.Name+" if that is the one to wipe.")
	case another && (moved || trust.Neighbour != ""):
		found.Add(finding.Error, clusterIdentity, message,
			hint+" To let it take over the name and lose the old state, give --skip-check "+clusterIdentity+".")
	}
}
