package vars

import (
	"fmt"
	"maps"
	"slices"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
)

// SetAddonVariables comes before installer.sh's defaults, which ask the same of the workers alone.
func SetAddonVariables(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) {
	setBy := map[string]addon.Addon{}
	for _, a := range remainingAddons(in, existing) {
		for _, name := range slices.Sorted(maps.Keys(a.Kubespray)) {
			value := a.Kubespray[name]
			if other, isSet := setBy[name]; isSet && fmt.Sprint(other.Kubespray[name]) != fmt.Sprint(value) {
				found.Refuse("addon", fmt.Sprintf("the addons %s and %q need different values of %s", other.Name, a.Name, name),
					"Keep one of them.")
			}
			if text, isText := value.(string); isText && ansible.IsTemplate(text) {
				value = hostvars.Template(text)
			}
			setBy[name] = a
			set.setDefault(name, value, "the addon "+a.Name, "")
			if own, _ := set.Own(name); own != nil && set.Differs(name, value) {
				found.Add(finding.Notice, "addon-variable",
					fmt.Sprintf("the addon %s would set %s, but your own value takes precedence", a.Name, name), "Its test may expect its own.")
				found.About(name)
			}
		}
	}
}

// remainingAddons are those that the cluster has after the run.
func remainingAddons(in *input.Input, existing input.Existing) []addon.Addon {
	if existing.Exists && !in.PrunesAddons() {
		return slices.Concat(in.Dropped, in.Addons)
	}
	return in.Addons
}

// SetConditionalAddonVariables follows all that chooses the network, which is what most conditions ask about.
func SetConditionalAddonVariables(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) {
	for _, a := range remainingAddons(in, existing) {
		for _, c := range a.KubesprayIf {
			if !set.satisfies(c.When) {
				continue
			}
			for _, name := range slices.Sorted(maps.Keys(c.Set)) {
				set.setDefault(name, c.Set[name], "the addon "+a.Name, c.Why)
				if own, _ := set.Own(name); own != nil && set.Differs(name, c.Set[name]) {
					found.Add(finding.Warning, "addon-variable", fmt.Sprintf("the addon %s needs %s: %v, since %s", a.Name, name, c.Set[name], c.Why),
						"Remove your own value, or change it to that one.")
					found.About(name)
				}
			}
		}
	}
}

func (set *Set) satisfies(condition map[string]string) bool {
	for name, wanted := range condition {
		if value, _ := hostvars.Literal(set.orDefault(name)); !sameValue(value, wanted) {
			return false
		}
	}
	return true
}

// orDefault is Effective, with kubespray's own default in place of nil.
func (set *Set) orDefault(name string) any {
	if value := set.Effective(name); value != nil || set.in.IsExternal() {
		return value
	}
	return set.in.Release.Facts().Defaults[name]
}

// CheckAddons compares the addons with the version of Kubernetes, the cluster's addresses, and what kubespray installs itself.
func CheckAddons(in *input.Input, existing input.Existing, set *Set, found *finding.Findings) {
	if in.Goal != input.Apply {
		return
	}
	for _, a := range in.Addons {
		if minor := set.KubeMinor(); !a.Supports(minor) {
			found.Add(finding.Error, "addon-kubernetes",
				fmt.Sprintf("the addon %q %s needs Kubernetes %s, and the cluster has 1.%d", a.Name, a.Version, a.Kubernetes, minor),
				"Choose another Kubernetes, or give the addon a version that fits and --skip-check addon-kubernetes.")
		}
		for _, name := range set.matching(a.Conflicts) {
			own, _ := hostvars.Literal(set.Effective(name))
			found.Add(finding.Error, "addon-conflict", fmt.Sprintf("with %s: %s, kubespray installs its own %s", name, own, a.Name),
				"Keep either that variable or the addon.")
			found.About(name)
		}
		checkAddonRanges(in, set, a, found)
	}
	for _, name := range in.DroppedAddons() {
		if existing.Exists && !in.PrunesAddons() {
			found.Add(finding.Warning, "addon-dropped", fmt.Sprintf("the addon %s is no longer listed", name), input.PruneHint)
		}
	}
}
