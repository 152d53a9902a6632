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
	// KataHosts get the kernel modules that Kata needs. Preflight looks at those, so the fingerprint leaves them out.
	KataHosts []string
}

// Work returns the step's.
func (s Step) Work() engine.Work {
	return engine.Work{
		Fingerprint: func(context.Context) string { return fingerprint.Of(s.Members, s.InstallerDefaults) },
		Run: func(ctx context.Context, out *engine.Output) error {
			playbook := cluster.Own("preconfigure.yml", s.Members...).With(map[string]any{"kud_installer_defaults": s.InstallerDefaults})
			if _, err := s.Nodes.Run(ctx, playbook, out); err != nil {
				return err
			}
			return s.loadModules(ctx, out)
		},
	}
}

// loadModules only warns of one that does not load: Kata may be meant for other hosts.
func (s Step) loadModules(ctx context.Context, out *engine.Output) error {
	answers, err := s.Nodes.Script(ctx, cluster.Script{
		Title: "Load the kernel modules that Kata needs", Files: []string{"modules.sh", "load.sh"}, Hosts: s.KataHosts,
	}, out)
	for _, host := range s.KataHosts {
		for _, refusal := range answers[host]["refused"] {
			out.Warnf("%s cannot load %s. No Kata pod may start there: see its dmesg", host, refusal)
		}
	}
	return err
}
