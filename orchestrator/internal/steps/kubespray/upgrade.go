package kubespray

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/health"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

// upgrade is what goes before and after upgrade-cluster.yml.
type upgrade struct {
	plan      *plan.Plan
	kubespray cluster.Kubespray
	hosts     cluster.Hosts
	nodes     cluster.Runner
	store     *cluster.Store
	health    health.Check
}

func (u upgrade) begin(ctx context.Context, client *kube.Client, out *engine.Output) error {
	wanted := u.plan.Change.Upgrade
	err := u.store.Update(func(record *state.Record) {
		if record.Upgrade == nil {
			record.Upgrade = &state.Upgrade{From: wanted.From, To: wanted.Kubernetes, Cordoned: u.hosts.Observed.Cordoned()}
		} else if record.Upgrade.Paused {
			record.Upgrade.Paused, record.Upgrade.Cordoned = false, u.hosts.Observed.Cordoned()
		}
		record.Kubespray = u.plan.Kubespray
	})
	if err := errors.Join(err, u.store.Share(ctx, client)); err != nil {
		return err
	}
	u.store.MarkUnshared()
	// kubespray takes a cordoned node for the user's choice, and would neither drain nor free it.
	if freed, err := client.Nodes().UncordonBut(ctx, u.store.Record().Upgrade.Cordoned); err != nil {
		return err
	} else if len(freed) > 0 {
		out.Notef("uncordoned %s, which the interrupted upgrade had left so", strings.Join(freed, ", "))
	}
	// kubeadm starts the new version with the old flags, and a gate or an API version may be gone from it.
	given, err := u.kubespray.Gates(ctx, u.nodes, out)
	if err != nil {
		return err
	}
	first := given[u.hosts.Nodes()[0]]
	gates := func(name string) string { return strings.Join(first.Lists[name], ",") }
	var repository string
	if u.plan.Change.MovesImages() {
		repository = u.plan.ImageRepository
	}
	return client.Kubeadm().PrepareUpgrade(ctx, repository, map[string]map[string]string{
		"apiServer":         {"feature-gates": gates(component.APIServer), "runtime-config": strings.Join(first.RuntimeConfig, ",")},
		"controllerManager": {"feature-gates": gates(component.ControllerManager)},
		"scheduler":         {"feature-gates": gates(component.Scheduler)},
	})
}

// end takes nothing from kubespray's exit code: each node must show the version.
func (u upgrade) end(ctx context.Context, client *kube.Client, out *engine.Output) error {
	change := u.plan.Change
	version := change.Upgrade.Kubernetes
	err := kube.Await(ctx, u.health.Limit, func(ctx context.Context) error {
		if running, err := client.Version(); err != nil || !isVersion(running, version) {
			return errors.Join(err, fmt.Errorf("the API server runs %s", running))
		}
		summary, err := u.health.On(client, out.Notef).Summary(ctx)
		for _, node := range summary.Nodes {
			if slices.Contains(u.hosts.Nodes(), node.Name) && !slices.Contains(change.Waiting, node.Name) && !isVersion(node.Version, version) {
				return fmt.Errorf("the kubelet of %s runs %s", node.Name, node.Version)
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the cluster does not have Kubernetes %s %w", version, err)
	}
	if len(change.Waiting) > 0 {
		return u.store.Update(func(record *state.Record) {
			record.Upgrade.Done, record.Upgrade.Paused = append(record.Upgrade.Done, change.Hosts()...), true
		})
	}
	webhook, err := kata.OpenWebhook(ctx, client)
	if err == nil {
		err = webhook.Rewrite(ctx)
	}
	if err != nil && !errors.Is(err, kata.ErrNoPolicyAPI) {
		return err
	}
	out.Notef("every node runs Kubernetes %s", version)
	return u.store.Update(func(record *state.Record) { record.Upgrade, record.BuiltWith["kube_version"] = nil, version })
}

// isVersion allows a suffix such as a vendor's, but does not take 1.34.10 for 1.34.1.
func isVersion(running, wanted string) bool {
	suffix, found := strings.CutPrefix(strings.TrimPrefix(running, "v"), wanted)
	return found && strings.IndexAny(suffix, "0123456789") != 0
}
