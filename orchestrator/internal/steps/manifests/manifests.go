// Package manifests applies the user's own objects.
package manifests

import (
	"context"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/diff"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state/fingerprint"
)

// Step is all that it needs.
type Step struct {
	Objects []manifest.Object
	API     cluster.Connector
	Options deploy.Options
}

// Work returns the step's. It waits for definitions only: a workload may need Kata or an addon, which come later.
func (s Step) Work() engine.Work {
	s.Options.NoWait = true
	return engine.Work{
		Fingerprint: func(context.Context) string { return fingerprint.Of(manifest.Contents(s.Objects)...) },
		Run: cluster.Connected(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) error {
			return s.Options.On(client, out).Install(ctx, deploy.Loose(plan.Manifests, s.Objects), nil)
		}),
		Preview: cluster.Previewed(s.API, func(ctx context.Context, client *kube.Client, masker diff.Masker, out *engine.Output) (diff.Changes, error) {
			return s.Options.On(client, out).Preview(ctx, deploy.Loose(plan.Manifests, s.Objects), masker)
		}),
		Verify: cluster.Checked(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) (string, error) {
			return s.Options.On(client, out).Verify(ctx, plan.Manifests)
		}),
	}
}
