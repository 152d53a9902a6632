// Package helm installs charts through the Helm SDK.
package helm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"helm.sh/helm/v4/pkg/action"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/cli"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/registry"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"kud/orchestrator/internal/kube"
)

const revisionsKept = 10

// Chart is a loaded chart.
type Chart = chart.Chart

// Source says where a chart is: an OCI reference, the URL of an archive, or a path.
type Source struct {
	Chart     string
	Version   string
	PlainHTTP bool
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
	client, err := registry.NewClient(options...)
	if err != nil {
		return nil, err
	}
	locator := action.NewInstall(action.NewConfiguration())
	locator.SetRegistryClient(client)
	locator.Version, locator.PlainHTTP = source.Version, source.PlainHTTP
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

// Release is a Helm release that may or may not exist yet.
type Release struct {
	name, namespace string
	config          *action.Configuration
	last            *release.Release
}

// Find looks a release up.
func Find(client *kube.Client, namespace, name string, log io.Writer) (*Release, error) {
	flags := genericclioptions.NewConfigFlags(false)
	flags.KubeConfig, flags.Namespace, flags.WrapConfigFn = &client.Kubeconfig, &namespace, kube.Direct
	// Helm's own cache would be ~/.kube/cache.
	flags.CacheDir = new(filepath.Join(filepath.Dir(client.Kubeconfig), "discovery"))
	r := &Release{name: name, namespace: namespace, config: action.NewConfiguration(action.ConfigurationSetLogger(slog.NewTextHandler(log, nil)))}
	if err := r.config.Init(flags, namespace, "secret"); err != nil {
		return nil, err
	}
	last, err := r.config.Releases.Last(name)
	if err != nil && !errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, fmt.Errorf("looking up the Helm release %s: %w", name, err)
	}
	r.last, _ = last.(*release.Release)
	return r, nil
}

// Last returns the chart and the values that the release was last given, or nil.
func (r *Release) Last() (*Chart, map[string]any) {
	if r.last == nil {
		return nil, nil
	}
	return r.last.Chart, r.last.Config
}

// Deployed reports whether the release's last change went through.
func (r *Release) Deployed() bool {
	return r.last != nil && r.last.Info.Status == common.StatusDeployed
}

// Apply installs or upgrades the release. It waits for hooks only: the caller
// knows best what ready means.
func (r *Release) Apply(ctx context.Context, loaded *Chart, values map[string]any, limit time.Duration) error {
	if r.last == nil || r.last.Info.Status == common.StatusUninstalled {
		install := action.NewInstall(r.config)
		install.ReleaseName, install.Namespace, install.Replace = r.name, r.namespace, r.last != nil
		install.WaitStrategy, install.Timeout = helmkube.HookOnlyStrategy, limit
		_, err := install.RunWithContext(ctx, loaded, values)
		return err
	}
	// Helm would refuse for ever to touch a release that a killed run left pending.
	if r.last.Info.Status.IsPending() {
		r.last.SetStatus(common.StatusFailed, "interrupted")
		if err := r.config.Releases.Update(r.last); err != nil {
			return err
		}
	}
	upgrade := action.NewUpgrade(r.config)
	upgrade.Namespace, upgrade.MaxHistory, upgrade.ResetValues = r.namespace, revisionsKept, true
	upgrade.WaitStrategy, upgrade.Timeout = helmkube.HookOnlyStrategy, limit
	_, err := upgrade.RunWithContext(ctx, r.name, loaded, values)
	return err
}
