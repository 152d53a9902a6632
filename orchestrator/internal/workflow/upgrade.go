package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state"
)

func (s *session) beginUpgrade(ctx context.Context, out *engine.Output) error {
	upgrade, record := s.plan.Change.Upgrade, &s.plan.Record
	if err := s.connect(ctx, time.Minute, out); err != nil {
		return err
	}
	if record.Upgrade == nil {
		record.Upgrade = &state.Upgrade{From: upgrade.From, To: upgrade.Kubernetes, Cordoned: s.input.Observed.Cordoned()}
	}
	if record.Upgrade.Paused {
		record.Upgrade.Paused, record.Upgrade.Cordoned = false, s.input.Observed.Cordoned()
	}
	record.Kubespray = s.input.Release.Tag
	if err := errors.Join(s.saveRecord(), s.share(ctx)); err != nil {
		return err
	}
	// kubespray takes a cordoned node for the user's choice, and would neither drain nor free it.
	if freed, err := s.client.UncordonBut(ctx, record.Upgrade.Cordoned); err != nil {
		return err
	} else if len(freed) > 0 {
		out.Notef("uncordoned %s, which the interrupted upgrade had left so", strings.Join(freed, ", "))
	}

	// kubeadm starts the new version with the old flags, and a gate or an API version may be gone from it.
	given, err := s.readGivenGates(ctx, out)
	if err != nil {
		return err
	}
	first := given[s.nodes()[0]]
	gates := func(component string) string { return strings.Join(first.Lists[component], ",") }
	var repository string
	if s.plan.Change.MovesImages() {
		repository = s.plan.ImageRepository
	}
	return s.client.PrepareUpgrade(ctx, repository, map[string]map[string]string{
		"apiServer":         {"feature-gates": gates("kube-apiserver"), "runtime-config": strings.Join(first.RuntimeConfig, ",")},
		"controllerManager": {"feature-gates": gates("kube-controller-manager")},
		"scheduler":         {"feature-gates": gates("kube-scheduler")},
	})
}

// endUpgrade takes nothing from kubespray's exit code: each node must show the version.
func (s *session) endUpgrade(ctx context.Context, out *engine.Output) error {
	change, record := s.plan.Change, &s.plan.Record
	if err := s.connect(ctx, time.Minute, out); err != nil {
		return err
	}
	version := change.Upgrade.Kubernetes
	err := kube.Await(ctx, s.Config.HealthTimeout, func(ctx context.Context) error {
		if running, err := s.client.Version(); err != nil || !strings.HasPrefix(running, version) {
			return errors.Join(err, fmt.Errorf("the API server runs %s", running))
		}
		glance, err := s.healthCheck().Glance(ctx)
		for _, node := range glance.Nodes {
			if slices.Contains(s.nodes(), node.Name) && !slices.Contains(change.Waiting, node.Name) && !strings.HasPrefix(node.Version, "v"+version) {
				return fmt.Errorf("the kubelet of %s runs %s", node.Name, node.Version)
			}
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the cluster does not have Kubernetes %s %w", version, err)
	}
	if len(change.Waiting) > 0 {
		record.Upgrade.Done, record.Upgrade.Paused = append(record.Upgrade.Done, slices.Concat(change.Batches...)...), true
		return nil
	}
	if webhook, err := kata.OpenWebhook(ctx, s.client); err == nil {
		if err := webhook.Rewrite(ctx); err != nil {
			return err
		}
	} else if !errors.Is(err, kata.ErrNoPolicyAPI) {
		return err
	}
	record.Upgrade, record.BuiltWith["kube_version"] = nil, version
	out.Notef("every node runs Kubernetes %s", version)
	return nil
}
