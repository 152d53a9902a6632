// Package drift undoes edits by hand: of the hosts' managed files, of objects, and of the nodes' labels and taints.
package drift

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/cluster/rolling"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/kubernetes/marks"
	"kud/orchestrator/internal/plan/rollout"
)

// Step is all that it needs.
type Step struct {
	Waves   [][]rollout.Edit
	Objects []manifest.Object
	// Marks holds what each node has lost.
	Marks   map[string]marks.Marks
	Roller  rolling.Roller
	API     cluster.Connector
	Options deploy.Options
}

// Work returns the step's.
func (s Step) Work() engine.Work { return engine.Work{Run: s.run} }

func (s Step) run(ctx context.Context, out *engine.Output) error {
	for _, edits := range s.Waves {
		if err := s.Roller.Change(ctx, rolling.Wave{Edits: edits}, out); err != nil {
			return fmt.Errorf("%w\nThe edit seems to be needed. Put it into the variables, or give --skip-check drift", err)
		}
		for _, edit := range edits {
			for _, path := range edit.Restores {
				out.Notef("%s: put back %s", edit.Host, path)
			}
		}
	}
	if len(s.Objects)+len(s.Marks) == 0 {
		return nil
	}
	return cluster.Connected(s.API, s.restoreObjects)(ctx, out)
}

func (s Step) restoreObjects(ctx context.Context, client *kube.Client, out *engine.Output) error {
	for _, node := range slices.Sorted(maps.Keys(s.Marks)) {
		if err := client.Nodes().AddMarks(ctx, node, s.Marks[node]); err != nil {
			return fmt.Errorf("the labels and taints of the node %s: %w", node, err)
		}
		out.Notef("put back the labels and taints of %s", node)
	}
	if err := s.Options.On(client, out).Restore(ctx, s.Objects); err != nil {
		return err
	}
	for _, object := range s.Objects {
		out.Notef("put back %s", object.Ref)
	}
	return nil
}
