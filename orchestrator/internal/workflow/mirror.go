package workflow

import (
	"context"
	"slices"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubespray"
)

// dropOldMirror goes before kubespray: what is left of an earlier mirror would get the pulls that are meant for others.
func (s *session) dropOldMirror(ctx context.Context, out *engine.Output) error {
	if len(s.plan.MirrorFolders) == 0 && !s.plan.Change.MovesRegistries() {
		return nil
	}
	hosts := slices.Concat(s.plan.Change.Batches...)
	if hosts == nil {
		hosts = s.members()
	}
	_, err := s.runScript(ctx, script{
		title: "Note where containerd is told of the mirror", files: []string{"registries.sh", "mirror.sh"}, hosts: hosts, arguments: same(s.plan.MirrorFolders...),
	}, out)
	return err
}

// moveImages finishes what cluster.yml leaves: it pulls the images under their new names, but only an upgrade would start them.
func (s *session) moveImages(ctx context.Context, out *engine.Output) error {
	if change := s.plan.Change; change.Playbook != kubespray.Cluster || !change.MovesImages() || len(change.Waiting) > 0 {
		return nil
	}
	if err := s.reconfigure(ctx, s.input.Inventory.Names(inventory.ControlPlane), out); err != nil {
		return err
	}
	if err := s.connect(ctx, time.Minute, out); err != nil {
		return err
	}
	return s.client.MoveProxy(ctx, s.Config.HealthTimeout)
}
