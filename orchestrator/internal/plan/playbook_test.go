package plan

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan/vars"
	"kud/orchestrator/internal/state"
)

// replan decides anew for c1, w1 and w2, with kubespray to run and these hashes of a variable before and now.
func replan(adjust func(*Input), last state.Applied, name, now string) *Plan {
	three := hosts("c1 w1 w2")
	p := world{has: three, wants: three, adjust: adjust}.plan()
	p.Change.Batches, p.Change.Waiting = nil, nil
	p.Decide(state.Journal{}, nil, Selection{})
	p.ChoosePlaybook(&last, given(name, now), Selection{})
	return p
}

func given(name, hashes string) state.Applied {
	return state.NewApplied(hosts("c1 w1 w2"), hosts("c1"), map[string][]string{name: hosts(hashes)})
}

func TestTheConfirmationNamesTheHostsOfTheRun(t *testing.T) {
	for _, c := range []struct {
		variable, now string
		adjust        func(*Input)
		runs, waits   string
	}{
		{"node_labels", "a a b", nil, "w2", ""},
		{"node_labels", "a a b", limit("w2"), "w2", ""},
		{"node_labels", "a b b", limit("w2"), "w2", "w1"},
		{"node_labels", "b a a", nil, "c1, w1, w2", ""},
		{"node_labels", "b a a", limit("c1"), "c1", ""},
		{"access_ip", "a a b", nil, "c1, w1, w2", ""},
	} {
		p := replan(c.adjust, given(c.variable, "a a a"), c.variable, c.now)
		require.Contains(t, p.step(Kubespray).Impact, "the kubelet on "+c.runs+"\n", "%+v", c)
		require.Equal(t, fmt.Sprint(hosts(c.waits)), fmt.Sprint(p.Change.Waiting), "%+v", c)
		require.Len(t, p.Change.Hosts(), len(hosts(c.runs)))
		require.Equal(t, c.runs[0] == 'c', p.Confirms(ControlPlane))
	}
}

func TestALimitedRunIsNotAskedForAgain(t *testing.T) {
	last, now := given("kubelet_max_pods", "a a a"), given("kubelet_max_pods", "a b b")
	last.Begin(hosts("w2"), false)
	require.Equal(t, hosts("w1"), replan(nil, last.Advance(now, hosts("w2")), "kubelet_max_pods", "a b b").Change.Hosts())
}

func TestAnInterruptedRepairGoesOnUnasked(t *testing.T) {
	last := given("v", "a a a")
	last.Begin(last.Hosts, true)
	p := replan(nil, last, "v", "a a a")
	require.Equal(t, kubespray.Cluster, p.Change.Playbook)
	require.Empty(t, p.Impacts())

	last.Begin(hosts("w1"), false)
	last.Begin(hosts("w1"), true)
	require.NotEmpty(t, replan(nil, last, "v", "a a a").Impacts(Required))
}

func TestPendingSettingsAreOffered(t *testing.T) {
	p := world{has: hosts("c1"), wants: hosts("c1")}.plan()
	require.Equal(t, Verify, p.step(ControlPlane).Decision)
	p.Change.Pending = []component.Difference{{Component: component.APIServer, Host: "c1", Settings: []string{"--audit-log-path"}}}
	p.step(ControlPlane).Decision = Run
	p.describeRestarts(&state.Applied{})
	require.Empty(t, p.Impacts(Required))
	require.Contains(t, p.Impacts(Offered)[0], "kube-apiserver on c1 (--audit-log-path)")
	p.DeclineOffers()
	require.True(t, p.HoldsSettingsBack())
}

func TestAMirrorThatTheRecordLacksIsNotDroppedUnasked(t *testing.T) {
	hashes := map[string][]string{}
	for name := range vars.DownloadSites {
		hashes[name] = []string{"a"}
	}
	last := state.NewApplied(hosts("c1 w1 w2"), hosts("c1"), hashes)
	require.ErrorContains(t, replan(nil, last, "v", "a").Findings.Err(), "KUD_MIRROR_FILES")
	p := replan(func(in *Input) { in.Config.AskedMirror.Files = config.None }, last, "v", "a")
	require.NoError(t, p.Findings.Err())
	require.True(t, p.Wanted.NewSources)
}
