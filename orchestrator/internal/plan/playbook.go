package plan

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/state"
)

// sharedVariables are those of a host that kubespray also writes down on the others.
var sharedVariables = []string{"ansible_host", "ip", "ip6", "access_ip", "access_ip6", "group_names", "kube_override_hostname"}

// ChoosePlaybook follows Decide. last is what kubespray was given before, or nil when that is not known.
func (p *Plan) ChoosePlaybook(last *state.Applied, now state.Applied, selection Selection) {
	if step := p.step(Kubespray); step != nil && step.Decision != Skip {
		if p.Change.Playbook = kubespray.Cluster; p.Change.established {
			p.chooseForRunningCluster(step, last, now, selection)
		}
	}
	p.describeRestarts(last)
}

func (p *Plan) chooseForRunningCluster(step *Step, last *state.Applied, now state.Applied, selection Selection) {
	c := &p.Change
	all := slices.Concat(c.servers, c.workers)
	var changed, interrupted []string
	if last != nil {
		var added []string
		c.Variables, changed, added = last.Compare(now)
		c.Joining = append(c.Joining, without(added, c.Joining)...)
		c.newServers = c.newServers || len(without(last.Servers, slices.Concat(c.servers, c.staying())))+len(without(c.servers, last.Servers)) > 0
		interrupted = last.InterruptedOf(all)
		p.guardMirror(*last, now)
	}
	forced := p.Live.Stopped != "" || selection.Force || (p.chosen(selection)[Kubespray] != "" && len(c.Joining) == 0)
	work := without(all, without(all, slices.Concat(changed, interrupted, c.Joining)))
	if slices.ContainsFunc(sharedVariables, func(name string) bool { return slices.Contains(c.Variables, name) }) {
		work = all
	}
	// The workers follow the servers, and a node that joins needs them all.
	scope := work
	if forced || len(c.Joining) > 0 || len(without(work, c.workers)) > 0 {
		scope = all
	}
	switch restarts := "it may restart etcd, the runtime and the kubelet on "; {
	case c.Upgrade != nil:
		c.Playbook, all = kubespray.Upgrade, without(all, c.Upgrade.done)
		step.Impact = fmt.Sprintf("it drains and upgrades %s, from %s to %s", finding.List(p.bound(all, all)), c.Upgrade.From, c.Upgrade.To)
	case step.Decision != Run:
		p.bound(all, nil) // in case its live check fails
		return
	case last == nil:
		step.Impact = "kud does not know which variables the cluster was built with, and " + restarts + finding.List(p.bound(all, all))
	case c.newServers:
		step.Impact = "the hosts of the control plane or of etcd change, and " + restarts + finding.List(p.bound(all, all))
	case len(c.Variables) > 0:
		step.Impact = restarts + finding.List(p.bound(scope, work))
	case len(interrupted) > 0 && !last.Repair:
		step.Impact = "an earlier change has not ended, and " + restarts + finding.List(p.bound(scope, work))
	case forced || len(interrupted) > 0:
		p.bound(scope, work)
	case len(c.Joining) > 0:
		c.Playbook = kubespray.Scale
		p.bound(c.Joining, c.Joining)
	default:
		c.Playbook = ""
	}
	if len(c.Variables) > 0 && step.Impact != "" {
		step.Impact += "\nchanged: " + strings.Join(c.Variables, ", ")
	}
	p.describeKubespray(step)
}

// bound cuts the hosts to run on down to --limit and into batches of --serial, and returns those that are left.
// work is the part of them that a later run must have if this one does not.
func (p *Plan) bound(hosts, work []string) []string {
	c := &p.Change
	within := c.Within(hosts)
	c.Waiting = without(work, within)
	servers, workers := without(within, c.workers), without(within, c.servers)
	switch {
	case len(within) == 0:
		c.Playbook = ""
	// upgrade-cluster.yml makes its own batches.
	case c.serial > 0 && c.Playbook != kubespray.Upgrade && len(workers) > 0:
		if len(servers) > 0 {
			c.Batches = [][]string{servers}
		}
		c.Batches = slices.AppendSeq(c.Batches, slices.Chunk(workers, c.serial))
	case len(within) < len(c.servers)+len(c.workers):
		c.Batches = [][]string{within}
	}
	// kubespray acts on the first host of etcd and of the control plane for all of them, and no kubelet may be newer than an API server.
	if left := without(without(hosts, within), c.workers); len(left) > 0 && len(within) > 0 && (len(servers) > 0 || c.Upgrade != nil || c.newServers) {
		p.Findings.Refuse("limit", "--limit leaves out "+finding.List(left), "The hosts of the control plane and of etcd go first, and together: give --limit kube_control_plane,etcd.")
	}
	return within
}

func (p *Plan) describeKubespray(step *Step) {
	c := p.Change
	step.Description = fmt.Sprintf("run %s of kubespray %s", c.Playbook, p.Kubespray)
	if c.Playbook == "" {
		step.Description = "note the list of hosts, which needs no playbook"
		return
	}
	if len(c.Batches) > 0 {
		step.Description += " on " + finding.List(slices.Concat(c.Batches...))
	}
	for _, leaver := range c.Leaving {
		removal := p.step(Remove + "/" + leaver.Name)
		if leaver.Serves() && (removal == nil || removal.Decision == Skip) && c.Playbook != kubespray.Scale {
			p.Findings.Refuse("host-gone", fmt.Sprintf("kubespray would cut %s off from the cluster that it still serves", leaver.Name), "Put it back into the inventory, or give --prune.")
		}
	}
}
