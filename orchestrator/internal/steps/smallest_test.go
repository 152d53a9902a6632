package steps_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cluster/rolling"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/driver/workdir"
	"kud/orchestrator/internal/engine"
	release "kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/plan/rollout"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/steps/kubespray"
)

// silentAPI stands in for one that no run may need.
type silentAPI struct{}

func (silentAPI) Connect(context.Context, time.Duration, *engine.Output) (*kube.Client, error) {
	return nil, errors.New("it does not answer")
}

func (silentAPI) Disconnect() {}

// smallestRun changes the variable v on all hosts, one at a time.
func (s *site) smallestRun() (step kubespray.Step, before state.Applied) {
	hosts := s.hosts.Members()
	given := func(hash string) state.Applied {
		return state.NewApplied(hosts, hosts[:2], map[string][]string{"v": slices.Repeat([]string{hash}, len(hosts))})
	}
	run := &rollout.Run{Hosts: hosts}
	for _, host := range hosts {
		run.Edits = append(run.Edits, rollout.Edit{
			Host: host, Places: []string{"roles/a.yml:1"}, Writes: map[string]string{"/k": "digest"}, Restarts: []string{"kubelet"},
		})
	}
	p := &plan.Plan{Change: plan.Change{Playbook: release.Cluster, Variables: []string{"v"}, Smallest: run}}
	require.NoError(s, s.store.Note(func(journal *state.Journal) { journal.Applied = new(given("old")) }))
	playbooks := s.playbooks(p)
	playbooks.Tools.Kubespray, playbooks.Work = s.TempDir(), workdir.Dir(s.TempDir())
	return kubespray.Step{
		Plan: p, Kubespray: playbooks, Hosts: s.hosts, Nodes: s.nodes, API: silentAPI{}, Store: s.store, Given: &kubespray.Given{Applied: given("new")},
		Roller: rolling.Roller{Hosts: s.hosts, Nodes: s.nodes, API: silentAPI{}},
	}, given("old")
}

const save, write, restart = "Save the managed files: ", "cluster.yml:", "Restart what has changed: "

func TestTheSmallestRunEndsOneHostBeforeItBeginsTheNext(t *testing.T) {
	s := newSite(t)
	step, _ := s.smallestRun()
	require.NoError(t, s.run(step.Work()))
	require.Equal(t, []string{save + "c1", write, restart + "c1", save + "c2", write, restart + "c2", save + "w1", write, restart + "w1"}, s.nodes.ran)
	require.Equal(t, []string{"w1"}, s.nodes.playbooks["cluster.yml"].Limit)
	require.Subset(t, s.nodes.scripts["Restart what has changed"].ArgumentsFor("w1"), []string{"expect=digest /k", "restart=kubelet"})
	require.Equal(t, step.Given.Applied.Variables, s.store.Journal().Applied.Variables)
}

func TestAChangeThatIsUndoneStaysPendingAndGoesNoFurther(t *testing.T) {
	s := newSite(t)
	step, before := s.smallestRun()
	s.nodes.during["Restart what has changed"] = func() error {
		// Were kud killed now, the next run would compare every host.
		_, doubted, _ := s.journal().Applied.Compare(before)
		require.Equal(t, s.hosts.Members(), doubted)
		if !slices.Contains(s.nodes.ran, restart+"c2") {
			return nil
		}
		return &ansible.Error{Failures: []ansible.HostFailure{{
			Host: "c2", Message: "non-zero return code\nkud:restarted=etcd\nkubelet does not start: bad flag\nThe host has its old files again, and is healthy.",
		}}}
	}
	err := s.run(step.Work())
	require.ErrorContains(t, err, "c2: kubelet does not start: bad flag\nThe host has its old files again, and is healthy.\nIt has reached c1, and no other host")
	require.Equal(t, restart+"c2", s.nodes.ran[len(s.nodes.ran)-1])

	_, back, _ := s.journal().Applied.Compare(before)
	_, pending, _ := s.journal().Applied.Compare(step.Given.Applied)
	require.Equal(t, []string{"c1"}, back)
	require.Equal(t, s.hosts.Members(), pending)
}

func TestFilesThatKubesprayHasHalfWrittenArePutBack(t *testing.T) {
	s := newSite(t)
	step, before := s.smallestRun()
	s.nodes.fail("cluster.yml")
	s.nodes.reports["Undo the change"] = map[string]any{"c1": ansible.Answer{"undone": {"yes"}}}
	require.ErrorContains(t, s.run(step.Work()), "cluster.yml broke\nNo other host was changed")
	require.Equal(t, []string{save + "c1", write, "Undo the change: c1"}, s.nodes.ran)
	require.Equal(t, before.Variables, s.journal().Applied.Variables)
}
