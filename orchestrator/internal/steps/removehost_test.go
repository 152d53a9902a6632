package steps_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/steps/removehost"
)

const identify, leaveEtcd, removeNode, forget = "Log in to old", "Take old out of etcd", "remove-node.yml", "Remove kud's own files"

// removal is of the worker old, which still answers.
func removal(t *testing.T) (*site, *removehost.Step) {
	s := newSite(t)
	old := state.Member{Name: "old", Address: "192.0.2.9", Machine: "m-old", Roles: []inventory.Role{inventory.Worker}}
	s.have(state.Record{Members: []state.Member{{Name: "c1"}, old}})
	s.store.Amend(func(journal *state.Journal) { journal.Applied = &state.Applied{Hosts: []string{"c1", "old"}} })
	s.nodes.reports[identify] = map[string]any{"old": ansible.Answer{"machine": {"m-old"}, "authority": {ourCA}}}
	return s, &removehost.Step{
		Host:  plan.RemovedHost{Member: old, Node: &plan.Node{Name: "old.example", Ready: true}},
		Hosts: s.hosts, Kubespray: s.playbooks(&plan.Plan{}), Nodes: s.nodes, Store: s.store,
	}
}

func TestARemovedHostIsResetAndForgotten(t *testing.T) {
	s, step := removal(t)
	s.hosts.Hosts[0].Vars = map[string]any{"ansible_user": "admin", "ansible_port": 2022, "ansible_connection": "local", "ip": "192.0.2.1"}
	step.Host.Vars = map[string]string{"ip": "192.0.2.99", "ansible_ssh_private_key_file": "/another/machine/key"}
	require.NoError(t, s.run(step.Work()))

	require.Equal(t, []string{identify + ": old", removeNode + ": old", forget + ": old"}, s.nodes.ran)
	playbook := s.nodes.playbooks[removeNode]
	require.Equal(t, map[string]any{"node": "old", "kube_override_hostname": "old.example", "skip_confirmation": true, "reset_nodes": true},
		playbook.Vars)
	require.Nil(t, playbook.Limit)
	// With the first host's ansible_connection, the reset would hit the control node.
	login := map[string]any{"ansible_host": "192.0.2.9", "ansible_user": "admin", "ip": "192.0.2.99"}
	for _, overlays := range [][]any{playbook.Overlays, s.nodes.scripts[identify].Overlays, s.nodes.scripts[forget].Overlays} {
		require.Equal(t, []any{ansible.Group("kube_node", map[string]any{"old": login})}, overlays)
	}
	require.Equal(t, []state.Member{{Name: "c1"}}, s.record().Members)
	require.Equal(t, []string{"c1"}, s.store.Journal().Applied.Hosts)
}

func TestAnotherMachineAtTheAddressIsNeverReset(t *testing.T) {
	const stranger = "the machine at 192.0.2.9 is not the one"
	for name, c := range map[string]struct {
		recorded string
		answer   ansible.Answer
		said     string
	}{
		"another machine": {"m-old", ansible.Answer{"machine": {"m-new"}}, stranger},
		"no machine id":   {"", ansible.Answer{}, stranger},
		"another cluster": {"m-old", ansible.Answer{"machine": {"m-old"}, "authority": {otherCA}}, "it has since joined another cluster"},
		"no answer":       {"m-old", nil, "must not be started again"},
	} {
		t.Run(name, func(t *testing.T) {
			s, step := removal(t)
			if step.Host.Machine, s.nodes.reports[identify]["old"] = c.recorded, c.answer; c.answer == nil {
				s.nodes.fail(identify)
				step.Host.Node.Ready = false
			}
			require.NoError(t, s.run(step.Work()))
			require.Equal(t, []string{identify + ": old", removeNode + ": old"}, s.nodes.ran)
			playbook := s.nodes.playbooks[removeNode]
			require.Equal(t, false, playbook.Vars["reset_nodes"])
			require.Equal(t, []string{"old"}, playbook.Limit)
			require.Equal(t, c.answer == nil, playbook.Vars["allow_ungraceful_removal"] == true)
			require.Contains(t, s.said, c.said)
			require.Len(t, s.record().Members, 1)
		})
	}
}

func TestAHostLeavesEtcdThroughAHealthyMember(t *testing.T) {
	s, step := removal(t)
	step.Host.Etcd, s.hosts.Observed.Etcd[0].Healthy = &plan.EtcdMember{ID: "8e9e"}, false
	step.Host.Rebuilt = true
	require.NoError(t, s.run(step.Work()))
	require.Equal(t, []string{leaveEtcd + ": c2"}, s.nodes.ran, "a rebuilt host stays a node")
	require.Equal(t, []string{"8e9e"}, s.nodes.scripts[leaveEtcd].Arguments)

	s.nodes.ran, step.Host.Rebuilt, s.hosts.Observed.Etcd[1].Healthy = nil, false, false
	require.ErrorContains(t, s.run(step.Work()), "no host of the inventory has a healthy member")
	require.Empty(t, s.nodes.ran)
}

func TestAFailedRemovalStopsAndKeepsTheHostOnRecord(t *testing.T) {
	for broken, runs := range map[string]int{leaveEtcd: 1, removeNode: 3, forget: 4} {
		s, step := removal(t)
		step.Host.Etcd = &plan.EtcdMember{ID: "8e9e"}
		s.nodes.fail(broken)
		require.EqualError(t, s.run(step.Work()), broken+" broke")
		require.Len(t, s.nodes.ran, runs)
		require.Len(t, s.record().Members, 2)
	}
}
