package steps_test

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/load"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/steps/preflight"
)

// sharedByAnother returns the Secret's content after another machine's run.
func sharedByAnother(t *testing.T) []byte {
	s, api := newSite(t), newAPI()
	s.have(state.Record{Name: "theirs", Inventory: "/their/hosts.ini", Installed: true, Kubespray: "v2.30.0"},
		plan.Kubespray, "addon/theirs")
	require.NoError(t, s.store.Share(t.Context(), api.client))
	return s.packedRecord(api)
}

// withOwnState is a machine that has built the cluster with ourCA.
func withOwnState(t *testing.T) *site {
	s := newSite(t)
	s.have(state.Record{Name: "edge", Inventory: "/hosts.ini", Addresses: []string{"192.0.2.1"}, Installed: true, Kubespray: "v2.29.1"},
		plan.Kubespray, "addon/ours")
	s.write(s.store.Folder.Kubeconfig(), adminConf(ourCA))
	return s
}

// preflight starts a run from the files, on nodes that have this CA and this record.
func (s *site) preflight(goal plan.Goal, authority string, record []byte) preflight.Step {
	s.nodes.reports["preflight.yml"] = map[string]any{"c1": []string{
		"kud:feature=joined", "kud:authority=" + authority, "kud:api-version=1.34.3", "kud:node=c1",
		"kud:record=" + base64.StdEncoding.EncodeToString(record),
	}}
	s.store, s.said = &cluster.Store{Folder: s.store.Folder}, ""
	c := &load.Cluster{Input: plan.Input{
		Goal: goal, Config: config.Config{Name: "edge", Inventory: "/hosts.ini"},
		Folder: s.store.Folder, Record: s.record(), Inventory: s.hosts.Inventory,
	}}
	s.store.Open(&c.Findings)
	step := preflight.Step{Cluster: c, Nodes: s.nodes, API: &cluster.API{}, Store: s.store, Lock: &cluster.Lock{}}
	require.NoError(s, s.run(step.Work()))
	return step
}

func TestSharingKeepsOneMachinesPathsOutOfTheCluster(t *testing.T) {
	s, api := withOwnState(t), newAPI()
	s.store.MarkUnshared()
	require.NoError(t, s.store.Share(t.Context(), api.client))
	shared := s.shared(api)
	require.Equal(t, state.Record{Format: 1, Name: "edge", Installed: true, Kubespray: "v2.29.1"}, shared.Record)
	require.Equal(t, s.journal(), shared.Journal)
	require.False(t, s.store.Unshared())

	// A run that could not share is ahead of the cluster's copy, and is not taken back to it.
	require.NoError(t, s.store.Begin(func(journal *state.Journal) { journal.Put(state.Entry{Step: "addon/later"}) }))
	refuse(&api.Fake, "patch", "secrets")
	require.Error(t, s.store.Share(t.Context(), api.client))
	require.True(t, s.store.Unshared())
	s.preflight(plan.Apply, ourCA, s.packedRecord(api))
	require.Contains(t, stepsOf(s.store.Journal()), "addon/later")
	require.Empty(t, s.said)
}

func TestAnotherMachinesRecordIsRecalledUntilItIsSaved(t *testing.T) {
	theirs, s := sharedByAnother(t), withOwnState(t)
	saveJournal := func() error { return s.store.Note(func(*state.Journal) {}) }
	for range 2 {
		c := s.preflight(plan.Apply, ourCA, theirs).Cluster
		require.Empty(t, c.Findings)
		require.Equal(t, []string{"/hosts.ini", "v2.30.0", "v2.30.0"}, []string{c.Record.Inventory, c.Record.Kubespray, c.Release.Tag})
		require.Equal(t, []string{"addon/theirs", plan.Kubespray}, stepsOf(s.store.Journal()))
		s.store.Plan(c.Record)
		require.NoError(t, saveJournal())
	}
	require.NoError(t, errors.Join(s.store.SaveRecord(), saveJournal()))
	require.Equal(t, "v2.30.0", s.preflight(plan.Apply, ourCA, theirs).Cluster.Record.Kubespray)
	require.Empty(t, s.said)
}

func TestANewerKudsRecordIsRefusedAndNotReplaced(t *testing.T) {
	for _, text := range []string{`{"format": 2}`, `{"format": 1, "record": {"format": 2}}`, `{"format": 1, "journal": {"format": 2}}`} {
		var packed bytes.Buffer
		zipper := gzip.NewWriter(&packed)
		_, err := zipper.Write([]byte(text))
		require.NoError(t, errors.Join(err, zipper.Close()))
		s := withOwnState(t)
		require.ErrorContains(t, s.preflight(plan.Apply, ourCA, packed.Bytes()).Cluster.Findings.Err(), "a newer kud wrote it")
		require.False(t, s.store.Unshared())
	}
}

func TestADamagedOrMissingRecordIsWrittenAnew(t *testing.T) {
	for said, record := range map[string][]byte{"is damaged, and is written anew": sharedByAnother(t)[:40], "^$": nil} {
		s := withOwnState(t)
		c := s.preflight(plan.Apply, ourCA, record).Cluster
		require.Empty(t, c.Findings)
		require.Equal(t, s.record(), c.Record)
		require.Equal(t, s.journal(), s.store.Journal())
		require.True(t, s.store.Unshared())
		require.Regexp(t, said, s.said)
	}
}

func TestAClusterBuiltAgainReplacesTheOldState(t *testing.T) {
	s := withOwnState(t)
	step := s.preflight(plan.Apply, otherCA, nil)
	require.Empty(t, step.Cluster.Findings)
	require.True(t, step.API.Distrusted)
	require.Zero(t, step.Cluster.Record)
	require.Empty(t, s.store.Journal().Steps)
}

func TestNothingOfAnotherClusterGetsIntoTheState(t *testing.T) {
	theirs := sharedByAnother(t)
	for goal, address := range map[plan.Goal]string{plan.Reset: "192.0.2.1", plan.Apply: "198.51.100.1"} {
		s := withOwnState(t)
		s.hosts.Hosts[0].Address = address
		c := s.preflight(goal, otherCA, theirs).Cluster
		require.ErrorContains(t, c.Findings.Err(), "hold the cluster theirs, not edge", goal)
		require.Equal(t, s.record(), c.Record)
		require.Equal(t, s.journal(), s.store.Journal())
	}
}

func TestAHostWithNoRoleMustNotBeAnotherClusters(t *testing.T) {
	s := withOwnState(t)
	s.hosts.Groups = map[string][]string{"k8s_cluster": {"c1", "reflector"}}
	step := s.preflight(plan.Reset, ourCA, nil)
	require.Empty(t, step.Cluster.Findings)
	s.nodes.reports["preflight.yml"]["reflector"] = []string{"kud:feature=joined", "kud:authority=" + otherCA}
	require.NoError(t, s.run(step.Work()))
	require.ErrorContains(t, step.Cluster.Findings.Err(), "reflector: it belongs to another cluster")
}

func TestPreflightSurvivesAnInventoryWithNoControlPlane(t *testing.T) {
	s := newSite(t)
	s.hosts.Hosts = s.hosts.Hosts[2:]
	require.Empty(t, s.preflight(plan.Apply, ourCA, nil).API.Host)
}
