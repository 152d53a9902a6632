package workflow

import (
	"context"
	"slices"

	"kud/orchestrator/internal/engine"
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

// recallMirror completes the mirror that is asked for with the one that the cluster has.
func (s *session) recallMirror() {
	mirror := s.Config.AskedMirror.Or(s.input.KnownMirror())
	s.Config.Mirror, s.Config.Toolchain.Mirror, s.input.Config.Mirror, s.input.Config.Toolchain.Mirror = mirror, mirror, mirror, mirror
}
