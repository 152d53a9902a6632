// Package controlplane finishes what cluster.yml leaves: that writes the settings of the control plane and of kube-proxy down, and applies none.
package controlplane

import (
	"context"
	"fmt"

	"kud/orchestrator/internal/cluster"
	"kud/orchestrator/internal/cluster/rolling"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/plan"
	"kud/orchestrator/internal/plan/rollout"
	"kud/orchestrator/internal/state"
)

// Step is all that it needs.
type Step struct {
	Hosts     cluster.Hosts
	Change    plan.Change
	ProxyMode component.ProxyMode
	Nodes     cluster.Runner
	API       cluster.Connector
	Store     *cluster.Store
	// Roller's timeout is also for each roll-out of kube-proxy.
	Roller rolling.Roller
}

// Work returns the step's. It needs no fingerprint and no live check: preflight has compared each component with its settings.
func (s Step) Work() engine.Work {
	return engine.Work{Run: s.run, Fingerprint: func(context.Context) string { return "" }}
}

func (s Step) run(ctx context.Context, out *engine.Output) error {
	hosts, nodes := s.Change.Within(s.Hosts.ControlPlane()), s.Change.Within(s.Hosts.Nodes())
	if len(hosts) == 0 {
		return engine.Skip("--limit leaves out the control plane")
	}
	reports, err := cluster.ReadComponents(ctx, s.Nodes, nodes, out)
	if err != nil {
		return err
	}
	var restarted bool
	for _, host := range hosts {
		did, err := s.restart(ctx, host, reports[host], out)
		if restarted = restarted || did; err != nil {
			return err
		}
	}
	// Also after a run that was killed between the restarts and this.
	if applied := s.Store.Journal().Applied; restarted || (applied != nil && applied.RestartPending) {
		upload := cluster.Script{Title: "Keep kubeadm's configuration in the cluster", Files: []string{"kubernetes.sh", "upload.sh"}, Hosts: hosts[:1]}
		if _, err := s.Nodes.Script(ctx, upload, out); err != nil {
			return err
		}
	}
	kubeProxy := proxy{mode: s.ProxyMode, hosts: nodes, nodes: s.Nodes, timeout: s.Roller.Timeout}
	if err := kubeProxy.compare(ctx, reports, out); err != nil {
		return err
	}
	differences := kubeProxy.Differences()
	if len(differences) > 0 && len(nodes) < len(s.Hosts.Nodes()) {
		out.Warnf("--limit leaves %s for a later run, since it has one configuration for all nodes", differences[0])
		return engine.Skip("--limit has left kube-proxy for a later run")
	} else if len(differences) > 0 {
		if err := cluster.Connected(s.API, kubeProxy.restart)(ctx, out); err != nil {
			return err
		}
	}
	s.Store.Amend(func(journal *state.Journal) {
		if journal.Applied != nil && len(hosts) == len(s.Hosts.ControlPlane()) {
			journal.Applied.RestartPending = false
		}
	})
	if !restarted && len(differences) == 0 {
		return engine.Skip("every component runs with its settings")
	}
	return nil
}

// restart restarts what differs on one host, and reads it back from the new processes.
func (s Step) restart(ctx context.Context, host string, report ansible.Answer, out *engine.Output) (restarted bool, err error) {
	differences, err := component.CompareControlPlane(host, report)
	if err != nil {
		return false, fmt.Errorf("cannot compare the control plane with its settings: %w", err)
	} else if len(differences) == 0 {
		return false, nil
	}
	edit := rollout.Edit{Host: host}
	for _, difference := range differences {
		edit.Restart(difference.Component)
	}
	if err := s.Roller.Change(ctx, rolling.Wave{Edits: []rollout.Edit{edit}}, out); err != nil {
		return true, err
	}
	after, err := cluster.ReadComponents(ctx, s.Nodes, []string{host}, out)
	if err != nil {
		return true, err
	}
	if left, err := component.CompareControlPlane(host, after[host]); err != nil {
		return true, err
	} else if len(left) > 0 {
		return true, fmt.Errorf("%s is restarted, and still does not run with its settings\n"+
			"Look for another copy of its manifest in /etc/kubernetes/manifests", left[0])
	}
	for _, difference := range differences {
		out.Notef("in effect: %s", difference)
	}
	return true, nil
}
