package rollout

import (
	"errors"
	"slices"
	"strings"

	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubespray"
)

// final returns the report with the settings that the control plane is to have.
func (h Host) final() component.Report {
	if component.OfControlPlane(h.Candidate) {
		return h.Candidate
	}
	return h.Report
}

// settled returns the report with the settings that it was last given. An edit of kubeadm's configuration is not among those.
func (h Host) settled() component.Report {
	if slices.ContainsFunc(h.edited(), kubespray.IsKubeadmInput) {
		if files, _ := h.KubeadmInput(); files == nil {
			return h.final()
		}
		settled := ansible.Answer{}
		for _, name := range component.ControlPlane {
			settled["wanted/"+name] = h.Report["present/"+name]
		}
		return settled
	}
	return h.Report
}

// comparePods adds the manifests that kubeadm makes. Those that differ for no change are left to the step control-plane.
func (h Host) comparePods(c *Comparison, masker diff.Masker) {
	if !component.OfControlPlane(h.Report) {
		return
	}
	pending, _ := component.CompareControlPlane(h.Name, h.final()) // the plan has a finding for it
	for _, name := range component.ControlPlane {
		present, _ := component.Manifest(h.Report, name)
		_, settled := component.Manifest(h.settled(), name)
		_, final := component.Manifest(h.final(), name)
		change := diff.Change{Kind: diff.File, Host: h.Name, Target: kubespray.Manifests + name + ".yaml", Restarts: component.WithFollowers([]string{name})}
		i := slices.IndexFunc(pending, func(d component.Difference) bool { return d.Component == name })
		switch isEdited := !component.SameManifest(present, settled); {
		case isEdited && settled != "" && !component.SameManifest(present, final):
			change.Cause, change.Diff = diff.Drift, masker.Unified(present, settled)
			c.Changes, present = append(c.Changes, change), settled
		case i >= 0 && component.SameManifest(present, final) && !slices.Contains(slices.Concat(c.Change.Restarts, c.Repair.Restarts), name):
			change.Cause, change.Note = diff.Drift, "it does not run with "+strings.Join(pending[i].Settings, ", ")
			c.Changes = append(c.Changes, change)
		}
		if final != "" && !component.SameManifest(settled, final) && !component.SameManifest(present, final) {
			change.Cause, change.Diff, change.Note = diff.Config, masker.Unified(present, final), ""
			c.Changes = append(c.Changes, change)
			c.Change.Restart(name)
		}
	}
}

// CompareProxy takes the settings from the first of the hosts that has some.
func CompareProxy(mode component.ProxyMode, hosts []Host, nodes []string, masker diff.Masker) diff.Changes {
	reports := map[string]component.Report{}
	for _, host := range hosts {
		reports[host.Name] = host.Report
	}
	i := slices.IndexFunc(hosts, func(h Host) bool { return h.ComparesPods && len(h.final()["wanted/"+component.APIServer]) > 0 })
	if i < 0 {
		return nil
	}
	final, finalErr := component.CompareProxy(mode, hosts[i].final(), nodes, reports)
	before, beforeErr := component.CompareProxy(mode, hosts[i].Report, nodes, reports)
	if errors.Join(finalErr, beforeErr) != nil || len(final.Differences()) == 0 {
		return nil // the plan has a finding for an error
	}
	change := diff.Change{
		Kind: diff.Object, Target: "ConfigMap kube-system/" + component.Proxy, Cause: diff.Drift, Restarts: []string{component.Proxy},
		Diff: masker.Unified(final.StoredConfig, final.Config),
	}
	if final.Config != before.Config || final.Image != before.Image || final.Unwanted {
		change.Cause = diff.Config
	}
	if change.Diff == "" || final.Image != final.StoredImage {
		change.Note = final.Differences()[0].String()
	}
	if final.Unwanted {
		change.Target, change.Restarts, change.Note = "DaemonSet kube-system/"+component.Proxy, nil, "it is removed"
	}
	return diff.Changes{change}
}
