package workflow

import (
	"context"
	"fmt"

	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
)

// readManifests reads them once, so that what is planned is what is applied.
func (s *session) readManifests() {
	cfg := &s.input.Config
	if cfg.Manifests == nil {
		cfg.Manifests = s.input.Record.Manifests
	}
	if s.manifests, s.input.ManifestObjects = nil, nil; s.input.Goal != plan.Apply {
		return
	}
	places := map[manifest.Ref]string{}
	for _, path := range cfg.Manifests {
		objects, err := manifest.Read(path)
		if err != nil {
			s.found.Refuse(plan.Manifests, err.Error(), "Correct the file, or its path.")
		}
		for _, object := range objects {
			if first, twice := places[object.Ref]; twice {
				s.found.Refuse(plan.Manifests, fmt.Sprintf("%s: %s stands in %s too", object.Place, object.Ref, first), "Keep one of them: the second would undo the first.")
			}
			places[object.Ref], s.input.ManifestObjects = object.Place, append(s.input.ManifestObjects, object.Ref)
		}
		s.manifests = append(s.manifests, objects...)
	}
}

// applyManifests waits for definitions only: a workload may need Kata or an addon, which come later.
func (s *session) applyManifests(ctx context.Context, out *engine.Output) error {
	stale, err := s.withoutWaits(out).Install(ctx, deploy.Loose(plan.Manifests, s.manifests), nil)
	s.reportStale(plan.Manifests, stale, out)
	return err
}

func (s *session) withoutWaits(out *engine.Output) deploy.Cluster {
	cluster := s.cluster(out)
	cluster.NoWait = true
	return cluster
}
