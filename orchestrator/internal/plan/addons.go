package plan

import (
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/validate/nodes"
)

// AddonNames lists the addons of the run, with those that were pulled in.
func (in *Input) AddonNames() (names []string) {
	for _, a := range in.Addons {
		names = append(names, a.Name)
	}
	return names
}

// DroppedAddons lists those that earlier runs had, and this one has not.
func (in *Input) DroppedAddons() []string {
	wanted := in.AddonNames()
	known := slices.Compact(slices.Sorted(slices.Values(slices.Concat(in.Record.Addons, in.Record.OtherAddons))))
	return slices.DeleteFunc(known, func(name string) bool { return slices.Contains(wanted, name) })
}

// setAddonVariables comes before installer.sh's defaults, which ask the same of the workers alone.
func (p *planner) setAddonVariables() {
	addons := p.Addons
	if p.living && !p.prunesAddons() {
		addons = slices.Concat(p.Dropped, addons)
	}
	setBy := map[string]addon.Addon{}
	for _, a := range addons {
		for _, name := range slices.Sorted(maps.Keys(a.Kubespray)) {
			value := a.Kubespray[name]
			if other, isSet := setBy[name]; isSet && fmt.Sprint(other.Kubespray[name]) != fmt.Sprint(value) {
				p.found.Refuse("addon", fmt.Sprintf("the addons %s and %q need different values of %s", other.Name, a.Name, name), "Keep one of them.")
			}
			if text, isText := value.(string); isText && ansible.IsTemplate(text) {
				value = template(text)
			}
			setBy[name] = a
			p.setDefault(name, value, "the addon "+a.Name, "")
			if own, _ := p.own(name); own != nil && p.differs(name, value) {
				p.found.Add(finding.Notice, "addon-variable", fmt.Sprintf("the addon %s would set %s, but your own value stands", a.Name, name), "Its test may expect its own.")
				p.lastFindingIsAbout(name)
			}
		}
	}
}

func (p *planner) checkAddons() {
	if p.Goal != Apply {
		return
	}
	for _, a := range p.Addons {
		if minor := p.kubeMinor(); !a.Supports(minor) {
			p.found.Add(finding.Error, "addon-kubernetes", fmt.Sprintf("the addon %q %s needs Kubernetes %s, and the cluster has 1.%d", a.Name, a.Version, a.Kubernetes, minor),
				"Choose another Kubernetes, or give the addon a version that fits and --skip-check addon-kubernetes.")
		}
		for _, name := range slices.Sorted(maps.Keys(a.Conflicts)) {
			if own, _ := literal(p.effective(name)); sameValue(own, a.Conflicts[name]) {
				p.found.Add(finding.Error, "addon-conflict", fmt.Sprintf("with %s: %s, kubespray installs its own %s", name, own, a.Name), "Keep either that variable or the addon.")
				p.lastFindingIsAbout(name)
			}
		}
	}
	for _, name := range p.DroppedAddons() {
		if p.living && !p.prunesAddons() {
			p.found.Add(finding.Warning, "addon-dropped", fmt.Sprintf("the addon %s is no longer listed", name), PruneHint)
		}
	}
}

// rememberAddons keeps the user's list apart, so that a requirement is dropped with what required it.
func (p *planner) rememberAddons() {
	record := &p.plan.Record
	record.Manifests = p.Config.Manifests
	for _, a := range p.Addons {
		if a.NeededBy == "" {
			record.Addons = append(record.Addons, a.Name)
		} else {
			record.OtherAddons = append(record.OtherAddons, a.Name)
		}
	}
	if p.living {
		record.OtherAddons = append(record.OtherAddons, p.DroppedAddons()...)
	}
	if p.living && p.Config.Addons == nil {
		record.AddonVersions = p.Record.AddonVersions // they are another admin's
	}
}

func (p *planner) addonNeeds() (needs []nodes.Need) {
	for _, a := range p.Addons {
		for _, host := range a.Hosts {
			needs = append(needs, nodes.Need{By: a.Name, Path: host.Path, CPUs: host.CPUs, Required: host.Required, Hint: host.Hint})
		}
	}
	return needs
}

func (p *planner) listAddonSteps() {
	for _, a := range p.Addons {
		description := "run " + filepath.Base(a.Playbook)
		if a.File != "" || len(a.Install) > 0 {
			description = strings.TrimSpace("install " + a.Name + " " + a.Version)
		}
		if a.NeededBy != "" {
			description += ", which " + a.NeededBy + " requires"
		}
		p.add(Step{Name: Addon + "/" + a.Name, Log: "setup-" + a.Name + ".log", Description: description, Addon: a})
	}
	p.listPruneStep()
}

func (p *planner) prunesAddons() bool { return p.Config.Prune && p.Config.Addons != nil }
