package artifact

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"kud/tests/lab/internal/host"
)

// The images that the lab assembles whatever the source.
const (
	BusyboxImage = "busybox:lab"
	KubectlImage = "kubectl:lab"
	NginxImage   = "library/nginx:lab"
)

const flannelImage, flannelPluginImage = "flannel/flannel", "flannel/flannel-cni-plugin"

// Image is a cached image and the names, each a repository and tag, under which the registry serves it.
type Image struct {
	Names  []string
	layout string
}

func (p preparer) images(ctx context.Context, kubectl string) ([]Image, error) {
	type recipe struct {
		key   string
		names []string
		build func() (v1.Image, error)
	}
	fromSource := func(repository, tag string, aliases ...string) recipe {
		return recipe{path.Base(repository) + "-" + tag, append(aliases, repository+":"+tag),
			func() (v1.Image, error) { return p.source().image(ctx, repository, tag) }}
	}
	base, err := p.scripted(ctx, "base-layer")
	if err != nil {
		return nil, err
	}

	pause := fromSource("pause", PauseVersion, "pause:3.10") // kubeadm before 1.34 pulls the older tag
	pause.key += "-with-version-flag"

	recipes := []recipe{
		fromSource("kube-apiserver", "v"+p.kubeVersion),
		fromSource("kube-controller-manager", "v"+p.kubeVersion),
		fromSource("kube-scheduler", "v"+p.kubeVersion),
		fromSource("kube-proxy", "v"+p.kubeVersion),
		fromSource("coredns/coredns", "v"+CoreDNSVersion),
		pause,
		{"busybox", []string{BusyboxImage}, func() (v1.Image, error) {
			return p.assemble(ctx, v1.Config{Cmd: []string{"sh"}}, "", "")
		}},
		{"kubectl-v" + p.kubeVersion, []string{KubectlImage}, func() (v1.Image, error) {
			return p.assemble(ctx, v1.Config{Entrypoint: []string{"kubectl"}}, "kubectl", kubectl)
		}},
		{"nginx", []string{NginxImage}, func() (v1.Image, error) { return p.nginx(ctx) }},
	}
	if !p.minimal {
		recipes = append(recipes, fromSource(flannelImage, "v"+FlannelVersion), fromSource(flannelPluginImage, "v"+FlannelPluginVersion))
	}
	var images []Image
	for _, r := range recipes {
		dir, err := p.ensure(path.Join("images", filepath.Base(base), r.key), func(out string) error {
			image, err := r.build()
			if err != nil {
				return err
			}
			return saveImage(out, image)
		})
		if err != nil {
			return nil, err
		}
		images = append(images, Image{r.names, dir})
	}
	return images, nil
}

// nginx returns Debian's, which has streams as a module. kubespray's nginx.conf takes them for built in.
func (c cache) nginx(ctx context.Context) (v1.Image, error) {
	const directives = "daemon off; load_module /usr/lib/nginx/modules/ngx_stream_module.so;"
	image, err := c.assembleWith(ctx, v1.Config{Entrypoint: []string{"nginx", "-g", directives}}, nil)
	if err != nil {
		return nil, err
	}
	layer, err := c.scriptedLayer(ctx, "nginx-layer")
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layer)
}

func (c cache) scriptedLayer(ctx context.Context, name string) (v1.Layer, error) {
	path, err := c.scripted(ctx, name)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(path)
	return static.NewLayer(content, types.OCIUncompressedLayer), err
}

// assemble makes an image of the base layer and, if one is named, a program on its PATH.
// Layers stay uncompressed: they only ever cross a bridge, and CPU is what a lab is short of.
func (c cache) assemble(ctx context.Context, config v1.Config, program, binary string) (v1.Image, error) {
	if program == "" {
		return c.assembleWith(ctx, config, nil)
	}
	return c.assembleWith(ctx, config, map[string]string{program: binary})
}

// assembleWith takes the programs' files by their names, or by their paths in the image.
func (c cache) assembleWith(ctx context.Context, config v1.Config, programs map[string]string) (v1.Image, error) {
	base, err := c.scriptedLayer(ctx, "base-layer")
	if err != nil {
		return nil, err
	}
	layers := []v1.Layer{base}
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		content, err := os.ReadFile(programs[name])
		if err != nil {
			return nil, err
		}
		if !path.IsAbs(name) {
			name = "/usr/local/bin/" + name
		}
		var layer bytes.Buffer
		if err := writeTar(&layer, map[string][]byte{name[1:]: content}); err != nil {
			return nil, err
		}
		layers = append(layers, static.NewLayer(layer.Bytes(), types.OCIUncompressedLayer))
	}

	config.Env = []string{"PATH=" + host.SystemPath}
	return imageOf(config, layers...)
}

func imageOf(config v1.Config, layers ...v1.Layer) (v1.Image, error) {
	image, err := mutate.ConfigFile(
		mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON),
		&v1.ConfigFile{OS: "linux", Architecture: "amd64", RootFS: v1.RootFS{Type: "layers"}, Config: config})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(image, layers...)
}

func saveImage(dir string, image v1.Image) error {
	store, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	return store.AppendImage(image)
}

func (i Image) load() (v1.Image, error) {
	index, err := layout.ImageIndexFromPath(i.layout)
	if err != nil {
		return nil, err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return nil, err
	}
	if len(manifest.Manifests) != 1 {
		return nil, fmt.Errorf("%s is damaged: delete it, and it will be built again", i.layout)
	}
	return index.Image(manifest.Manifests[0].Digest)
}
