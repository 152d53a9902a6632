// Package helm installs charts through the Helm SDK.
package helm

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/common/util"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/cli"
	"helm.sh/helm/v4/pkg/registry"

	"kud/orchestrator/internal/kubernetes/manifest"
)

// Chart is a loaded chart.
type Chart = chart.Chart

// Source says where a chart is: an OCI reference, the URL of an archive, a path, or a name in Repo.
type Source struct {
	Chart              string
	Version            string
	PlainHTTP          bool
	Repo               string
	Username, Password string
}

// Pull loads a chart. It uses the registry logins of helm and docker.
func Pull(ctx context.Context, source Source, cache string) (*Chart, error) {
	type pulled struct {
		chart *Chart
		err   error
	}
	done := make(chan pulled, 1)
	// Helm's download takes no context.
	go func() {
		loaded, err := pull(source, cache)
		done <- pulled{loaded, err}
	}()
	select {
	case result := <-done:
		return result.chart, result.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func pull(source Source, cache string) (*Chart, error) {
	settings := cli.New()
	settings.RepositoryCache, settings.ContentCache = filepath.Join(cache, "repository"), filepath.Join(cache, "content")
	options := []registry.ClientOption{registry.ClientOptCredentialsFile(settings.RegistryConfig)}
	if source.PlainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	if source.Username != "" || source.Password != "" {
		options = append(options, registry.ClientOptBasicAuth(source.Username, source.Password))
	}
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, err
	}
	locator := action.NewInstall(action.NewConfiguration())
	locator.SetRegistryClient(client)
	locator.Version, locator.PlainHTTP = source.Version, source.PlainHTTP
	locator.RepoURL, locator.Username, locator.Password = source.Repo, source.Username, source.Password
	path, err := locator.LocateChart(source.Chart, settings)
	if err != nil {
		return nil, err
	}
	return loader.Load(path)
}

// ReadValues reads a file of chart values.
func ReadValues(path string) (map[string]any, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	values, err := loader.LoadValues(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return values, nil
}

// Merge returns base with the values of over laid on it.
func Merge(base, over map[string]any) map[string]any { return loader.MergeMaps(base, over) }

// Unpack loads a chart from its archive.
func Unpack(archive []byte) (*Chart, error) { return loader.LoadArchive(bytes.NewReader(archive)) }

// CheckValues holds values against the chart's own schema. Its subcharts may be turned off, so Helm checks those.
func CheckValues(loaded *Chart, values map[string]any) error {
	all, err := util.CoalesceValues(loaded, values)
	if err != nil || loaded.Schema == nil {
		return err
	}
	return util.ValidateAgainstSingleSchema(all, loaded.Schema)
}

// Definitions returns the objects in the chart's own folder crds.
func Definitions(loaded *Chart) (objects []manifest.Object, err error) {
	for _, crd := range loaded.CRDObjects() {
		if !strings.HasPrefix(crd.Filename, filepath.Join(loaded.Name(), "crds")) {
			continue
		}
		more, err := manifest.Parse(crd.Filename, bytes.NewReader(crd.File.Data))
		if err != nil {
			return nil, err
		}
		objects = append(objects, more...)
	}
	return objects, nil
}
