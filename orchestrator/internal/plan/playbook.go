package plan

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan/change"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

// decideControlPlane needs no fingerprint: the nodes show both what is wanted and what runs.
func decideControlPlane(p *Plan, last state.Entry) (Decision, string) {
	switch {
	case len(p.Change.Pending) > 0:
		return Run, "settings are not in effect"
	case last.Status == state.Outdated:
		return Run, last.Message
	case last.Status == state.Started || last.Status == state.Failed:
		return Run, "its last run did not finish"
	default:
		return Verify, Unchanged
	}
}

// describeRestarts follows the choice of kubespray's hosts. What this change brings needs its confirmation, and what was
// left before it is an offer.
func (p *Plan) describeRestarts(last *state.Applied) {
	c, step, kubespray := p.Change, p.step(ControlPlane), p.step(Kubespray)
	if step == nil || !c.Established() {
		return
	}
	var pending []string
	for _, difference := range c.Pending {
		pending = append(pending, "\n"+difference.String())
	}
	servers := c.ControlPlaneHosts()
	switch step.Impact, step.Confirmation = "", Required; {
	case c.Smallest != nil && c.Smallest.ChangesKubeadm && len(pending) > 0:
		step.Impact = "it also restarts what is not in effect since before this change:" + strings.Join(pending, "")
	case c.Smallest == nil && kubespray.Decision == Run && kubespray.Impact != "" && len(servers) > 0:
		step.Impact = fmt.Sprintf("it restarts what has new settings: the API server, controller manager and scheduler on %s, "+
			"one host at a time, and kube-proxy",
			finding.List(servers))
		if len(pending) > 0 {
			step.Impact += "\nnot in effect since before this change:" + strings.Join(pending, "")
		}
	case len(pending) > 0 && last != nil && last.RestartPending:
		step.Impact = "an earlier change has not ended, and it restarts:" + strings.Join(pending, "")
	case len(pending) > 0:
		step.Impact, step.Confirmation = "these do not run with the settings that kubespray has written for them, and it restarts them:"+strings.Join(pending, ""), Offered
	}
}

// ChoosePlaybook follows Decide. last is what kubespray was given before, or nil when that is not known.
func (p *Plan) ChoosePlaybook(last *state.Applied, now state.Applied, selection Selection) {
	if step := p.step(Kubespray); step != nil && step.Decision != Skip {
		if p.Change.Playbook = kubespray.Cluster; p.Change.Established() {
			p.chooseForRunningCluster(step, last, now, selection)
		}
	}
	p.describeRestarts(last)
	p.listChanges(last, now)
}

func (p *Plan) chooseForRunningCluster(step *Step, last *state.Applied, now state.Applied, selection Selection) {
	if last != nil {
		p.Findings = append(p.Findings, change.GuardMirror(p.unknownMirror, *last, now, p.Provisional)...)
	}
	asked := change.Demand{Runs: step.Decision == Run, Repairs: p.Live.Stopped != "" || selection.Force,
		Named: p.chosen(selection)[Kubespray] != "", Broken: p.Live.Stopped != ""}
	if impact := p.Change.Narrow(last, now, asked, &p.Findings); asked.Runs || p.Change.Upgrade != nil {
		step.Impact = cmp.Or(impact, step.Impact)
		p.describeKubespray(step)
	}
	if p.Change.Rolls() {
		p.Findings = slices.DeleteFunc(p.Findings, func(f finding.Finding) bool { return f.Check == nodes.CPUPolicy })
		if drained := p.Drained(); len(drained) > 0 {
			step.Impact += "\nit drains " + finding.List(drained) + ", for the CPU manager's policy"
		}
	}
}

// Drained lists the hosts of a rolling change whose kubelets' state does not fit their new CPU policy.
func (p *Plan) Drained() []string {
	return slices.DeleteFunc(slices.Clone(p.Live.ChangingCPUPolicy), func(host string) bool {
		return !p.Change.Rolls() || !slices.Contains(p.Change.Hosts(), host)
	})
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
	if c.Untraced != "" {
		step.Description += ", since " + c.Untraced
	}
	for _, removed := range c.Leaving {
		removal := p.step(Remove + "/" + removed.Name)
		if removed.Serves() && (removal == nil || removal.Decision == Skip) && c.Playbook != kubespray.Scale {
			p.Findings.Refuse("host-gone", fmt.Sprintf("kubespray would cut %s off from the cluster that it still serves", removed.Name),
				"Put it back into the inventory, or give --prune.")
		}
	}
}
