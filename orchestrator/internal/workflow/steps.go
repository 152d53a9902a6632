package workflow

import (
	"context"

	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/plan"
)

type action = func(context.Context, *engine.Output) error

// bind gives each planned step its action.
func (s *session) bind(steps []plan.Step) []engine.Step {
	bound := make([]engine.Step, len(steps))
	for i, step := range steps {
		bound[i] = engine.Step{Name: step.Name, Log: step.Log, Test: step.Test.Name, Undoes: step.Undoes, Action: s.journaled(step)}
	}
	return bound
}

func (s *session) action(step plan.Step) action {
	return map[string]action{
		plan.Preflight:       s.observeNodes,
		plan.AddonSetup:      s.setUpAddons,
		plan.KataChartPull:   s.pullKataChartEarly,
		plan.Leftovers:       s.removeLeftoversEarly,
		plan.Preconfigure:    s.preconfigure,
		plan.EtcdVolume:      s.mountVolumes,
		plan.FeatureGates:    s.confirmGates,
		plan.Kubespray:       s.runKubespray,
		plan.Kubeconfig:      s.publishAccess,
		plan.CloudSetup:      s.setUpCloud,
		plan.CloudController: func(ctx context.Context, out *engine.Output) error { return s.installCloudController(ctx, step, out) },
		plan.CSI:             func(ctx context.Context, out *engine.Output) error { return s.installCSI(ctx, step, out) },
		plan.Machines:        s.applyMachines,
		plan.Health:          s.proveHealth,
		plan.Kata:            s.installKata,
		plan.Addon:           func(ctx context.Context, out *engine.Output) error { return s.installAddon(ctx, step.Addon, out) },
		plan.Manifests:       s.applyManifests,
		plan.Snapshot:        s.backUp,
		plan.Remove:          func(ctx context.Context, out *engine.Output) error { return s.removeHost(ctx, step.Leaver, out) },
		plan.ControlPlane:    s.restartComponents,
		plan.Authority:       s.seedAuthority,
		plan.Restore:         s.restore,
		plan.Certificates:    s.renewCertificates,
		plan.AdoptCluster:    s.adopt,
		plan.ResetCluster:    s.reset,
		plan.Prune:           s.prune,
		plan.Webhook:         s.enableWebhook,
		plan.TestScript:      func(ctx context.Context, out *engine.Output) error { return s.runTest(ctx, step.Test, out) },
		plan.WebhookReset:    s.resetWebhook,
	}[plan.Kind(step.Name)]
}
