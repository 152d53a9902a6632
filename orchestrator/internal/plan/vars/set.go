// Package vars decides which variables kubespray is given.
package vars

import (
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/Masterminds/semver/v3"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/plan/input"
	"kud/orchestrator/internal/redact"
)

// Set holds the variables that kud gives kubespray, and answers what kubespray will see.
type Set struct {
	in     *input.Input
	found  *finding.Findings
	list   []Variable
	layers hostvars.Layers
	// perHost holds the entries of the templates that only pick the host's.
	perHost map[string]map[string]any
}

// NewSet returns an empty Set, which adds a finding wherever it overrides the inventory.
func NewSet(in *input.Input, found *finding.Findings) *Set {
	layers := hostvars.Layers{Imposed: map[string]any{}, Extra: in.Extra, Fallback: map[string]any{}}
	return &Set{in: in, found: found, layers: layers, perHost: map[string]map[string]any{}}
}

// Put sets a variable, in place of an earlier one of its name.
func (set *Set) Put(v Variable) {
	set.list = append(slices.DeleteFunc(set.list, func(old Variable) bool { return old.Name == v.Name }), v)
	delete(set.layers.Imposed, v.Name)
	delete(set.layers.Fallback, v.Name)
	if v.Default {
		set.layers.Fallback[v.Name] = v.Value
	} else {
		set.layers.Imposed[v.Name] = v.Value
	}
}

// OnHost returns the value that kubespray will see on a host, or nil for its own default.
func (set *Set) OnHost(host inventory.Host, name string) any {
	if byHost, has := set.perHost[name]; has {
		return byHost[host.Name]
	}
	return set.layers.Get(host.Vars, name).Raw
}

// firstWith returns the variables of the first host that has this one.
func (set *Set) firstWith(name string) map[string]any {
	for _, host := range set.in.Inventory.Hosts {
		if _, has := host.Vars[name]; has {
			return host.Vars
		}
	}
	return nil
}

// setDefault sets a variable for the hosts that have no value of their own.
func (set *Set) setDefault(name string, value any, source, why string) {
	_, inExtra := set.in.Extra[name]
	if !inExtra && (len(set.in.Inventory.Hosts) == 0 || len(set.OwnByHost(name)) < len(set.in.Inventory.Hosts)) {
		set.Put(Variable{Name: name, Value: value, Source: source, Why: why, Default: true})
	}
}

// impose sets a variable over the inventory, and says so where they disagree.
func (set *Set) impose(name string, value any, source, why string) {
	set.Put(Variable{Name: name, Value: value, Source: source, Why: why})
	if source == fromExtra {
		return
	}
	for _, host := range set.in.Inventory.Hosts {
		if own, ok := hostvars.Literal(host.Vars[name]); ok && !sameValue(own, fmt.Sprint(value)) {
			hint := fmt.Sprintf("Remove it from the inventory, or insist with -e %s=VALUE.", name)
			switch source {
			case FromCluster:
				hint = "kud does not change this on a running cluster. Correct the inventory."
			case fromKud, FromFile:
				hint = "Remove it from the inventory."
			}
			set.found.Add(finding.Warning, "overridden-variable",
				fmt.Sprintf("the inventory gives %s %s=%s, but kud passes %v (%s)", host.Name, name, redact.URL(own),
					redact.URL(fmt.Sprint(value)), source), hint)
			return
		}
	}
}

// keep holds a running cluster to what it was built with, unless -e or cluster.yaml insists.
func keep(in *input.Input, existing input.Existing, set *Set, name string) bool {
	value, known := existing.BuiltWith[name]
	if _, insisted := in.Extra[name]; !known || insisted {
		return false
	}
	set.impose(name, value, FromCluster, "a living cluster keeps it")
	return true
}

// Own returns the user's value: from -e, cluster.yaml, or the first host that has one.
func (set *Set) Own(name string) (value any, source string) {
	if value, ok := set.in.Extra[name]; ok {
		return value, set.SourceOfExtra(name)
	}
	if own := set.layers.Own(set.firstWith(name), name); own.Defined {
		return own.Raw, FromInventory
	}
	return nil, ""
}

// OwnByHost returns the user's value on each host that has one.
func (set *Set) OwnByHost(name string) map[string]any {
	values := map[string]any{}
	for _, host := range set.in.Inventory.Hosts {
		if own := set.layers.Own(host.Vars, name); own.Defined {
			values[host.Name] = own.Raw
		}
	}
	return values
}

// Effective returns the value that kubespray will see, or nil for its own default.
func (set *Set) Effective(name string) any {
	return set.layers.Get(set.firstWith(name), name).Raw
}

func (set *Set) mayBeOn(name string) bool {
	on, known := hostvars.Truth(set.Effective(name))
	return on || (!known && set.Effective(name) != nil)
}

// SourceOfExtra tells a variable of cluster.yaml from one of -e.
func (set *Set) SourceOfExtra(name string) string {
	if _, ok := set.in.Config.File.Variables[name]; ok {
		return FromFile
	}
	return fromExtra
}

// Differs reports whether a variable has, or could have, another value than these on some host.
func (set *Set) Differs(name string, usual ...any) bool {
	values := slices.Collect(maps.Values(set.OwnByHost(name)))
	if imposed, has := set.layers.Imposed[name]; has {
		values = []any{imposed}
	} else if fallback, has := set.layers.Fallback[name]; has {
		values = append(values, fallback)
	}
	// The text "false" differs from false: most of kubespray's conditions take it for true.
	return slices.ContainsFunc(values, func(value any) bool {
		return !slices.ContainsFunc(usual, func(one any) bool { return reflect.DeepEqual(one, value) })
	})
}

// Shown returns the variables in the order in which they were set, with the secrets of cluster.yaml hidden from their shown form.
func (set *Set) Shown() []Variable {
	list, secrets := slices.Clone(set.list), set.in.Secrets()
	for i, v := range list {
		if secrets != nil && v.shown == nil && (v.Source == fromKud || v.Source == fromMirror || v.Source == FromFile) {
			list[i].shown = Masked(v.Shown(), secrets)
		}
	}
	return list
}

// sameValue ignores the differences that kud itself translates.
func sameValue(own, imposed string) bool {
	if imposed == "true" || imposed == "false" {
		is, ok := hostvars.Truth(own)
		return ok && fmt.Sprint(is) == imposed
	}
	return own == imposed || own == "v"+imposed
}

// KubeMinor returns the cluster's minor version, or 0 when kud cannot tell.
func (set *Set) KubeMinor() uint64 {
	text, _ := hostvars.Literal(set.Effective(input.KubeVersion))
	if set.in.External != nil {
		text = set.in.External.Version
	}
	if version, err := semver.NewVersion(text); err == nil {
		return version.Minor()
	}
	return 0
}
