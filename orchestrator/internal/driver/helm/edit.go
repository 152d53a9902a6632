package helm

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/kubernetes/manifest"
)

// Edit returns an object's new content, and leaves the old as it is.
type Edit func(manifest.Object) (map[string]any, error)

// All returns the objects as edited. A nil Edit changes none.
func (edit Edit) All(objects []manifest.Object) (_ []manifest.Object, err error) {
	objects = slices.Clone(objects)
	for i := 0; edit != nil && i < len(objects); i++ {
		if objects[i].Content, err = edit(objects[i]); err != nil {
			return nil, fmt.Errorf("%s: %w", objects[i].Ref, err)
		}
	}
	return objects, nil
}

// Run makes it a post-renderer.
func (edit Edit) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := manifest.ParseRendered("the rendered chart", rendered)
	if err == nil {
		objects, err = edit.All(objects)
	}
	edited := &bytes.Buffer{}
	for _, object := range objects {
		document, err := yaml.Marshal(object.Content)
		if err != nil {
			return nil, err
		}
		edited.WriteString("---\n" + string(document))
	}
	return edited, err
}

// Editing has Apply pass the chart's objects through edit, unless that is nil.
func (r *Release) Editing(edit Edit) *Release {
	if edit != nil {
		r.postRenderer = edit
	}
	return r
}

// Render returns a chart's objects without its hooks, as a bare cluster of that version would get them.
func Render(ctx context.Context, loaded *Chart, values map[string]any, namespace, name, kubeVersion string) ([]manifest.Object, error) {
	rendered, err := render(ctx, loaded, values, namespace, name, kubeVersion)
	if err != nil {
		return nil, err
	}
	return manifest.ParseRendered("the chart "+loaded.Name(), strings.NewReader(rendered.Manifest))
}

func render(ctx context.Context, loaded *Chart, values map[string]any, namespace, name, kubeVersion string) (*release.Release, error) {
	install := action.NewInstall(action.NewConfiguration(action.ConfigurationSetLogger(slog.DiscardHandler)))
	install.ReleaseName, install.Namespace, install.DryRunStrategy = name, namespace, action.DryRunClient
	if version, err := common.ParseKubeVersion(kubeVersion); err == nil { // else Helm takes its own
		install.KubeVersion = version
	}
	result, err := install.RunWithContext(ctx, loaded, values)
	if err != nil {
		return nil, err
	}
	return result.(*release.Release), nil
}
