package state

import (
	"slices"

	"kud/inventory"
)

// Member is a host that kud has had in the cluster. It is kept so that the host can be removed once it has left the inventory.
type Member struct {
	Name    string           `json:"name"`
	Address string           `json:"address"`
	Roles   []inventory.Role `json:"roles"`
	// Machine is its machine id, which tells it from another that has got its address.
	Machine string `json:"machine,omitempty"`
	// Vars holds its ip, and those of its connection variables that are no secrets.
	Vars map[string]string `json:"vars,omitempty"`
}

// Serves reports whether the host is of the control plane or of etcd.
func (m Member) Serves() bool {
	return slices.Contains(m.Roles, inventory.ControlPlane) || slices.Contains(m.Roles, inventory.Etcd)
}

// Upgrade is one that has begun and not ended.
type Upgrade struct {
	From string `json:"from"`
	To   string `json:"to"`
	// Cordoned holds the nodes that were so before, and are to stay so.
	Cordoned []string `json:"cordoned,omitempty"`
	// Done holds the hosts that runs with --limit have finished.
	Done []string `json:"done,omitempty"`
	// Paused is set between such runs, when no host is half done.
	Paused bool `json:"paused,omitempty"`
}
