package artifact

import (
	"context"
	"fmt"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

// source supplies release files, in upstream's layouts, and the images of a cluster.
type source interface {
	file(ctx context.Context, name, out string) error
	image(ctx context.Context, repository, tag string) (v1.Image, error)
}

func (p preparer) pickSource(ctx context.Context, choice string, from sites) source {
	releases := upstream{from, p.kubeVersion}
	if choice == "upstream" || choice == "" && releases.reachable(ctx) {
		_, _ = fmt.Fprintln(p.log, "lab: source: upstream releases")
		return releases
	}
	_, _ = fmt.Fprintln(p.log, "lab: source: packages")
	return packages{p.cache, p.kubeVersion}
}
