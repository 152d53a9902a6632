package lab

import (
	"context"
	"os/exec"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"kud/tests/lab/internal/host"
)

// CopyRoot copies the nodes' root file system into dir, for an image that needs Python and ssh.
func (l *Lab) CopyRoot(ctx context.Context, dir string) error {
	return host.Run(exec.CommandContext(ctx, "cp", "-a", l.state.RootFS+"/.", dir))
}

// PushRoot puts an image of a root file system into the lab's registry, and returns its reference.
func (l *Lab) PushRoot(ctx context.Context, name, dir string, config v1.Config) (string, error) {
	return registryAddress + "/" + name, l.dir.registry().PushRoot(ctx, name, dir, config)
}
