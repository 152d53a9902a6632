package rule

import (
	"maps"
	"slices"

	"github.com/Masterminds/semver/v3"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible/hostvars"
)

// Host is a member of the cluster.
type Host struct {
	*Cluster
	inventory.Host
	// First marks the first of the hosts, which is of the control plane if there is one.
	First bool

	ownNames []string
}

// Is reports whether the host has a role.
func (h *Host) Is(role inventory.Role) bool { return slices.Contains(h.Roles, role) }

// Get returns the value that kubespray will see on the host.
func (h *Host) Get(name string) Value {
	return h.Evaluated.Resolve(h.Name, name, h.layers.Get(h.Vars, name))
}

// Own returns the value that the user gave the host.
func (h *Host) Own(name string) Value {
	return h.Evaluated.Resolve(h.Name, name, h.layers.Own(h.Vars, name))
}

// OwnNames lists, sorted, the variables that the user gave the host.
func (h *Host) OwnNames() []string {
	if h.ownNames == nil {
		names := slices.AppendSeq(slices.Collect(maps.Keys(h.Extra)), maps.Keys(h.Vars))
		slices.Sort(names)
		h.ownNames = slices.Compact(names)
	}
	return slices.Clone(h.ownNames)
}

// Value is what Get and Own return.
type Value = hostvars.Value

// OverSSH reports whether Ansible reaches the host by SSH.
func (h *Host) OverSSH() bool {
	connection := h.Own("ansible_connection")
	return !connection.Defined || connection.Is("ssh", "smart", "paramiko", "ansible.builtin.ssh")
}

// Addressed reports whether the inventory gives a host any address.
func Addressed(h inventory.Host) bool {
	return slices.ContainsFunc([]string{"ansible_host", "ansible_ssh_host", "ip", "ip6"},
		func(name string) bool { return h.Vars[name] != nil })
}

// Plugin returns the network plugin.
func (h *Host) Plugin() Value { return h.Get("kube_network_plugin") }

// KubeMinor is 0 when kud cannot tell.
func (h *Host) KubeMinor() int {
	if version, err := semver.NewVersion(h.Get("kube_version").String()); err == nil {
		return int(version.Minor())
	}
	return 0
}
