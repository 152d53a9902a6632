package vars

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
)

// bySource picks the words that fit the way in which a setting was given.
func bySource(in *input.Input, key, flag, environment, file string) string {
	return map[string]string{config.FromFlag: flag, config.FromEnvironment: environment, FromFile: file}[in.Config.Source(key)]
}

// ShowFileVariables lists the file's variables that kud passes on untouched, and
// says where they overrule a host's own.
func ShowFileVariables(in *input.Input, set *Set, found *finding.Findings) {
	vars, ofKud := in.Config.File.Variables, set.list
	for _, name := range slices.Sorted(maps.Keys(vars)) {
		if !slices.ContainsFunc(ofKud, func(v Variable) bool { return v.Name == name }) {
			set.list = append(set.list,
				Variable{Name: name, Value: in.Extra[name], Source: FromFile, Why: vars[name].Key, shown: vars[name].Shown, given: true})
			warnOfOverruledHost(in, found, name)
		}
	}
	for _, name := range in.Config.File.Overridden {
		if slices.ContainsFunc(ofKud, func(v Variable) bool { return v.Name == name }) {
			continue
		}
		// Nothing tells whether text from -e is a secret.
		v := Variable{Name: name, Value: in.Extra[name], Source: fromExtra, Why: "it overrides cluster.yaml", shown: "***", given: true}
		if _, isTruth := hostvars.Truth(v.Value); isTruth {
			v.shown = nil
		}
		set.list = append(set.list, v)
	}
}

// warnOfOverruledHost quotes neither value: both may be secrets.
func warnOfOverruledHost(in *input.Input, found *finding.Findings, name string) {
	wanted, isText := hostvars.Literal(in.Extra[name])
	for _, host := range in.Inventory.Hosts {
		own, has := host.Vars[name]
		if text, ok := hostvars.Literal(own); !has || reflect.DeepEqual(own, in.Extra[name]) || (ok && isText && sameValue(text, wanted)) {
			continue
		}
		found.Add(finding.Warning, "overridden-variable",
			fmt.Sprintf("%s overrides the other value that %s has from its own variables", name, host.Name),
			"Set it in one place. A value for some hosts only goes into group_vars or a host's vars.")
		found.About(name)
		return
	}
}
