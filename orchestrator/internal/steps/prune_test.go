package steps_test

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clienttesting "k8s.io/client-go/testing"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/config"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
	"kud/orchestrator/internal/steps/prune"
)

func refs(apiVersion, kind, namespace string) func(names ...string) []manifest.Ref {
	return func(names ...string) (refs []manifest.Ref) {
		for _, name := range names {
			refs = append(refs, manifest.Ref{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name})
		}
		return refs
	}
}

var (
	services   = refs("v1", "Service", "apps")
	namespaces = refs("v1", "Namespace", "")
	machines   = refs("cluster.k8s.io/v1alpha1", "MachineDeployment", "kube-system")
)

type pruning struct {
	*site
	prune.Step
	api *fakeAPI
}

// newPruning puts the entries and their objects into a cluster. The run has an empty list of addons.
func newPruning(t *testing.T, entries ...deploy.Entry) *pruning {
	s, api := newSite(t), newAPI()
	api.serve("v1", metav1.APIResource{Name: "services", Kind: "Service", Namespaced: true},
		metav1.APIResource{Name: "namespaces", Kind: "Namespace"})
	api.serve("cluster.k8s.io/v1alpha1", metav1.APIResource{Name: "machinedeployments", Kind: "MachineDeployment", Namespaced: true})
	for _, entry := range entries {
		entry.Format = 1
		text, err := json.Marshal(entry)
		require.NoError(t, errors.Join(err, api.client.Notes("addon").Put(t.Context(), entry.Name, string(text))))
		for _, ref := range slices.Concat(entry.Made, entry.Stale) {
			metadata := map[string]any{"name": ref.Name, "namespace": ref.Namespace}
			content := map[string]any{"apiVersion": ref.APIVersion, "kind": ref.Kind, "metadata": metadata}
			require.NoError(t, api.client.Apply(t.Context(), manifest.Object{Ref: ref, Content: content}, kube.FieldManager))
		}
	}
	return &pruning{s, prune.Step{Input: &plan.Input{Config: config.Config{Addons: []string{}}}, API: api, Store: s.store}, api}
}

// deleted names the objects, in order.
func (p *pruning) deleted() (names []string) {
	for _, action := range p.api.dynamic.Actions() {
		if action.GetVerb() == "delete" {
			names = append(names, action.(clienttesting.DeleteAction).GetName())
		}
	}
	return names
}

// ledger returns the objects that the cluster lists, by owner.
func (p *pruning) ledger() map[string][]manifest.Ref {
	ledger, err := deploy.ReadLedger(p.Context(), p.api.client)
	require.NoError(p, err)
	owned := map[string][]manifest.Ref{}
	for _, entry := range ledger {
		owned[entry.Name] = slices.Concat(entry.Made, entry.Stale)
	}
	return owned
}

func TestPruneRemovesInOrderAndKeepsWhatIsInUse(t *testing.T) {
	p := newPruning(t,
		deploy.Entry{Name: "app", Requires: []string{"db"}, Made: slices.Concat(namespaces("data"), services("first", "second", "lent"))},
		deploy.Entry{Name: "db", Made: services("db")},
		deploy.Entry{Name: "kept", Made: services("kept"), Borrowed: services("lent"), Stale: services("stale")},
		deploy.Entry{Name: plan.Machines, Made: machines("pool")},
		deploy.Entry{Name: "web", Made: services("web")},
	)
	p.have(state.Record{OtherAddons: []string{"db", "kept"}}, "addon/app", "addon/kept", plan.Kubespray)
	p.Input.Addons = []addon.Addon{{Name: "kept"}}
	p.Removals = []plan.Removal{
		{Owner: "app", Whole: true}, {Owner: "db", Whole: true}, {Owner: "web", Whole: true},
		{Owner: plan.Machines, Whole: true, Objects: machines("pool")},
	}
	require.NoError(t, p.run(p.Work()))
	require.Equal(t, []string{"stale", "pool", "web", "second", "first", "db"}, p.deleted())
	require.Equal(t, map[string][]manifest.Ref{"kept": services("kept")}, p.ledger())
	require.Equal(t, []string{"addon/kept", plan.Kubespray}, stepsOf(p.store.Journal()))
	require.Equal(t, []string{"kept"}, p.record().OtherAddons)
}

func TestPruneRemovesNothingThatThePlanHasNotNamed(t *testing.T) {
	const more = "has more to remove than the plan has named"
	pools := deploy.Entry{Name: plan.Machines, Made: machines("a", "b"), Stale: machines("c")}
	for name, c := range map[string]struct {
		entry   deploy.Entry
		change  func(*config.Config)
		named   plan.Removal
		deleted []string
		said    string
	}{
		"an addon that has come since": {entry: deploy.Entry{Name: "web", Made: services("web")}, change: func(*config.Config) {}, said: more},
		"a run with no list of addons": {
			entry:  deploy.Entry{Name: "web", Made: services("web"), Stale: services("old")},
			change: func(cfg *config.Config) { cfg.Addons = nil }, said: "no addon is removed",
		},
		"all machines, and one more since": {
			entry: pools, change: func(cfg *config.Config) { cfg.Terraform.Source = "-" },
			named: plan.Removal{Owner: plan.Machines, Whole: true, Objects: machines("a", "c")}, said: more,
		},
		"one of the machines": {
			entry: pools, change: func(cfg *config.Config) {
				cfg.Terraform.Source, cfg.Terraform.Workers = "-", make([]config.WorkerSet, 1)
			},
			named: plan.Removal{Owner: plan.Machines, Objects: machines("b")}, deleted: []string{"b"}, said: more,
		},
		"one object of the manifests": {
			entry:  deploy.Entry{Name: plan.Manifests, Made: services("a", "b")},
			change: func(cfg *config.Config) { cfg.Manifests = []string{"a.yaml"} },
			named:  plan.Removal{Owner: plan.Manifests, Objects: services("b")}, deleted: []string{"b"}, said: "Service apps/b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := newPruning(t, c.entry)
			c.change(&p.Input.Config)
			p.Removals = []plan.Removal{c.named}
			require.NoError(t, p.run(p.Work()))
			require.Equal(t, c.deleted, p.deleted())
			require.Len(t, p.ledger()[c.entry.Name], len(c.entry.Made)+len(c.entry.Stale)-len(c.deleted))
			require.Contains(t, p.said, c.said)
		})
	}
}

func TestAFailedPruneIsLeftForTheNextRun(t *testing.T) {
	p := newPruning(t, deploy.Entry{Name: "web", Playbook: true, Made: services("web")})
	p.have(state.Record{OtherAddons: []string{"web"}})
	p.Removals, p.Folders.User = []plan.Removal{{Owner: "web", Whole: true}}, t.TempDir()
	removal, broken := p.write(filepath.Join(p.Folders.User, "remove-web.yml"), "[]"), errors.New("the playbook broke")
	p.RunPlaybook = func(_ context.Context, _ *kube.Client, a addon.Addon, _ *engine.Output) error {
		require.Equal(t, removal, a.Playbook)
		return broken
	}
	require.ErrorIs(t, p.run(p.Work()), broken)
	require.Empty(t, p.deleted())

	broken = nil
	refuse(&p.api.dynamic.Fake, "delete", "services")
	require.ErrorContains(t, p.run(p.Work()), "removing Service apps/web of the addon web")
	require.Equal(t, services("web"), p.ledger()["web"])
	require.Equal(t, []string{"web"}, p.record().OtherAddons)
}

func TestPruneRefusesALedgerThatItCannotRead(t *testing.T) {
	p := newPruning(t, deploy.Entry{Name: "web", Made: services("web")})
	p.Removals = []plan.Removal{{Owner: "web", Whole: true}}
	require.NoError(t, p.api.client.Notes("addon").Put(t.Context(), "next", `{"format": 2}`))
	require.ErrorContains(t, p.run(p.Work()), "is damaged, or is a newer kud's")
	require.Empty(t, p.deleted())
}

func TestAnAddonThatTheRunDoesNotListIsStillLookedAt(t *testing.T) {
	p := newPruning(t, deploy.Entry{Name: "whole", Made: services("kept")},
		deploy.Entry{Name: "broken", Made: services("front"), Borrowed: services("lost")})
	p.Input.Config.Addons = nil
	require.NoError(t, p.ReportUnlisted(t.Context(), p.api.client, p.out))
	require.Regexp(t, `^the addon broken does not serve: .*lost is gone\. This run does not list it.*\n$`, p.said)
}
