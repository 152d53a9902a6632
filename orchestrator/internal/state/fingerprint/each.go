package fingerprint

import (
	"maps"
	"slices"
	"strings"
)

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
		parts := map[string][]any{"kubespray's files": {files}, "group_names": {groups[host.Name]}}
		for _, vars := range []map[string]any{host.Vars, v.Extra} {
			for name, value := range vars {
				if read[name] {
					parts[name] = []any{value, v.outside[name]}
				}
			}
		}
		for _, name := range slices.Sorted(maps.Keys(own)) {
			value := own[name]
			if byHost, is := value.(map[string]any); is && strings.HasPrefix(name, "kud_own_") && byHost["hosts"] == nil {
				value = byHost[host.Name]
			}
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
