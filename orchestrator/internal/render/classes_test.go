package render

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/inventory"
)

func TestHostsThatDifferOnlyInAddressesAreRenderedOnce(t *testing.T) {
	server, worker := []inventory.Role{inventory.ControlPlane, inventory.Etcd}, []inventory.Role{inventory.Worker}
	hosts := &inventory.Inventory{Groups: map[string][]string{"calico_rr": {"reflector"}}, Hosts: []inventory.Host{
		{Name: "c1", Roles: server}, {Name: "c2", Roles: server}, {Name: "c3", Roles: server},
		{Name: "w1", Roles: worker, Vars: map[string]any{"ip": "192.0.2.1", "ansible_port": 22.0}},
		{Name: "w2", Roles: worker, Vars: map[string]any{"ip": "192.0.2.2", "ansible_port": 23.0}},
		{Name: "reflector", Roles: worker, Vars: map[string]any{"ip": "192.0.2.3", "ansible_port": 22.0}},
		{Name: "template", Roles: worker, Vars: map[string]any{"ip": "{{ x }}", "ansible_port": 22.0}},
		{Name: "labelled", Roles: worker, Vars: map[string]any{"ip": "192.0.2.5", "ansible_port": 22.0, "node_labels": nil}},
	}}
	require.Equal(t, []class{
		{Host: "c1"}, {"c2", []string{"c3"}}, {"w1", []string{"w2"}}, {Host: "reflector"}, {Host: "template"}, {Host: "labelled"},
	}, classify(hosts, false))
	require.Len(t, classify(hosts, true), len(hosts.Hosts))
}
