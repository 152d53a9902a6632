package change

import (
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/state/fingerprint"
)

// sharedVariables are those of a host that kubespray also writes down on the others.
var sharedVariables = []string{"ansible_host", "ip", "ip6", "access_ip", "access_ip6", "group_names", "kube_override_hostname"}

// Demand is what the run asks of kubespray, beside the change itself.
type Demand struct {
	// Runs is set when its step is sure to run.
	Runs bool
	// Repairs is set when it must run on every host, and Named when --only or --from chose it.
	Repairs, Named bool
	// Broken is set when a host lacks a component, so that no health could gate a change.
	Broken bool
}

// Narrow chooses the smallest playbook and the fewest hosts that serve, and says what they drain or restart.
func (c *Change) Narrow(last *state.Applied, now state.Applied, asked Demand, found *finding.Findings) (impact string) {
	all := c.Members()
	bound := func(hosts, work []string) []string { return c.bound(hosts, work, found) }
	var changed, interrupted []string
	if last != nil {
		var added []string
		c.Variables, changed, added = last.Compare(now)
		c.Joining = append(c.Joining, without(added, c.Joining)...)
		c.newServers = c.newServers || len(without(last.Servers, slices.Concat(c.servers, c.staying())))+len(without(c.servers,
			last.Servers)) > 0
		interrupted = last.InterruptedOf(all)
	}
	forced := asked.Repairs || (asked.Named && len(c.Joining) == 0)
	work := without(all, without(all, slices.Concat(changed, interrupted, c.Joining)))
	if slices.ContainsFunc(sharedVariables, func(name string) bool { return slices.Contains(c.Variables, name) }) {
		work = all
	}
	// The workers follow the servers, and a node that joins needs them all.
	scope := work
	if forced || len(c.Joining) > 0 || len(without(work, c.workers)) > 0 {
		scope = all
	}
	c.differing = changed
	switch restarts := "it may restart etcd, the runtime and the kubelet on "; {
	case c.Upgrade != nil:
		c.Playbook, all = kubespray.Upgrade, without(all, c.Upgrade.done)
		impact = fmt.Sprintf("it drains and upgrades %s, from %s to %s", finding.List(bound(all, all)), c.Upgrade.From, c.Upgrade.To)
	case !asked.Runs:
		bound(all, nil) // in case its live check fails
		return ""
	case last == nil:
		impact = "kud does not know which variables the cluster was built with, and " + restarts + finding.List(bound(all, all))
	case c.newServers:
		impact = "the hosts of the control plane or of etcd change, and " + restarts + finding.List(bound(all, all))
	case len(c.Variables) > 0:
		c.rolls, c.Untraced = len(c.Joining) == 0 && !asked.Broken, c.obstacle(asked, interrupted)
		impact = restarts + finding.List(bound(scope, work))
	case len(interrupted) > 0 && !last.Repair:
		c.rolls, c.Untraced = len(c.Joining) == 0 && !asked.Broken, c.obstacle(asked, interrupted)
		impact = "an earlier change has not ended, and " + restarts + finding.List(bound(scope, work))
	case forced || len(interrupted) > 0:
		bound(scope, work)
	case len(c.Joining) > 0:
		c.Playbook = kubespray.Scale
		bound(c.Joining, c.Joining)
	default:
		c.Playbook, c.idle = "", true
	}
	if len(c.Variables) > 0 && impact != "" {
		impact += "\nchanged: " + strings.Join(c.Variables, ", ")
	}
	return impact
}

// obstacle says why the changed variables are not traced, or returns "".
func (c *Change) obstacle(asked Demand, interrupted []string) string {
	shared := slices.IndexFunc(c.Variables, func(name string) bool { return slices.Contains(sharedVariables, name) })
	switch {
	case len(c.Joining) > 0:
		return "hosts join in the same run"
	case asked.Broken:
		return "a host needs a repair"
	case asked.Repairs || asked.Named:
		return "the command line asks for it"
	case len(interrupted) > 0:
		return "an earlier run of it has not ended"
	case slices.Contains(c.Variables, fingerprint.CheckoutFiles):
		return "kubespray's own files have changed"
	case shared >= 0:
		return "every host is told of the others' " + c.Variables[shared]
	case c.MovesImages():
		return "the control plane's images get other names"
	}
	return ""
}

// bound cuts the hosts to run on down to --limit and into batches of --serial, and returns those that are left.
// work is the part of them that a later run must have if this one does not.
func (c *Change) bound(hosts, work []string, found *finding.Findings) []string {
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
	if left := without(without(hosts, within), c.workers); len(left) > 0 && len(within) > 0 &&
		(len(servers) > 0 || c.Upgrade != nil || c.newServers) {
		found.Refuse("limit", "--limit leaves out "+finding.List(left),
			"The hosts of the control plane and of etcd go first, and together: give --limit kube_control_plane,etcd.")
	}
	return within
}
