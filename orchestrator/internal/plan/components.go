package plan

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"kud/inventory"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/state"
)

// componentSettings names the comparison of the components with their settings, for --skip-check.
const componentSettings = "component-settings"

// proxyReplacements are the variables with which kubespray has a network plugin do kube-proxy's work.
var proxyReplacements = []string{"cilium_kube_proxy_replacement", "calico_bpf_enabled", "kube_router_run_service_proxy"}

func (p *planner) proxyMode() component.ProxyMode {
	if removed, _ := truth(p.effective("kube_proxy_remove")); removed {
		return component.ProxyRemoved
	}
	skipsPhases := p.effective("kubeadm_init_phases_skip") != nil || p.effective("kubeadm_init_phases_skip_default") != nil
	if p.isForeign() || skipsPhases || p.mayBeOn("kube_proxy_remove") || slices.ContainsFunc(proxyReplacements, p.mayBeOn) || p.Config.Waived(component.Proxy) {
		return component.ProxyOptional
	}
	return component.ProxyRequired
}

// PendingSettings returns the components that do not run with their settings. The error is about those that cannot be compared.
func PendingSettings(hosts *inventory.Inventory, mode component.ProxyMode, reports map[string]component.Report) (pending []component.Difference, unknown error) {
	var source component.Report
	for _, host := range hosts.Names(inventory.ControlPlane) {
		if !component.OfControlPlane(reports[host]) {
			continue
		}
		differences, err := component.CompareControlPlane(host, reports[host])
		if pending, unknown = append(pending, differences...), errors.Join(unknown, err); source == nil && err == nil {
			source = reports[host]
		}
	}
	proxy, err := component.CompareProxy(mode, source, hosts.Names(inventory.ControlPlane, inventory.Worker), reports)
	if errors.Is(err, component.ErrNoAPI) {
		return pending, unknown // other checks tell of that
	}
	return append(pending, proxy.Differences()...), errors.Join(unknown, err)
}

// findPendingSettings shows what earlier runs or an edit have left, before this run changes anything.
func (p *planner) findPendingSettings() {
	c := &p.plan.Change
	if !c.established || p.Goal != Apply || p.Archive != nil || c.Upgrade != nil || !p.sawAll() || p.Config.Waived(componentSettings) {
		return
	}
	var unknown error
	if c.Pending, unknown = PendingSettings(p.Inventory, p.plan.ProxyMode, p.Observed.Reports); unknown != nil {
		p.found.Add(finding.Warning, componentSettings, "kud cannot tell whether the control plane runs with its settings: "+unknown.Error(),
			"`kud apply --from kubespray` writes them again.")
	}
}

// listControlPlaneStep leaves out a first install, in which kubeadm gives the components their settings.
func (p *planner) listControlPlaneStep() {
	if p.Goal != Apply || !p.living {
		return
	}
	step := Step{Name: ControlPlane, Log: kubernetesLog, Description: "restart the components of the control plane and kube-proxy that do not run with their settings"}
	// The API servers must learn of etcd's members.
	if p.Config.Waived(componentSettings) && !p.plan.Change.newServers {
		step.Skip = "--skip-check " + componentSettings
	}
	p.add(step)
}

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
		return Verify, "nothing has changed"
	}
}

// describeRestarts follows the choice of kubespray's hosts. What this change brings needs its confirmation, and what was left before it is an offer.
func (p *Plan) describeRestarts(last *state.Applied) {
	c, step, kubespray := p.Change, p.step(ControlPlane), p.step(Kubespray)
	if step == nil || !c.established {
		return
	}
	var pending []string
	for _, difference := range c.Pending {
		pending = append(pending, "\n"+difference.String())
	}
	servers := without(c.controlPlane, without(c.controlPlane, c.Hosts()))
	switch {
	case kubespray.Decision == Run && kubespray.Impact != "" && len(servers) > 0:
		step.Impact = fmt.Sprintf("it restarts what has new settings: the API server, controller manager and scheduler on %s, one host at a time, and kube-proxy",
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
