package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/driver/ansible"
	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubernetes/gate"
)

const kubelet = "kubelet"

// givenGates is a host's report of gates.yml.
type givenGates struct {
	Node          string
	Lists         map[string][]string
	RuntimeConfig []string
}

func (g givenGates) of(component string) gate.Set { return gate.Parse(g.Lists[component]...) }

// confirmGates follows the steps that bring them into effect: kubespray restarts the kubelets, and kud the rest.
func (s *session) confirmGates(ctx context.Context, out *engine.Output) error {
	if len(s.plan.Change.Waiting) > 0 {
		return engine.Skip("--limit has left hosts for a later run")
	} else if s.plan.HoldsSettingsBack() {
		return engine.Skip("the components have not been restarted with their settings")
	}
	given, err := s.readGivenGates(ctx, out)
	if err != nil {
		return err
	}
	hasProxy, err := s.client.Exists(ctx, kube.Proxy)
	if err != nil {
		return err
	}
	var proof gateProof
	// A component that has just started may not serve its metrics yet.
	err = kube.Await(ctx, time.Minute, func(ctx context.Context) error {
		shown, err := s.readShownGates(ctx, out)
		if err != nil {
			return err
		}
		if proof = s.compareGates(ctx, given, shown, hasProxy); len(proof.wrong)+len(proof.silent) > 0 {
			return errUnconfirmed
		}
		return nil
	})
	switch {
	case err != nil && !errors.Is(err, errUnconfirmed):
		return err
	case len(proof.wrong) > 0:
		return fmt.Errorf("%s\nLook for another --feature-gates among its flags, as from kubelet_custom_flags or kube_kubeadm_*_extra_args", strings.Join(proof.wrong, "\n"))
	case len(proof.silent) > 0:
		out.Warnf("the gates of %s are not confirmed: it serves no metrics at the usual address", strings.Join(proof.silent, ", "))
	}
	for _, name := range slices.Sorted(maps.Keys(proof.confirmed)) {
		out.Notef("%s runs with %s", name, proof.confirmed[name])
	}
	return nil
}

func (s *session) readGivenGates(ctx context.Context, out *engine.Output) (map[string]givenGates, error) {
	extra, err := s.useVariables()
	if err != nil {
		return nil, err
	}
	reports, err := s.ansible.Run(ctx, ansible.Playbook{Path: s.workPath("playbooks", "gates.yml"), Vars: extra}, out)
	given := map[string]givenGates{}
	for host, report := range reports {
		var gates givenGates
		if err := json.Unmarshal(report, &gates); err != nil {
			return nil, fmt.Errorf("the feature gates of host %s: %w", host, err)
		}
		given[host] = gates
	}
	return given, err
}

// readShownGates asks on the nodes, since these metrics are not served to others.
func (s *session) readShownGates(ctx context.Context, out *engine.Output) (map[string]answer, error) {
	return s.runScript(ctx, script{title: "Read the components' metrics", files: []string{"kubernetes.sh", "components.sh", "gates.sh"}, hosts: s.nodes()}, out)
}

var errUnconfirmed = errors.New("a gate is not confirmed")

type gateProof struct {
	wrong, silent []string
	confirmed     map[string]gate.Set
}

func (s *session) compareGates(ctx context.Context, given map[string]givenGates, shown map[string]answer, hasProxy bool) gateProof {
	proof := gateProof{confirmed: map[string]gate.Set{}}
	nodes, controlPlane := s.nodes(), s.input.Inventory.Names(inventory.ControlPlane)
	for _, host := range nodes {
		wanted := map[string]gate.Set{kubelet: given[host].of(kubelet)}
		if hasProxy {
			wanted[component.Proxy] = given[nodes[0]].of(component.Proxy)
		}
		for _, name := range component.ControlPlane {
			if slices.Contains(controlPlane, host) {
				wanted[name] = given[host].of(name)
			}
		}
		maps.DeleteFunc(wanted, func(_ string, gates gate.Set) bool { return len(gates) == 0 })
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			running := gate.Parse(shown[host][name]...)
			if name == kubelet {
				page, _ := s.client.KubeletMetrics(ctx, given[host].Node) // an empty page counts as silence
				running = gate.FromMetrics(page)
			}
			if unmet := wanted[name].Unmet(running); len(running) == 0 {
				proof.silent = append(proof.silent, name+" on "+host)
			} else if len(unmet) > 0 {
				proof.wrong = append(proof.wrong, fmt.Sprintf("%s on %s does not run with %s", name, host, strings.Join(unmet, ",")))
			} else {
				proof.confirmed[name] = wanted[name]
			}
		}
	}
	return proof
}
