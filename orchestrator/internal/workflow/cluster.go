package workflow

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/addon"
	"kud/orchestrator/internal/cluster/health"
	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/state"
)

func (s *session) proveHealth(ctx context.Context, out *engine.Output) error {
	check := s.healthCheck()
	check.Notef = out.Notef
	return check.Run(ctx)
}

func (s *session) healthCheck() *health.Check {
	check := &health.Check{
		Client: s.client, Members: s.input.Inventory.Names(inventory.ControlPlane, inventory.Worker),
		Renamed: s.plan.NodesRenamed, Image: s.plan.TestImage, Limit: s.Config.HealthTimeout, Waived: slices.Clone(s.Config.SkipChecks),
		NeedsProxy: s.plan.ProxyMode == component.ProxyRequired, NeedsDNS: !s.isForeign(),
	}
	if s.plan.ProxyMode == component.ProxyRemoved {
		check.Waived = append(check.Waived, health.KubeProxy)
	}
	check.Members = slices.DeleteFunc(check.Members, func(host string) bool {
		return slices.Contains(s.plan.Change.Waiting, host) && slices.Contains(s.plan.Change.Joining, host)
	})
	if s.plan.NoClusterDNS {
		check.Waived = append(check.Waived, health.ServiceDNS)
	}
	return check
}

// pullKataChartEarly shows a mistyped source in seconds. kud's own source has no
// typo, so an outage there does not hold up the cluster.
func (s *session) pullKataChartEarly(ctx context.Context, out *engine.Output) error {
	chart, err := s.chooseKataChart(ctx, nil)
	if source := s.plan.Kata; chart == nil && ctx.Err() == nil && s.Config.Mirror.Registry == "" && source.Chart == plan.KataChart && source.Version == plan.KataVersion {
		out.Warnf("%v", err)
		return engine.Skip("it is tried again after kubespray")
	}
	return err
}

// chooseKataChart returns the chart, also when it lacks a shim.
func (s *session) chooseKataChart(ctx context.Context, installed *helm.Chart) (_ *helm.Chart, err error) {
	source := helm.Source{Chart: s.plan.Kata.Chart, Version: s.plan.Kata.Version, PlainHTTP: s.plan.Kata.PlainHTTP}
	if source.Chart == "" {
		s.kataChart, source = installed, helm.Source{Chart: plan.KataChart, Version: plan.KataVersion}
	}
	if s.kataChart == nil {
		moved := addon.Part{Chart: source.Chart, PlainHTTP: source.PlainHTTP}.From(s.Config.Mirror)
		source.Chart, source.PlainHTTP = moved.Chart, moved.PlainHTTP
		if s.kataChart, err = helm.Pull(ctx, source, s.workPath("helm")); err != nil {
			return nil, fmt.Errorf("cannot fetch the chart %s %s: %w\nSet KUD_KATA_CHART and KUD_KATA_VERSION to a mirror or a local copy, or KUD_KATA=false",
				source.Chart, source.Version, err)
		}
	}
	return s.kataChart, kata.CheckShims(s.kataChart, s.plan.Kata.Shims)
}

func (s *session) installKata(ctx context.Context, out *engine.Output) (err error) {
	installation := kata.Installation{
		Chart: func(installed *helm.Chart) (*helm.Chart, error) { return s.chooseKataChart(ctx, installed) },
		Shims: s.plan.Kata.Shims, KeepShims: len(s.Config.Kata.Shims) == 0, Limit: s.Config.Kata.Timeout,
	}
	if file := s.plan.Kata.ValuesFile; file != "" {
		if installation.UserValues, err = helm.ReadValues(file); err != nil {
			return err
		}
	}
	nodes, err := kata.Install(ctx, s.client, installation, out)
	if err == nil {
		out.Notef("%s %s is ready on %s", s.kataChart.Name(), s.kataChart.Metadata.Version, strings.Join(nodes, ", "))
	}
	return err
}

func (s *session) enableWebhook(ctx context.Context, out *engine.Output) error {
	webhook, err := kata.OpenWebhook(ctx, s.client)
	if errors.Is(err, kata.ErrNoPolicyAPI) && !s.Config.Webhook.Permanent {
		return engine.Skip(err.Error())
	}
	if err != nil {
		return err
	}
	class, err := webhook.Enable(ctx, s.plan.WebhookClass, s.Config.Webhook.Permanent)
	if err == nil {
		s.webhookClass = class
		out.Notef("the webhook is active: a new pod gets the RuntimeClass %s", class)
	}
	return err
}

// resetWebhook insists: a test may have left the API server busy or restarting.
func (s *session) resetWebhook(ctx context.Context, out *engine.Output) error {
	err := kube.Await(ctx, time.Minute, func(ctx context.Context) error { return s.removeTemporaryWebhook(ctx, out) })
	if err != nil {
		return fmt.Errorf("the temporary webhook may still be there %w\nThe next `kud apply` or `kud test` removes it", err)
	}
	return nil
}

func (s *session) removeTemporaryWebhook(ctx context.Context, out *engine.Output) error {
	webhook, err := kata.OpenWebhook(ctx, s.client)
	if errors.Is(err, kata.ErrNoPolicyAPI) {
		return nil
	}
	if err != nil {
		return err
	}
	removed, err := webhook.Reset(ctx)
	if removed && err == nil {
		out.Notef("the temporary webhook is removed")
	}
	return err
}

func (s *session) removeLeftovers(ctx context.Context, out *engine.Output) error {
	return errors.Join(s.removeTemporaryWebhook(ctx, out), s.client.RemoveScratch(ctx))
}

// removeLeftoversEarly pays an earlier run's debt even if kubespray then fails.
// A broken API server must not stop the run that would repair it.
func (s *session) removeLeftoversEarly(ctx context.Context, out *engine.Output) error {
	err := s.connect(ctx, 0, out)
	if err == nil {
		err = s.removeLeftovers(ctx, out)
	}
	if err != nil && ctx.Err() == nil {
		return engine.Skip(fmt.Sprintf("it is tried again after kubespray: %v", err))
	}
	return err
}

// forgetMissingKataFiles is for a record that has the paths of another admin's files, or of files that are gone.
func (s *session) forgetMissingKataFiles() {
	s.input.Record.Kata = s.input.Record.Kata.Without(func(path string) bool {
		missing := !state.Exists(path)
		if asked := s.Config.Kata; missing && asked.ValuesFile == "" && s.input.Goal == plan.Apply {
			s.found.Add(finding.Notice, "kata-values", "Kata was installed with "+path+", which is not on this machine", "The cluster keeps what it has from that file.")
		}
		return missing
	})
}

// keepsKata reports whether Kata was installed from files that this run lacks, and the run asks for nothing else.
func (s *session) keepsKata() bool {
	return s.plan.Kata != nil && s.plan.Kata.Elsewhere && reflect.DeepEqual(s.plan.Kata, s.input.Record.Kata)
}
