package inventory_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/inventory"
)

func TestParseKeepsAnsiblesOrderAndLeavesOutHostsWithoutARole(t *testing.T) {
	inv, err := inventory.Parse([]byte(`{
		"_meta": {"hostvars": {"z": {"ansible_host": "new", "ansible_ssh_host": "old"}, "a": {"ansible_host": "192.0.2.1"}}},
		"all": {"children": ["ungrouped", "kube_control_plane", "kube-node", "etcd"]},
		"ungrouped": {"hosts": ["bastion"]},
		"kube_control_plane": {"hosts": ["z"], "children": ["rack"]},
		"rack": {"hosts": ["a", "z"]},
		"kube-node": {"hosts": ["w", "a"]},
		"etcd": {"hosts": ["a"]}}`))
	require.NoError(t, err)
	for i := range inv.Hosts {
		inv.Hosts[i].Vars = nil
	}
	require.Equal(t, []inventory.Host{
		{Name: "z", Address: "old", Roles: []inventory.Role{inventory.ControlPlane}},
		{Name: "a", Address: "192.0.2.1", Roles: []inventory.Role{inventory.ControlPlane, inventory.Etcd, inventory.Worker}},
		{Name: "w", Address: "w", Roles: []inventory.Role{inventory.Worker}},
	}, inv.Hosts)
	require.Equal(t, []string{"a", "w"}, inv.Names(inventory.Worker, inventory.Etcd))
	require.Contains(t, inv.Groups["all"], "bastion")
}
