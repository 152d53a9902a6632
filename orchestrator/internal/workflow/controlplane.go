package workflow

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/finding"
	"kud/orchestrator/internal/kubernetes/component"
)

const (
	// componentsQuestion has components.sh report.
	componentsQuestion = "components=yes"
	// A new pod may get the kubelet's cached copy of its file, and kube-proxy never notices when that is renewed.
	proxyAttempts = 4
)

// restartComponents finishes what cluster.yml leaves: it writes the settings of the control plane and of kube-proxy down, and applies none.
func (s *session) restartComponents(ctx context.Context, out *engine.Output) error {
	change, controlPlane := s.plan.Change, s.input.Inventory.Names(inventory.ControlPlane)
	hosts, nodes := change.Within(controlPlane), change.Within(s.nodes())
	if len(hosts) == 0 {
		return engine.Skip("--limit leaves out the control plane")
	}
	reports, err := s.readComponents(ctx, nodes, out)
	if err != nil {
		return err
	}
	restarted, err := s.restartControlPlane(ctx, hosts, reports, out)
	if err != nil {
		return err
	}
	proxy, err := s.compareProxy(ctx, hosts[0], nodes, reports, out)
	if err != nil {
		return err
	}
	differences := proxy.Differences()
	if len(differences) > 0 && len(nodes) < len(s.nodes()) {
		out.Warnf("--limit leaves %s for a later run, since it has one configuration for all nodes", differences[0])
		return engine.Skip("--limit has left kube-proxy for a later run")
	} else if len(differences) > 0 {
		if err := s.restartProxy(ctx, proxy, out); err != nil {
			return err
		}
	}
	if applied := s.journal.Applied; applied != nil && len(hosts) == len(controlPlane) {
		applied.RestartPending = false
	}
	if !restarted && len(differences) == 0 {
		return engine.Skip("every component runs with its settings")
	}
	return nil
}

func (s *session) readComponents(ctx context.Context, hosts []string, out *engine.Output) (map[string]component.Report, error) {
	answers, err := s.runScript(ctx, script{title: "Read the components' settings", files: []string{"components.sh"}, hosts: hosts, arguments: same(componentsQuestion)}, out)
	reports := map[string]component.Report{}
	for host, said := range answers {
		reports[host] = component.Report(said)
	}
	return reports, err
}

// restartControlPlane takes one host at a time, and reads each back from its processes before the next.
func (s *session) restartControlPlane(ctx context.Context, hosts []string, reports map[string]component.Report, out *engine.Output) (restarted bool, err error) {
	for _, host := range hosts {
		differences, err := component.CompareControlPlane(host, reports[host])
		if err != nil {
			return restarted, fmt.Errorf("cannot compare the control plane with its settings: %w", err)
		} else if len(differences) == 0 {
			continue
		}
		var names []string
		for _, difference := range differences {
			names = append(names, difference.Component)
		}
		answers, err := s.runScript(ctx, script{
			title: "Restart " + strings.Join(names, ", "), files: []string{"kubernetes.sh", "components.sh", "reconfigure.sh"}, hosts: []string{host}, arguments: same(names...),
		}, out)
		if err != nil {
			return true, err
		}
		out.Notef("%s: restarted %s", host, strings.Join(answers[host]["changed"], ", "))
		restarted = true
		after, err := s.readComponents(ctx, []string{host}, out)
		if err != nil {
			return true, err
		}
		if left, err := component.CompareControlPlane(host, after[host]); err != nil {
			return true, err
		} else if len(left) > 0 {
			return true, fmt.Errorf("%s is restarted, and still does not run with its settings\nLook for another copy of its manifest in /etc/kubernetes/manifests", left[0])
		}
		for _, difference := range differences {
			out.Notef("in effect: %s", difference)
		}
	}
	// Also after a run that was killed between the restarts and this.
	if applied := s.journal.Applied; restarted || (applied != nil && applied.RestartPending) {
		_, err = s.runScript(ctx, script{title: "Keep kubeadm's configuration in the cluster", files: []string{"kubernetes.sh", "upload.sh"}, hosts: hosts[:1]}, out)
	}
	return restarted, err
}

// compareProxy asks again while the API server is not back.
func (s *session) compareProxy(ctx context.Context, source string, nodes []string, reports map[string]component.Report, out *engine.Output) (proxy component.ProxyState, err error) {
	err = kube.Await(ctx, time.Minute, func(ctx context.Context) (err error) {
		if reports == nil {
			if reports, err = s.readComponents(ctx, nodes, out); err != nil {
				return err
			}
		}
		proxy, err = component.CompareProxy(s.plan.ProxyMode, reports[source], nodes, reports)
		reports = nil
		return err
	})
	if err != nil {
		return proxy, fmt.Errorf("cannot compare kube-proxy with its settings %w", err)
	}
	return proxy, nil
}

func (s *session) restartProxy(ctx context.Context, proxy component.ProxyState, out *engine.Output) error {
	if err := s.connect(ctx, time.Minute, out); err != nil {
		return err
	}
	if proxy.Unwanted {
		out.Notef("removing kube-proxy. Its rules stay on each node until that restarts")
		return s.client.RemoveProxy(ctx)
	}
	if proxy.Missing {
		if err := s.client.CreateMissing(ctx, proxy.Objects); err != nil {
			return err
		}
	}
	difference, nodes, again := proxy.Differences()[0], s.nodes(), ""
	for attempt := range proxyAttempts {
		out.Notef("restarting kube-proxy%s", again)
		if err := s.client.ConfigureProxy(ctx, proxy.Config, proxy.Image, s.Config.HealthTimeout); err != nil {
			return err
		}
		var err error
		if proxy, err = s.compareProxy(ctx, nodes[0], nodes, nil, out); err != nil {
			return err
		}
		if len(proxy.Differences()) == 0 && (len(proxy.Absent) == 0 || s.plan.ProxyMode != component.ProxyRequired) {
			out.Notef("in effect: %s", difference)
			return nil
		}
		again = " again: it has not started with its settings on " + finding.List(slices.Concat(proxy.Stale, proxy.Absent))
		if attempt < proxyAttempts-1 {
			err = pause(ctx, time.Duration(attempt+1)*10*time.Second)
		}
		if err != nil {
			return err
		}
	}
	return errors.New("kube-proxy does not run with its settings on " + finding.List(slices.Concat(proxy.Stale, proxy.Absent)) +
		"\nLook at `kubectl -n kube-system logs -l k8s-app=kube-proxy`, and correct its variables")
}

func pause(ctx context.Context, length time.Duration) error {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
	return context.Cause(ctx)
}
