package steps_test

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/version"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/kubernetes/component"
	release "kud/orchestrator/internal/kubespray"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/steps/kubespray"
)

const oldVersion, newVersion = "1.33.7", "1.34.1"

type upgrading struct {
	*site
	kubespray.Step
	api *fakeAPI
}

// newUpgrade has a playbook that upgrades everything. The user has cordoned c2.
func newUpgrade(t *testing.T) *upgrading {
	s := newSite(t)
	record := state.Record{Installed: true, Kubespray: "v2.29.1", BuiltWith: map[string]string{"kube_version": oldVersion}}
	s.have(record)
	s.hosts.Observed.Nodes = []plan.Node{{Name: "c1"}, {Name: "c2", Cordoned: true}, {Name: "w1"}}
	p := plan.Make(plan.Input{Record: record, Inventory: s.hosts.Inventory, Release: release.Lookup("v2.30.0")})
	p.Optimizations, p.Change.Playbook, p.Change.Upgrade = nil, release.Upgrade, &plan.Upgrading{From: oldVersion, Kubernetes: newVersion}

	api := newAPI(&corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "kubeadm-config", Namespace: "kube-system"}, Data: map[string]string{
		"ClusterConfiguration": `{apiVersion: kubeadm.k8s.io/v1beta4,
  scheduler: {extraArgs: [{name: feature-gates, value: Gone=true}]}}`,
	}})
	for _, node := range s.hosts.Observed.Nodes {
		require.NoError(t, api.Tracker().Add(&corev1.Node{
			ObjectMeta: metav1.ObjectMeta{Name: node.Name}, Spec: corev1.NodeSpec{Unschedulable: node.Cordoned},
		}))
	}
	u := &upgrading{s, kubespray.Step{
		Plan: p, Kubespray: s.playbooks(p), Hosts: s.hosts, Nodes: s.nodes, API: api, Store: s.store, Given: &kubespray.Given{},
	}, api}
	s.nodes.reports["gates.yml"] = map[string]any{"c1": cluster.GivenGates{Lists: map[string][]string{component.APIServer: {"New=true"}}}}
	u.endsWith(newVersion, newVersion)
	return u
}

func (u *upgrading) node(name string) *corev1.Node {
	node, err := u.api.CoreV1().Nodes().Get(u.Context(), name, metav1.GetOptions{})
	require.NoError(u, err)
	return node
}

func (u *upgrading) changeNode(name string, change func(*corev1.Node)) {
	node := u.node(name)
	change(node)
	_, err := u.api.CoreV1().Nodes().Update(u.Context(), node, metav1.UpdateOptions{})
	require.NoError(u, err)
}

// endsWith has the playbook pass, and leave these versions.
func (u *upgrading) endsWith(apiServer, worker string) {
	u.nodes.during[release.Upgrade] = func() error {
		u.api.discovery.FakedServerVersion = &version.Info{GitVersion: "v" + apiServer}
		for name, kubelet := range map[string]string{"c1": newVersion, "c2": newVersion, "w1": worker} {
			u.changeNode(name, func(node *corev1.Node) { node.Status.NodeInfo.KubeletVersion = "v" + kubelet })
		}
		return nil
	}
}

func TestAnUpgradeIsOnRecordBeforeItChangesAHost(t *testing.T) {
	u := newUpgrade(t)
	u.endsWith(newVersion+"+vendor", newVersion+"-vendor")
	upgradeHosts := u.nodes.during[release.Upgrade]
	u.nodes.during[release.Upgrade] = func() error {
		for _, record := range []state.Record{u.record(), u.shared(u.api).Record} {
			require.Equal(t, &state.Upgrade{From: oldVersion, To: newVersion, Cordoned: []string{"c2"}}, record.Upgrade)
			require.Equal(t, "v2.30.0", record.Kubespray)
		}
		stored, err := u.api.CoreV1().ConfigMaps("kube-system").Get(t.Context(), "kubeadm-config", metav1.GetOptions{})
		require.NoError(t, err)
		require.Contains(t, stored.Data["ClusterConfiguration"], "New=true")
		require.NotContains(t, stored.Data["ClusterConfiguration"], "Gone=true")
		return upgradeHosts()
	}
	require.NoError(t, u.run(u.Work()))
	require.Equal(t, []string{"gates.yml:", release.Upgrade + ": c1 c2 w1"}, u.nodes.ran)
	require.Nil(t, u.record().Upgrade)
	require.Equal(t, newVersion, u.record().BuiltWith["kube_version"])
	require.True(t, u.store.Unshared(), "the cluster's copy still has the upgrade under way")
}

func TestAnUpgradeDoesNotPassOnKubespraysWord(t *testing.T) {
	for want, versions := range map[string][2]string{
		"the API server runs " + oldVersion:     {oldVersion, newVersion},
		"the kubelet of w1 runs v" + oldVersion: {newVersion, oldVersion},
		"the API server runs 1.34.10":           {"1.34.10", newVersion},
		"the kubelet of w1 runs v1.34.10":       {newVersion, "1.34.10"},
	} {
		u := newUpgrade(t)
		u.endsWith(versions[0], versions[1])
		require.ErrorContains(t, u.run(u.Work()), want)
		require.NotNil(t, u.record().Upgrade)
		require.Equal(t, oldVersion, u.record().BuiltWith["kube_version"])
	}
}

func TestNoUpgradeStartsThatOtherMachinesCannotSee(t *testing.T) {
	u := newUpgrade(t)
	refuse(&u.api.Fake, "patch", "secrets")
	require.ErrorContains(t, u.run(u.Work()), "cannot store kud's state in the cluster")
	u.api.down = errors.New("no connection")
	require.ErrorIs(t, u.run(u.Work()), u.api.down)
	require.Empty(t, u.nodes.ran)
}

func TestAResumedUpgradeFreesOnlyTheNodesThatItCordoned(t *testing.T) {
	u := newUpgrade(t)
	u.nodes.fail(release.Upgrade)
	require.Error(t, u.run(u.Work()))
	u.changeNode("w1", func(node *corev1.Node) { node.Spec.Unschedulable = true })
	u.hosts.Observed.Nodes[2].Cordoned = true

	u.endsWith(newVersion, newVersion)
	require.NoError(t, u.run(u.Work()))
	require.False(t, u.node("w1").Spec.Unschedulable)
	require.True(t, u.node("c2").Spec.Unschedulable)
}

func TestAnUpgradeWithALimitPauses(t *testing.T) {
	u := newUpgrade(t)
	u.Plan.Change.Batches, u.Plan.Change.Waiting = [][]string{{"c1", "c2"}}, []string{"w1"}
	u.endsWith(newVersion, oldVersion)
	require.True(t, u.Work().Partial)
	require.NoError(t, u.run(u.Work()))
	require.Equal(t, []string{"c1", "c2"}, u.nodes.playbooks[release.Upgrade].Limit)
	require.Equal(t, &state.Upgrade{From: oldVersion, To: newVersion, Cordoned: []string{"c2"}, Done: []string{"c1", "c2"}, Paused: true},
		u.record().Upgrade)
	require.Equal(t, oldVersion, u.record().BuiltWith["kube_version"])
}

func TestKubespraysWorkloadsAreListedAnewAfterItRuns(t *testing.T) {
	u := newUpgrade(t)
	u.store.Amend(func(journal *state.Journal) {
		journal.Put(state.Entry{Step: plan.Kubespray, Objects: []string{"daemonsets/kube-system/kube-proxy"}})
	})
	require.NoError(t, u.run(u.Work()))
	require.Nil(t, u.store.Journal().Entry(plan.Kubespray).Objects)
}
