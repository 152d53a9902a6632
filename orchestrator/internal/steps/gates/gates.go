// Package gates confirms the feature gates from the components' metrics. Earlier steps bring them into effect.
package gates

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubernetes/gate"
)

const kubelet = "kubelet"

// Step is all that it needs.
type Step struct {
	Hosts     cluster.Hosts
	Kubespray cluster.Kubespray
	Nodes     cluster.Runner
	API       cluster.Connector
	// Fingerprint is kubespray's.
	Fingerprint func(context.Context) string
}

// Work returns the step's.
func (s Step) Work() engine.Work {
	return engine.Work{Run: cluster.Connected(s.API, s.run), Fingerprint: s.Fingerprint}
}

var errUnconfirmed = errors.New("a gate is not confirmed")

func (s Step) run(ctx context.Context, client *kube.Client, out *engine.Output) error {
	if p := s.Kubespray.Plan; len(p.Change.Waiting) > 0 {
		return engine.Skip("--limit has left hosts for a later run")
	} else if p.HoldsSettingsBack() {
		return engine.Skip("the components have not been restarted with their settings")
	}
	given, err := s.Kubespray.Gates(ctx, s.Nodes, out)
	if err != nil {
		return err
	}
	hasProxy, err := client.Exists(ctx, kube.Proxy)
	if err != nil {
		return err
	}
	var result comparison
	// A component that has just started may not serve its metrics yet.
	err = kube.Await(ctx, time.Minute, func(ctx context.Context) error {
		// On the nodes, since these metrics are not served to others.
		shown, err := s.Nodes.Script(ctx, cluster.Script{
			Title: "Read the components' metrics", Files: []string{"kubernetes.sh", "components.sh", "gates.sh"}, Hosts: s.Hosts.Nodes(),
		}, out)
		if err != nil {
			return err
		}
		if result = s.compare(ctx, client, given, shown, hasProxy); len(result.wrong)+len(result.silent) > 0 {
			return errUnconfirmed
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errUnconfirmed):
		return err
	case len(result.wrong) > 0:
		return fmt.Errorf("%s\nLook for another --feature-gates among its flags, as from kubelet_custom_flags or kube_kubeadm_*_extra_args",
			strings.Join(result.wrong, "\n"))
	case len(result.silent) > 0:
		out.Warnf("the gates of %s are not confirmed: it serves no metrics at the usual address", strings.Join(result.silent, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(result.confirmed)) {
		out.Notef("%s runs with %s", name, result.confirmed[name])
	}
	return nil
}

type comparison struct {
	wrong, silent []string
	confirmed     map[string]gate.Set
}

func (s Step) compare(ctx context.Context, client *kube.Client, given map[string]cluster.GivenGates, shown cluster.Answers, hasProxy bool) comparison {
	result, nodes := comparison{confirmed: map[string]gate.Set{}}, s.Hosts.Nodes()
	for _, host := range nodes {
		lists := map[string][]string{kubelet: given[host].Lists[kubelet]}
		if hasProxy {
			lists[component.Proxy] = given[nodes[0]].Lists[component.Proxy]
		}
		for _, name := range component.ControlPlane {
			if slices.Contains(s.Hosts.ControlPlane(), host) {
				lists[name] = given[host].Lists[name]
			}
		}
		for _, name := range slices.Sorted(maps.Keys(lists)) {
			wanted, running := gate.Parse(lists[name]...), gate.Parse(shown[host][name]...)
			if len(wanted) == 0 {
				continue
			} else if name == kubelet {
				page, _ := client.Nodes().KubeletMetrics(ctx, given[host].Node) // an empty page counts as silence
				running = gate.FromMetrics(page)
			}
			if unmet := wanted.Unmet(running); len(running) == 0 {
				result.silent = append(result.silent, name+" on "+host)
			} else if len(unmet) > 0 {
				result.wrong = append(result.wrong, fmt.Sprintf("%s on %s does not run with %s", name, host, strings.Join(unmet, ",")))
			} else {
				result.confirmed[name] = wanted
			}
		}
	}
	return result
}
