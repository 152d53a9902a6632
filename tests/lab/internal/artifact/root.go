package artifact

import (
	"context"
	"fmt"
	"os/exec"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// PushRoot pushes an image whose one layer is the content of a folder.
func (r Registry) PushRoot(ctx context.Context, imageName, dir string, config v1.Config) error {
	layer, err := exec.CommandContext(ctx, "tar", "--numeric-owner", "--exclude=./dev/*", "-C", dir, "-cf", "-", ".").Output()
	if err != nil {
		return fmt.Errorf("pack %s: %w", dir, err)
	}
	image, err := imageOf(config, static.NewLayer(layer, types.OCIUncompressedLayer))
	if err != nil {
		return err
	}
	ref, err := name.NewTag(r.Address+"/"+imageName, name.Insecure)
	if err != nil {
		return err
	}
	return remote.Write(ref, image, r.options(ctx)...)
}
