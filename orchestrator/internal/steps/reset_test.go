package steps_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/steps/reset"
)

func resetting(t *testing.T) (*site, engine.Work) {
	s := newSite(t)
	s.have(state.Record{
		Inventory: "/hosts.ini", Addons: []string{"web"}, OtherAddons: []string{"db"},
		Installed: true, Kubespray: "v2.31.0", Members: []state.Member{{Name: "c1"}},
	}, plan.Kubespray, "addon/web", plan.ResetCluster)
	for _, path := range []string{"artifacts/admin.conf", "credentials/key", "backups/last.tar.gz"} {
		s.write(s.store.Folder.Path(path), "ours")
	}
	return s, reset.Step{Kubespray: s.playbooks(&plan.Plan{}), Nodes: s.nodes, Store: s.store}.Work()
}

func TestResetLeavesOnlyWhatBuildsTheClusterAgain(t *testing.T) {
	s, work := resetting(t)
	s.write(cluster.UserKubeconfig(), "ours")
	require.NoError(t, s.run(work))
	require.Equal(t, []string{"reset.yml: c1 c2 w1", forget + ": c1 c2 w1"}, s.nodes.ran)
	require.Equal(t, map[string]any{"reset_confirmation": true}, s.nodes.playbooks["reset.yml"].Vars)
	require.Equal(t, state.Record{Format: 1, Inventory: "/hosts.ini", Addons: []string{"web"}}, s.record())
	require.NoDirExists(t, s.store.Folder.Artifacts())
	require.NoDirExists(t, s.store.Folder.Path("credentials"))
	require.NoFileExists(t, cluster.UserKubeconfig())
	require.FileExists(t, s.store.Folder.Path("backups", "last.tar.gz"))
}

func TestResetKeepsTheUsersOwnKubeconfig(t *testing.T) {
	s, work := resetting(t)
	s.write(cluster.UserKubeconfig(), "another cluster's")
	require.NoError(t, s.run(work))
	require.Equal(t, "another cluster's", s.read(cluster.UserKubeconfig()))
}

func TestABrokenResetKeepsTheCredentialsAndNoFinishedStep(t *testing.T) {
	for _, broken := range []string{"reset.yml", forget} {
		s, work := resetting(t)
		s.nodes.fail(broken)
		require.EqualError(t, s.run(work), broken+" broke")
		require.Equal(t, []string{plan.ResetCluster}, stepsOf(s.journal()))
		require.Len(t, s.record().Members, 1)
		require.FileExists(t, s.store.Folder.Kubeconfig())
		require.FileExists(t, s.store.Folder.Path("credentials", "key"))
	}
}
