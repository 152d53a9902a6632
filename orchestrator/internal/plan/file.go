package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/finding"
)

// DropBeatenVariables leaves cluster.yaml the variables that nothing beats, while Extra holds only those of -e.
func (in *Input) DropBeatenVariables() {
	cfg := &in.Config
	vars := maps.Clone(cfg.File.Variables)
	for _, name := range slices.Sorted(maps.Keys(in.Extra)) {
		if _, both := cfg.File.Variables[name]; both {
			cfg.File.Beaten = append(cfg.File.Beaten, name)
		}
		delete(vars, name)
		if name == kubeletDriver || name == systemdCgroup {
			delete(vars, kubeletDriver)
			delete(vars, systemdCgroup)
		}
	}
	if cfg.Runtime != "" {
		delete(vars, "container_manager")
	}
	if cfg.Debug && cfg.Source("debug") != fromFile {
		delete(vars, "kube_log_level")
	}
	cfg.File.Variables = vars

	addons := map[string]map[string]any{}
	for addon, values := range cfg.AddonValues {
		addons[addon] = maps.Clone(values)
		for name := range in.Extra {
			delete(addons[addon], name)
		}
	}
	cfg.AddonValues = addons
}

func (p *planner) sourceOfExtra(name string) string {
	if _, ok := p.Config.File.Variables[name]; ok {
		return fromFile
	}
	return fromExtra
}

// bySource picks the words that fit the way in which a setting was given.
func (p *planner) bySource(key, flag, environment, file string) string {
	return map[string]string{config.FromFlag: flag, config.FromEnvironment: environment, fromFile: file}[p.Config.Source(key)]
}

func (p *planner) lastFindingIsAbout(variable string) {
	(*p.found)[len(*p.found)-1].Variable = variable
}

// showFileVariables lists the file's variables that kud passes on untouched, and
// says where they overrule a host's own.
func (p *planner) showFileVariables() {
	vars, set := p.Config.File.Variables, len(p.plan.Variables)
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if !slices.ContainsFunc(p.plan.Variables[:set], func(v Variable) bool { return v.Name == name }) {
			p.plan.Variables = append(p.plan.Variables,
				Variable{Name: name, Value: p.Extra[name], Source: fromFile, Why: vars[name].Key, shown: vars[name].Shown, given: true})
			p.warnOfOverruledHost(name)
		}
	}
	for _, name := range p.Config.File.Beaten {
		if slices.ContainsFunc(p.plan.Variables[:set], func(v Variable) bool { return v.Name == name }) {
			continue
		}
		// Nothing tells whether text from -e is a secret.
		v := Variable{Name: name, Value: p.Extra[name], Source: fromExtra, Why: "it beats cluster.yaml", shown: "***", given: true}
		if _, isTruth := truth(v.Value); isTruth {
			v.shown = nil
		}
		p.plan.Variables = append(p.plan.Variables, v)
	}
}

// warnOfOverruledHost quotes neither value: both may be secrets.
func (p *planner) warnOfOverruledHost(name string) {
	wanted, isText := literal(p.Extra[name])
	for _, host := range p.Inventory.Hosts {
		own, has := host.Vars[name]
		if text, ok := literal(own); !has || reflect.DeepEqual(own, p.Extra[name]) || (ok && isText && sameValue(text, wanted)) {
			continue
		}
		p.found.Add(finding.Warning, "overridden-variable", fmt.Sprintf("%s beats the other value that %s has from its own variables", name, host.Name),
			"Set it in one place. A value for some hosts only goes into group_vars or a host's vars.")
		p.lastFindingIsAbout(name)
		return
	}
}
