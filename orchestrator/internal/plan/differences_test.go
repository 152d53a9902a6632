package plan

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/inventory"
	"kud/orchestrator/internal/diff"
)

func TestARestartSaysWhenTheAPIWillBeDown(t *testing.T) {
	in := sample(nil)
	restart := func(component string) string {
		return describeChanges(diff.Changes{{Host: "n1", Restarts: []string{component}}}, nil, Make(in).Change)
	}
	require.Equal(t, "it restarts kubelet on n1", restart("kubelet"))
	require.Equal(t, "it restarts kube-apiserver on n1\nthe API is down meanwhile, since no other host runs kube-apiserver", restart("kube-apiserver"))

	in.Inventory.Hosts = append(in.Inventory.Hosts, inventory.Host{Name: "n2", Roles: []inventory.Role{inventory.ControlPlane}})
	require.Equal(t, "it restarts kube-apiserver on n1", restart("kube-apiserver"))
	require.Contains(t, restart("etcd"), "no other host runs etcd")
}
