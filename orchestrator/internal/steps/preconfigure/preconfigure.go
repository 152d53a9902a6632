// Package preconfigure prepares the nodes for kubespray.
package preconfigure

import (
	"context"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/state/fingerprint"
)

// Step is all that it needs.
type Step struct {
	Nodes   cluster.Runner
	Members []string
	// InstallerDefaults is marked on the nodes, for a run that has no state.
	InstallerDefaults bool
}

// Work returns the step's.
func (s Step) Work() engine.Work {
	return engine.Work{
		Fingerprint: func(context.Context) string { return fingerprint.Of(s.Members, s.InstallerDefaults) },
		Run: func(ctx context.Context, out *engine.Output) error {
			playbook := cluster.Own("preconfigure.yml", s.Members...).With(map[string]any{"kud_installer_defaults": s.InstallerDefaults})
			_, err := s.Nodes.Run(ctx, playbook, out)
			return err
		},
	}
}
