package fingerprint

import (
	"maps"
	"slices"
	"strings"
)

// CheckoutFiles stands among the variables for the content of the checkout.
const CheckoutFiles = "kubespray's files"

// Each hashes what Kubespray does, but variable by variable and host by host, so that a change can be named.
// A host that lacks a variable has "".
func (v *Variables) Each(checkout *Source, addons []*Source, own map[string]any) map[string][]string {
	const length = 12
	read := v.readBy(checkout, addons)
	groups := map[string][]string{}
	named := v.groups(checkout, read)
	for _, group := range slices.Sorted(maps.Keys(named)) {
		for _, host := range named[group] {
			groups[host] = append(groups[host], group)
		}
	}
	hosts, files, hashes := v.Inventory.Hosts, checkout.Files(), map[string][]string{}
	for i, host := range hosts {
		parts := map[string][]any{CheckoutFiles: {files}, "group_names": {groups[host.Name]}}
		for _, vars := range []map[string]any{host.Vars, v.Extra} {
			for name, value := range vars {
				if read[name] {
					parts[name] = []any{value, v.outside[name]}
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(own)) {
			value := ownValue(own, name, host.Name)
			name = strings.TrimPrefix(strings.TrimPrefix(name, "default "), "kud_own_")
			parts[name] = append(parts[name], value)
		}
		for name, values := range parts {
			if hashes[name] == nil {
				hashes[name] = make([]string, len(hosts))
			}
			hash := Of(values...)
			hashes[name][i] = hash[:min(length, len(hash))]
		}
	}
	return hashes
}

func ownValue(own map[string]any, name, host string) any {
	if byHost, is := own[name].(map[string]any); is && strings.HasPrefix(name, "kud_own_") && byHost["hosts"] == nil {
		return byHost[host]
	}
	return own[name]
}

// Value returns what a host has of a variable that Each has hashed: the user's own value, or else kud's.
func (v *Variables) Value(name string, host int, own map[string]any) (value any, has bool) {
	target := v.Inventory.Hosts[host]
	if name == "group_names" {
		var groups []any
		for _, group := range slices.Sorted(maps.Keys(v.Inventory.Groups)) {
			if group != "all" && slices.Contains(v.Inventory.Groups[group], target.Name) {
				groups = append(groups, group)
			}
		}
		return groups, true
	}
	// What kud imposes is made from the user's value, where there is one.
	for _, vars := range []map[string]any{v.Extra, target.Vars} {
		if value, has = vars[name]; has {
			return value, true
		}
	}
	for _, key := range []string{"kud_own_" + name, name, "default " + name} {
		if _, has = own[key]; has {
			return ownValue(own, key, target.Name), true
		}
	}
	return nil, false
}
