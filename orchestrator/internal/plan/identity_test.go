package plan

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/inventory"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/validate/nodes"
)

func TestIdentity(t *testing.T) {
	const ours, theirs = "feature=joined authority=ours etcd-authority=e1", "feature=joined authority=theirs etcd-authority=e2"
	known, here := Trust{Authority: "ours"}, state.Record{Installed: true, Addresses: []string{addressOf("c1")}}
	there := state.Record{Installed: true, Addresses: []string{"192.0.2.1"}}
	for name, c := range map[string]struct {
		goal   Goal
		trust  Trust
		record state.Record
		// said holds the reports of c1, c2 and w1.
		said [3]string
		want string
	}{
		"its own hosts, and a new one": {Apply, known, here, [3]string{ours, ours, ""}, ""},
		"a worker of another":          {Apply, known, here, [3]string{ours, ours, theirs}, "w1: it belongs to another cluster"},
		"with no state": {Reset, Trust{}, state.Record{}, [3]string{ours, ours, theirs},
			"w1: it belongs to another cluster"},
		"a first control plane of another": {Renew, known, here, [3]string{theirs, ours, ours}, "c1: it belongs to another cluster"},
		"an etcd member of another": {Apply, known, here, [3]string{ours, "etcd-authority=e2", ""},
			"c2: it belongs to another cluster"},
		"a new cluster over a used worker": {Apply, Trust{}, state.Record{}, [3]string{"", "", theirs}, "another cluster still has w1"},
		"a new cluster over a used etcd": {Apply, Trust{}, state.Record{}, [3]string{"", "etcd-in-use=yes", ""},
			"another cluster still has c2"},
		"a reset that broke off": {Reset, known, here, [3]string{"", "", ours}, ""},
		"a reset of another":     {Reset, known, here, [3]string{theirs, theirs, theirs}, "hold another cluster, not edge"},
		"a reset of a neighbour": {Reset, Trust{Neighbour: "s"}, state.Record{}, [3]string{theirs},
			"hold the cluster s, not edge"},
		"a reset under another name":         {Reset, Trust{Name: "s"}, state.Record{}, [3]string{theirs}, "hold the cluster s, not edge"},
		"a reset by a second admin":          {Reset, Trust{Name: "edge"}, state.Record{}, [3]string{ours}, ""},
		"a reset of other, bare hosts":       {Reset, known, there, [3]string{}, "is one of the cluster edge"},
		"an apply to another":                {Apply, known, there, [3]string{theirs}, "hold another cluster, not edge"},
		"an apply to one that is built anew": {Apply, known, here, [3]string{theirs}, ""},
		"an apply to new, bare hosts":        {Apply, known, there, [3]string{}, ""},
	} {
		t.Run(name, func(t *testing.T) {
			in := sample(nil)
			in.Goal, in.Record, in.Config.Sources = c.goal, c.record, map[string]string{"name": "flag"}
			in.Inventory, in.Observed = &inventory.Inventory{}, &Observed{Machines: map[string]*nodes.Facts{}}
			for i, name := range hosts("c1 c2 w1") {
				in.Inventory.Hosts = append(in.Inventory.Hosts, world{}.host(name))
				in.Observed.Add(world{}.host(name), strings.Fields(strings.ReplaceAll(" "+c.said[i], " ", " kud:")))
			}
			if err := CheckIdentity(in, c.trust).Err(); c.want == "" {
				require.NoError(t, err)
			} else {
				require.ErrorContains(t, err, c.want)
			}
		})
	}
}
