// Package healthcheck is the step that verifies nodes, components, pods, the pod network and service DNS.
package healthcheck

import (
	"cmp"
	"context"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/health"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state/fingerprint"
)

// Step is all that it needs.
type Step struct {
	API    cluster.Connector
	Health health.Check
}

// Work returns the step's.
func (s Step) Work() engine.Work {
	return engine.Work{
		Fingerprint: func(context.Context) string {
			return fingerprint.Of(s.Health.Members, s.Health.Image, s.Health.Proofs())
		},
		Run: cluster.Connected(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) error {
			return s.Health.On(client, out.Notef).Run(ctx)
		}),
		Verify: cluster.Checked(s.API, func(ctx context.Context, client *kube.Client, out *engine.Output) (string, error) {
			summary, err := s.Health.On(client, out.Notef).Summary(ctx)
			return cmp.Or(summary.Fault, summary.Unknown), err
		}),
	}
}
