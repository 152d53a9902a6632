package plan

import (
	"fmt"
	"slices"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/finding"
)

// listUpkeepSteps lists the steps of the commands that neither install nor test, and reports whether this is one.
func (p *planner) listUpkeepSteps() bool {
	c := p.plan.Change
	all := finding.List(c.Within(slices.Concat(c.servers, c.workers)))
	switch {
	case p.Goal == Adopt:
		p.add(Step{Name: AdoptCluster, Log: kubernetesLog, Description: "record the cluster as it is"})
	case p.Goal == Backup:
		p.add(Step{Name: Snapshot, Log: "backup.log", Description: "pack etcd's snapshot, the certificates and kud's state"})
	case p.Goal == Reset:
		p.listBackupBeforeReset()
		p.add(Step{Name: ResetCluster, Log: "reset.log", Description: "run reset.yml of kubespray " + p.Release.Tag,
			Impact: "it removes Kubernetes, every container, and all of etcd's data from " + all})
	case p.Goal == Renew:
		p.add(Step{Name: Certificates, Log: "certs.log", Description: "renew the certificates",
			Impact: "it restarts the control plane and the kubelet, one host at a time, on " + all})
		p.listProofSteps()
	case p.restoresOnly():
		p.listRestoreStep()
		p.listProofSteps()
	default:
		return false
	}
	return true
}

// restoresOnly reports whether a backup goes onto a whole cluster, which needs no install first.
func (p *planner) restoresOnly() bool {
	return p.Archive != nil && p.plan.Change.established && p.plan.Live.Unjoined == ""
}

func (p *planner) listRestoreStep() {
	if p.Archive == nil {
		return
	}
	step := Step{Name: Restore, Log: "restore.log", Description: "give etcd the data of " + p.Archive.Path}
	hasData := func(host string) bool { return p.facts(host) != nil && p.facts(host).HasEtcd() }
	if p.living || slices.ContainsFunc(p.plan.Change.etcd, hasData) {
		step.Impact = fmt.Sprintf("it stops the control plane on %s, and takes the cluster back to %s. All later changes are lost",
			finding.List(p.plan.Change.servers), p.Archive.Taken)
	}
	p.add(step)
}

func (p *planner) checkArchive() {
	const name = "backup"
	archive := p.Archive
	if archive == nil || !p.sawAll() {
		return
	}
	if p.living && p.Observed.Authority != archive.Authority {
		p.found.Refuse(name, fmt.Sprintf("%s is of another cluster: that had the name %s, and another CA than these nodes", archive.Path, archive.Name),
			"Give a backup of this cluster. To put that one in its place, run `kud reset` first.")
	} else if !p.living && archive.Name != p.Config.Name {
		p.found.Add(finding.Error, "backup-name", fmt.Sprintf("%s is of the cluster %s, and this is %s", archive.Path, archive.Name, p.Config.Name),
			"Give a backup of this cluster. To bring that one up here, give --skip-check backup-name.")
	}
	if had, err := semver.NewVersion(archive.Kubernetes); err == nil && had.Minor() != p.kubeMinor() {
		p.found.Add(finding.Error, "backup-version", fmt.Sprintf("%s is of Kubernetes %s, and the cluster has 1.%d", archive.Path, archive.Kubernetes, p.kubeMinor()),
			"Run `kud reset`, and restore with kubernetes.version "+archive.Kubernetes+".")
	}
}

// listEarlyChangeSteps comes before kubespray, which needs every member of etcd to be in the inventory.
func (p *planner) listEarlyChangeSteps() {
	c := p.plan.Change
	if (c.Upgrade != nil && !c.Upgrade.Resumed) || c.newServers {
		p.add(Step{Name: Snapshot, Log: "backup.log", Description: "take a backup into " + p.Folder.Path("backups")})
	}
	if p.Archive != nil && !p.living {
		p.add(Step{Name: Authority, Log: "restore.log", Description: "give the control plane the CA and the keys of the backup"})
	}
	p.listRemovals(true)
}

// listRemovals keeps a living worker until the hosts that join are ready for its pods.
func (p *planner) listRemovals(early bool) {
	for _, leaver := range p.plan.Change.Leaving {
		if !leaver.Removed || early != (leaver.Serves() || leaver.Dead()) {
			continue
		}
		step := Step{Name: Remove + "/" + leaver.Name, Log: "remove-hosts.log", Description: "run remove-node.yml of kubespray " + p.Release.Tag, Leaver: leaver}
		step.Impact = fmt.Sprintf("it drains %s, takes it out of the cluster, and resets it if it answers", leaver.Name)
		if leaver.Rebuilt {
			step.Description, step.Impact = "take its old member out of etcd", leaver.Name+" has lost its etcd, so its member is removed before it joins again"
		}
		p.add(step)
	}
}

// listBackupBeforeReset leaves out a pool's cluster, whose content is its last holder's.
func (p *planner) listBackupBeforeReset() {
	if p.Config.NoBackup || p.Config.Pooled || !p.living {
		return
	}
	step := Step{Name: Snapshot, Log: "backup.log", Description: "take a backup into " + p.Folder.Path("backups")}
	if p.Observed != nil && !slices.ContainsFunc(p.Observed.Etcd, func(member EtcdMember) bool { return member.Healthy }) {
		step.Skip = "etcd does not answer"
		p.found.Add(finding.Warning, Snapshot, "etcd does not answer, so the reset takes no backup first", "To have one, start etcd and run this again.")
	}
	p.add(step)
}
