package plan

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/inventory"
	"kud/orchestrator/internal/validate/nodes"
)

// The digest is that of the release, commit 5844c02. With another, every step would run again on every cluster.
func TestReleasedDigestOfTheMachines(t *testing.T) {
	in := input(nil)
	in.Inventory.Hosts = append(in.Inventory.Hosts, inventory.Host{Name: "a2", Roles: []inventory.Role{inventory.Worker}})
	in.Observed = &Observed{Machines: map[string]*nodes.Facts{
		"n1": nodes.Parse([]string{"kud-node:machine-id=one"}, time.Time{}),
		"a2": nodes.Parse([]string{"kud-node:machine-id=two"}, time.Time{}),
	}}
	require.Equal(t, "b11e447ca41681a3f096333357df61a2", Make(in).Live.Machines)
}
