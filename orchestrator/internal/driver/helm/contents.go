package helm

import (
	"context"
	"os"
	"slices"
	"strings"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
	"helm.sh/helm/v4/pkg/cli"
	release "helm.sh/helm/v4/pkg/release/v1"

	"kud/orchestrator/internal/kubernetes/manifest"
)

// Images returns the images of a chart's pods and hooks. Nothing runs its tests.
func Images(ctx context.Context, loaded *Chart, values map[string]any, namespace, name, kubeVersion string, edit Edit) ([]string, error) {
	rendered, err := render(ctx, loaded, values, namespace, name, kubeVersion)
	if err != nil {
		return nil, err
	}
	documents := []string{rendered.Manifest}
	for _, hook := range rendered.Hooks {
		if !slices.Equal(hook.Events, []release.HookEvent{release.HookTest}) {
			documents = append(documents, hook.Manifest)
		}
	}
	objects, err := manifest.ParseRendered("the chart "+loaded.Name(), strings.NewReader(strings.Join(documents, "\n---\n")))
	if err == nil {
		objects, err = edit.All(objects)
	}
	return manifest.Images(objects), err
}

// Pack returns a chart's archive, which it also leaves in dir. Rendering drops the subcharts that are off, so this comes first.
func Pack(loaded *Chart, dir string) ([]byte, error) {
	path, err := chartutil.Save(loaded, dir)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

// LoginFile is where `helm registry login` writes, in docker's format.
func LoginFile() string { return cli.New().RegistryConfig }
