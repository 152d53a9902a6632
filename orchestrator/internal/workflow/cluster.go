package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/health"
	"kud/orchestrator/internal/helm"
	"kud/orchestrator/internal/kata"
	"kud/orchestrator/internal/kube"
	"kud/orchestrator/internal/plan"
)

func (s *session) proveHealth(ctx context.Context, out *engine.Output) error {
	check := health.Check{
		Client: s.client, Members: s.input.Inventory.Names(inventory.ControlPlane, inventory.Worker),
		Image: s.plan.TestImage, Limit: s.Config.HealthTimeout, Waived: slices.Clone(s.Config.SkipChecks), Notef: out.Notef,
	}
	if s.plan.NoClusterDNS {
		check.Waived = append(check.Waived, health.ServiceDNS)
	}
	return check.Run(ctx)
}

// pullKataChartEarly shows a mistyped source in seconds. kud's own source has no
// typo, so an outage there does not hold up the cluster.
func (s *session) pullKataChartEarly(ctx context.Context, out *engine.Output) error {
	err := s.pullKataChart(ctx)
	if source := s.plan.Kata; err != nil && ctx.Err() == nil && source.Chart == plan.KataChart && source.Version == plan.KataVersion {
		out.Warnf("%v", err)
		return engine.Skip("it is tried again after kubespray")
	}
	return err
}

func (s *session) pullKataChart(ctx context.Context) (err error) {
	if source := s.plan.Kata; s.kataChart == nil {
		s.kataChart, err = helm.Pull(ctx, helm.Source{Chart: source.Chart, Version: source.Version, PlainHTTP: source.PlainHTTP}, s.workPath("helm"))
		if err != nil {
			return fmt.Errorf("cannot fetch the chart %s %s: %w\nSet KUD_KATA_CHART and KUD_KATA_VERSION to a mirror or a local copy, or KUD_KATA=false",
				source.Chart, source.Version, err)
		}
	}
	return nil
}

func (s *session) installKata(ctx context.Context, out *engine.Output) (err error) {
	if err := s.pullKataChart(ctx); err != nil {
		return err
	}
	installation := kata.Installation{Chart: s.kataChart, Shims: s.plan.Kata.Shims, KeepShims: len(s.Config.Kata.Shims) == 0, Limit: s.Config.Kata.Timeout}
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
