package vars

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/ansible/hostvars"
	"kud/orchestrator/internal/plan/input"
)

// mergedGates does for Ansible what mergeGates does: the last setting of a gate stands.
const mergedGates = `{{ dict((kud_own_%[1]s[inventory_hostname] | flatten | join(',')).split(',') | map('trim') | select | map('split', '=', 1))` +
	`.items() | map('join', '=') | list }}`

// SetGates gives each component every list that is meant for it. Without gates in
// cluster.yaml, the inventory's lists keep the meaning that they have in kubespray.
func SetGates(in *input.Input, set *Set, policyAPI bool) {
	if len(in.Config.Gates) == 0 {
		return
	}
	var merged []Variable
	for _, component := range slices.Sorted(maps.Keys(config.GateLists)) {
		name := config.GateLists[component]
		ofKud := component == config.APIServer && policyAPI && set.KubeMinor() < policyStable
		if !ofKud && len(set.OwnByHost(name)) == 0 && len(fileGates(in, component)) == 0 {
			continue
		}
		byHost := map[string]any{}
		for _, host := range in.Inventory.Hosts {
			lists := gateLists(in, set, "", host.Vars)
			if component != "" {
				lists = append(lists, gateLists(in, set, component, host.Vars)...)
			}
			if ofKud {
				lists = append(lists, []any{policyGate + "=true"})
			}
			byHost[host.Name] = lists
		}
		v := Variable{Name: name, Source: FromFile, Why: "the feature gates of cluster.yaml, the inventory and kud, merged"}
		if list, simple := mergeGates(byHost); simple {
			v.Value = list
		} else {
			v.Value, v.Inherited = hostvars.Template(fmt.Sprintf(mergedGates, name)), byHost
		}
		merged = append(merged, v)
	}
	for _, v := range merged {
		set.Put(v)
	}
}

// gateLists returns a host's lists for a component, the weakest first.
func gateLists(in *input.Input, set *Set, component string, hostVars map[string]any) []any {
	name := config.GateLists[component]
	extra, inExtra := in.Extra[name]
	switch {
	case !inExtra:
		own := hostvars.Layers{Fallback: set.layers.Fallback}.Get(hostVars, name) // an addon may give the fallback
		return []any{own.Raw, fileGates(in, component)}
	case set.SourceOfExtra(name) == fromExtra:
		return []any{fileGates(in, component), extra}
	default:
		return []any{extra, fileGates(in, component)}
	}
}

func fileGates(in *input.Input, component string) []any {
	settings := []any{}
	for _, gate := range in.Config.Gates {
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
		items, ok := hostvars.LiteralList(list)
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
func turnsOff(in *input.Input, name string) (off bool) {
	for _, gate := range in.Config.Gates {
		if gate.Name == name && (gate.Component == "" || gate.Component == config.APIServer) {
			off = !gate.On
		}
	}
	return off
}

// AsksForGates reports whether the user sets any feature gate.
func (set *Set) AsksForGates() bool {
	return len(set.in.Config.Gates) > 0 || slices.ContainsFunc(slices.Collect(maps.Values(config.GateLists)), func(name string) bool {
		return slices.ContainsFunc(slices.Collect(maps.Values(set.OwnByHost(name))), func(own any) bool {
			list, ok := hostvars.LiteralList(own)
			return !ok || len(list) > 0
		})
	})
}
