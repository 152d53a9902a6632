package controlplane

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubernetes/manifest"
)

// A new pod may get the kubelet's cached copy of its file, and kube-proxy never notices when that is renewed.
var pausesBeforeRestarts = []time.Duration{0, 10 * time.Second, 20 * time.Second, 30 * time.Second}

// proxy is kube-proxy on some hosts, of which the first is of the control plane.
type proxy struct {
	component.ProxyState
	mode    component.ProxyMode
	hosts   []string
	nodes   cluster.Runner
	timeout time.Duration
}

// compare asks the hosts when it has no reports, and again while the API server is not back.
func (p *proxy) compare(ctx context.Context, reports cluster.Answers, out *engine.Output) error {
	err := kube.Await(ctx, time.Minute, func(ctx context.Context) (err error) {
		if reports == nil {
			if reports, err = cluster.ReadComponents(ctx, p.nodes, p.hosts, out); err != nil {
				return err
			}
		}
		p.ProxyState, err = component.CompareProxy(p.mode, reports[p.hosts[0]], p.hosts, reports)
		reports = nil
		return err
	})
	if err != nil {
		return fmt.Errorf("cannot compare kube-proxy with its settings %w", err)
	}
	return nil
}

func (p *proxy) restart(ctx context.Context, client *kube.Client, out *engine.Output) error {
	if p.Unwanted {
		out.Notef("removing kube-proxy. Its rules stay on each node until that restarts")
		return client.RemoveProxy(ctx)
	}
	if p.Missing {
		if err := client.CreateMissing(ctx, p.Objects); err != nil {
			return err
		}
	}
	revert, err := client.Save(ctx, []manifest.Ref{kube.ProxyConfig, kube.Proxy})
	if err != nil {
		return err
	}
	if err = p.configure(ctx, client, out); err == nil || ctx.Err() != nil {
		return err
	}
	if failed := errors.Join(revert(ctx), client.AwaitRollOut(ctx, kube.Proxy, p.timeout)); failed != nil {
		return fmt.Errorf("%w\nNor does it run with its old settings: %w", err, failed)
	}
	return fmt.Errorf("%w\nIt has its old settings again, and the change is still pending", err)
}

func (p *proxy) configure(ctx context.Context, client *kube.Client, out *engine.Output) error {
	difference, note := p.Differences()[0], "restarting kube-proxy"
	var behind string
	for _, pause := range pausesBeforeRestarts {
		if err := engine.Sleep(ctx, pause); err != nil {
			return err
		}
		out.Notef("%s", note)
		if err := client.ConfigureProxy(ctx, p.Config, p.Image, p.timeout); err != nil {
			return err
		}
		if err := p.compare(ctx, nil, out); err != nil {
			return err
		}
		if len(p.Differences()) == 0 && (len(p.Absent) == 0 || p.mode != component.ProxyRequired) {
			out.Notef("in effect: %s", difference)
			return nil
		}
		behind = finding.List(slices.Concat(p.Stale, p.Absent))
		note = "restarting kube-proxy again: it has not started with its settings on " + behind
	}
	return errors.New("kube-proxy does not run with its settings on " + behind +
		"\nLook at `kubectl -n kube-system logs -l k8s-app=kube-proxy`, and correct its variables")
}
