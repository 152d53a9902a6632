package plan

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
)

// mergedGates does for Ansible what mergeGates does: the last setting of a gate stands.
const mergedGates = `{{ dict((kud_own_%[1]s[inventory_hostname] | flatten | join(',')).split(',') | map('trim') | select | map('split', '=', 1))` +
	`.items() | map('join', '=') | list }}`

// setGates gives each component every list that is meant for it. Without gates in
// cluster.yaml, the inventory's lists keep the meaning that they have in kubespray.
func (p *planner) setGates() {
	if len(p.Config.Gates) == 0 {
		return
	}
	var merged []Variable
	for _, component := range slices.Sorted(maps.Keys(config.GateLists)) {
		name := config.GateLists[component]
		ofKud := component == config.APIServer && p.policyAPI && p.kubeMinor() < policyStable
		if !ofKud && len(p.ownByHost(name)) == 0 && len(p.fileGates(component)) == 0 {
			continue
		}
		byHost := map[string]any{}
		for _, host := range p.Inventory.Hosts {
			lists := p.gateLists("", host.Vars)
			if component != "" {
				lists = append(lists, p.gateLists(component, host.Vars)...)
			}
			if ofKud {
				lists = append(lists, []any{policyGate + "=true"})
			}
			byHost[host.Name] = lists
		}
		v := Variable{Name: name, Source: fromFile, Why: "the feature gates of cluster.yaml, the inventory and kud, merged"}
		if list, simple := mergeGates(byHost); simple {
			v.Value = list
		} else {
			v.Value, v.Inherited = template(fmt.Sprintf(mergedGates, name)), byHost
		}
		merged = append(merged, v)
	}
	for _, v := range merged {
		p.set(v)
	}
}

// gateLists returns a host's lists for a component, the weakest first.
func (p *planner) gateLists(component string, hostVars map[string]any) []any {
	name := config.GateLists[component]
	extra, inExtra := p.Extra[name]
	switch {
	case !inExtra:
		own, has := hostVars[name]
		if ofAddon, isSet := p.setByKud(name); !has && isSet && ofAddon.Default {
			own = ofAddon.Value
		}
		return []any{own, p.fileGates(component)}
	case p.sourceOfExtra(name) == fromExtra:
		return []any{p.fileGates(component), extra}
	default:
		return []any{extra, p.fileGates(component)}
	}
}

func (p *planner) fileGates(component string) []any {
	settings := []any{}
	for _, gate := range p.Config.Gates {
		if gate.Component == component {
			settings = append(settings, gate.String())
		}
	}
	return settings
}

// mergeGates fails where hosts differ, or only Ansible can work a list out.
func mergeGates(byHost map[string]any) (merged []string, simple bool) {
	var lists any
	for _, own := range byHost {
		if lists != nil && !reflect.DeepEqual(own, lists) {
			return nil, false
		}
		lists = own
	}
	position := map[string]int{}
	all, _ := lists.([]any)
	for _, list := range all {
		items, ok := literalList(list)
		if !ok {
			return nil, false
		}
		for setting := range strings.FieldsFuncSeq(strings.Join(items, ","), func(r rune) bool { return r == ',' }) {
			name, _, _ := strings.Cut(strings.TrimSpace(setting), "=")
			if _, known := position[name]; !known {
				position[name], merged = len(merged), append(merged, "")
			}
			merged[position[name]] = strings.TrimSpace(setting)
		}
	}
	return merged, true
}

// turnsOff reports whether cluster.yaml turns a gate of the API server off.
func (p *planner) turnsOff(name string) (off bool) {
	for _, gate := range p.Config.Gates {
		if gate.Name == name && (gate.Component == "" || gate.Component == config.APIServer) {
			off = !gate.On
		}
	}
	return off
}

func (p *planner) asksForGates() bool {
	return len(p.Config.Gates) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(config.GateLists)), func(name string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(p.ownByHost(name))), func(own any) bool {
			list, ok := literalList(own)
			return !ok || len(list) > 0
		})
	})
}

func (p *planner) listGatesStep() {
	if p.asksForGates() {
		p.add(Step{Name: FeatureGates, Log: "feature-gates.log", Description: "bring the feature gates into effect, and confirm them from the components' metrics"})
	}
}
