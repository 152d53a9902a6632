package plan

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/node"
	"kud/orchestrator/internal/state"
)

// ChoosePlaybook follows Decide. last is what kubespray was given before, or nil when that is not known.
func (p *Plan) ChoosePlaybook(last *state.Applied, now state.Applied, selection Selection) {
	c, step := &p.Change, p.step(Kubespray)
	if step == nil || step.Decision == Skip {
		// Else the consent to kubespray's change covers it.
		if gates := p.step(FeatureGates); gates != nil {
			gates.Impact = gatesImpact
		}
		return
	}
	c.Playbook = kubespray.Cluster
	if !c.established {
		return
	}
	var changed []string
	if last != nil {
		var added []string
		c.Variables, changed, added = last.Compare(now)
		c.Joining = append(c.Joining, without(added, c.Joining)...)
		c.newServers = c.newServers || len(without(last.Servers, slices.Concat(c.servers, c.staying())))+len(without(c.servers, last.Servers)) > 0
	}
	picked := p.chosen(selection)[Kubespray] != ""
	all := slices.Concat(c.servers, c.workers)
	switch restarts := "it may restart etcd, the runtime and the kubelet on "; {
	case c.Upgrade != nil:
		c.Playbook = kubespray.Upgrade
		step.Impact = fmt.Sprintf("it drains and upgrades %s, from %s to %s", node.List(p.bound(without(all, c.Upgrade.done))), c.Upgrade.From, c.Upgrade.To)
	case step.Decision != Run:
		p.bound(all) // in case its live check fails
		return
	case last == nil:
		step.Impact = "kud does not know which variables the cluster was built with, and " + restarts + node.List(p.bound(all))
	case c.newServers:
		step.Impact = "the hosts of the control plane or of etcd change, and " + restarts + node.List(p.bound(all))
	case len(c.Variables) > 0:
		p.bound(all)
		step.Impact = restarts + node.List(c.Within(changed))
	case last.Unfinished:
		step.Impact = "an earlier change has not ended, and " + restarts + node.List(p.bound(all))
	case p.Live.Stopped != "" || selection.Force || (picked && len(c.Joining) == 0):
		p.bound(all)
	case len(c.Joining) > 0:
		c.Playbook = kubespray.Scale
		p.bound(c.Joining)
	default:
		c.Playbook = ""
	}
	if len(c.Variables) > 0 && step.Impact != "" {
		step.Impact += "\nchanged: " + strings.Join(c.Variables, ", ")
	}
	p.describeKubespray(step)
}

// bound cuts the hosts that have work down to --limit and into batches of --serial, and returns those that are left.
func (p *Plan) bound(hosts []string) []string {
	c := &p.Change
	within := c.Within(hosts)
	c.Waiting = without(hosts, within)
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
	if left := without(c.Waiting, c.workers); len(left) > 0 && len(within) > 0 && (len(servers) > 0 || c.Upgrade != nil || c.newServers) {
		p.Findings.Refuse("limit", "--limit leaves out "+node.List(left), "The hosts of the control plane and of etcd go first, and together: give --limit kube_control_plane,etcd.")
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
		step.Description += " on " + node.List(slices.Concat(c.Batches...))
	}
	for _, leaver := range c.Leaving {
		removal := p.step(Remove + "/" + leaver.Name)
		if leaver.Serves() && (removal == nil || removal.Decision == Skip) && c.Playbook != kubespray.Scale {
			p.Findings.Refuse("host-gone", fmt.Sprintf("kubespray would cut %s off from the cluster that it still serves", leaver.Name), "Put it back into the inventory, or give --prune.")
		}
	}
}
