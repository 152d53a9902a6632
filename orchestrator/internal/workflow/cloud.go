package workflow

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"

	"github.com/Masterminds/semver/v3"

	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cloud"
	"kud/orchestrator/internal/cluster/deploy"
	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/manifest"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state/fingerprint"
)

// cloudNodes names the wait for provider ids, for --skip-check.
const cloudNodes = "cloud-nodes"

// readCloud follows the hosts, since Terraform's output may name the cloud.
func (s *session) readCloud() {
	cfg := &s.input.Config
	if s.input.Cloud = cloud.Load(os.DirFS(s.workPath("playbooks", "clouds")), cfg, &s.found); s.input.Cloud == nil {
		return
	}
	for _, value := range s.input.Cloud.Hidden {
		s.Secrets.Add(value)
	}
	for _, c := range s.input.Cloud.Components() {
		if _, err := helm.ReadValues(cmp.Or(c.Given.ValuesFile, os.DevNull)); err != nil {
			s.found = append(s.found, cfg.CloudFinding(strings.TrimPrefix(c.Name, "cloud/")+".valuesFile", finding.Finding{
				Check: "cloud", Severity: finding.Error, Final: true,
				Message: fmt.Sprintf("%s: cannot read its values: %v", addon.Title(c.Name), err), Hint: "Correct the file, or its path.",
			}))
		}
	}
}

func minorOf(kubeVersion string) uint64 {
	if version, err := semver.NewVersion(kubeVersion); err == nil {
		return version.Minor()
	}
	return 0
}

// fingerprintCloud leaves the credentials out: the live check compares those with the cluster's.
func (s *session) fingerprintCloud() {
	provider := s.input.Cloud
	if provider == nil || s.found.Err() != nil {
		return
	}
	of := func(c *cloud.Component, waiver string) string {
		if c == nil {
			return ""
		}
		setup, err := c.For(minorOf(s.plan.KubeVersion()))
		if err != nil {
			return "" // the step runs, and reports it
		}
		var contents []any
		for _, objects := range [][]manifest.Object{setup.Objects, setup.Patches, setup.UserPatches} {
			for _, object := range objects {
				contents = append(contents, object.Content)
			}
		}
		return fingerprint.Of(fingerprintOfDescriptor(setup.Addon), contents, setup.Bootstrap, s.Config.Waived(addonReady), s.Config.Waived(waiver))
	}
	s.fingerprints[plan.CloudController], s.fingerprints[plan.CSI] = of(provider.Controller, cloudNodes), of(provider.CSI, plan.ClaimCheck)
	s.fingerprints[plan.CloudSetup] = fingerprint.Of(s.fingerprints[plan.CloudController], s.fingerprints[plan.CSI])
}

func (s *session) fetchComponent(ctx context.Context, c *cloud.Component, kubeVersion string) (*deploy.Component, error) {
	setup, err := c.For(minorOf(kubeVersion))
	if key := c.Name + setup.Version; err == nil && s.components[key] == nil {
		setup.Addon = setup.From(s.Config.Mirror)
		s.components[key], err = deploy.FetchComponent(ctx, setup, s.workPath("helm"))
	}
	return s.components[c.Name+setup.Version], err
}
