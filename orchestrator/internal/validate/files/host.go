package files

import (
	"maps"
	"slices"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible/hostvars"
)

type host struct {
	*cluster
	inventory.Host
	first bool
}

func (h *host) is(role inventory.Role) bool { return slices.Contains(h.Roles, role) }

// get returns the value that kubespray will see on the host.
func (h *host) get(name string) value {
	return h.Evaluated.Resolve(h.Name, name, h.layers.Get(h.Vars, name))
}

// own returns the value that the user gave the host.
func (h *host) own(name string) value {
	return h.Evaluated.Resolve(h.Name, name, h.layers.Own(h.Vars, name))
}

// ownNames lists, sorted, the variables that the user gave the host.
func (h *host) ownNames() []string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(h.Extra)), maps.Keys(h.Vars))
	slices.Sort(names)
	return slices.Compact(names)
}

type value = hostvars.Value
