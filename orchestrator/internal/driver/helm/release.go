package helm

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path/filepath"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	helmkube "helm.sh/helm/v4/pkg/kube"
	"helm.sh/helm/v4/pkg/postrenderer"
	"helm.sh/helm/v4/pkg/release/common"
	release "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/cli-runtime/pkg/genericclioptions"

	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/kubernetes/manifest"
)

const revisionsKept = 10

// Release is a Helm release that may or may not exist yet.
type Release struct {
	name, namespace string
	config          *action.Configuration
	last            *release.Release
	postRenderer    postrenderer.PostRenderer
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
	// Helm would refuse for ever to touch a release that a killed run left pending.
	if r.last != nil && (r.last.Info.Status.IsPending() || r.last.Info.Status == common.StatusUninstalling) {
		r.last.SetStatus(common.StatusFailed, "interrupted")
		if err := r.config.Releases.Update(r.last); err != nil {
			return err
		}
	}
	// A first install that broke is done again: an upgrade would leave out the chart's install hooks.
	if _, err := r.config.Releases.Deployed(r.name); errors.Is(err, driver.ErrNoDeployedReleases) {
		install := action.NewInstall(r.config)
		install.ReleaseName, install.Namespace, install.Replace, install.ForceConflicts = r.name, r.namespace, r.last != nil, true
		install.WaitStrategy, install.Timeout, install.PostRenderer = helmkube.HookOnlyStrategy, limit, r.postRenderer
		return r.keep(install.RunWithContext(ctx, loaded, values))
	} else if err != nil {
		return err
	}
	upgrade := action.NewUpgrade(r.config)
	upgrade.Namespace, upgrade.MaxHistory, upgrade.ResetValues = r.namespace, revisionsKept, true
	upgrade.WaitStrategy, upgrade.Timeout, upgrade.PostRenderer = helmkube.HookOnlyStrategy, limit, r.postRenderer
	// Controllers such as istiod write to fields of their own chart.
	upgrade.ForceConflicts = r.last.ApplyMethod == string(release.ApplyMethodServerSideApply)
	return r.keep(upgrade.RunWithContext(ctx, r.name, loaded, values))
}

// Preview returns the objects that Apply would leave, and changes nothing. A first install is rendered without the cluster.
func (r *Release) Preview(ctx context.Context, loaded *Chart, values map[string]any, kubeVersion string) ([]manifest.Object, error) {
	if !r.Deployed() {
		return Render(ctx, loaded, values, r.namespace, r.name, kubeVersion)
	}
	upgrade := action.NewUpgrade(r.config)
	upgrade.Namespace, upgrade.ResetValues, upgrade.DryRunStrategy = r.namespace, true, action.DryRunServer
	next := Release{name: r.name}
	if err := next.keep(upgrade.RunWithContext(ctx, r.name, loaded, values)); err != nil {
		return nil, err
	}
	return next.Objects()
}

func (r *Release) keep(result any, err error) error {
	if err == nil {
		r.last, _ = result.(*release.Release)
	}
	return err
}

// Objects returns what the release consists of, without its hooks.
func (r *Release) Objects() ([]manifest.Object, error) {
	if r.last == nil {
		return nil, nil
	}
	objects, err := manifest.ParseRendered("the release "+r.name, strings.NewReader(r.last.Manifest))
	// Helm stores what the chart says of this label, but sends its own name.
	const managedBy = "app.kubernetes.io/managed-by"
	for _, object := range objects {
		metadata, _ := object.Content["metadata"].(map[string]any)
		if labels, _ := metadata["labels"].(map[string]any); labels[managedBy] != nil {
			labels[managedBy] = "Helm"
		}
	}
	return objects, err
}

// Uninstall removes the release, if it is there.
func (r *Release) Uninstall(ctx context.Context, limit time.Duration) error {
	if r.last == nil {
		return nil
	}
	uninstall := action.NewUninstall(r.config)
	uninstall.WaitStrategy, uninstall.Timeout, uninstall.DeletionPropagation = helmkube.StatusWatcherStrategy, limit, "background"
	uninstall.WaitOptions = []helmkube.WaitOption{helmkube.WithWaitContext(ctx)}
	_, err := uninstall.Run(r.name)
	return err
}
