package workflow

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"kud/inventory"
	"kud/orchestrator/internal/ansible"
	"kud/orchestrator/internal/engine"
	"kud/orchestrator/internal/gate"
	"kud/orchestrator/internal/kube"
)

const (
	kubelet   = "kubelet"
	kubeProxy = "kube-proxy"

	betweenProxyRestarts = 40 * time.Second
)

var controlPlaneComponents = []string{"kube-apiserver", "kube-controller-manager", "kube-scheduler"}

// givenGates is a host's report of gates.yml.
type givenGates struct {
	Node          string
	Lists         map[string][]string
	RuntimeConfig []string
}

func (g givenGates) of(component string) gate.Set { return gate.Parse(g.Lists[component]...) }

// enforceGates finishes what cluster.yml leaves: it restarts kubelets for a changed gate, but nothing else.
func (s *session) enforceGates(ctx context.Context, out *engine.Output) error {
	if len(s.plan.Change.Waiting) > 0 {
		return engine.Skip("--limit has left hosts for a later run")
	}
	given, err := s.readGivenGates(ctx, out)
	if err != nil {
		return err
	}
	shown, err := s.readShownGates(ctx, out)
	if err != nil {
		return err
	}
	controlPlane := s.input.Inventory.Names(inventory.ControlPlane)
	stale := slices.DeleteFunc(slices.Clone(controlPlane), func(host string) bool {
		return !slices.ContainsFunc(controlPlaneComponents, func(component string) bool {
			return !maps.Equal(given[host].of(component), gate.Parse(shown[host].first("flag-"+component)))
		})
	})
	// kube-proxy goes first, while the kubelets' watches of its ConfigMap are unbroken.
	restarted, err := s.enforceProxyGates(ctx, given[controlPlane[0]].of(kubeProxy), shown, out)
	if err != nil {
		return err
	}
	if err := s.reconfigure(ctx, stale, out); err != nil {
		return err
	}
	// A component that has just started may not serve its metrics yet.
	patience := 30 * time.Second
	if restarted || len(stale) > 0 {
		shown, patience = nil, 3*time.Minute
	}
	if err := s.confirmGates(ctx, given, shown, patience, out); err != nil {
		return err
	}
	_, err = s.runScript(ctx, script{
		title: "Mark whether kud looks after the feature gates", files: []string{"mark.sh"}, hosts: controlPlane,
		arguments: same("feature-gates", strconv.FormatBool(s.plan.HasGates)),
	}, out)
	return err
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
	return s.runScript(ctx, script{title: "Read the components' metrics", files: []string{"kubernetes.sh", "gates.sh"}, hosts: s.nodes()}, out)
}

// reconfigure gives control-plane hosts, one at a time, the flags that kubespray has written down for them.
func (s *session) reconfigure(ctx context.Context, hosts []string, out *engine.Output) error {
	if len(hosts) == 0 {
		return nil
	}
	answers, err := s.runScript(ctx, script{
		title: "Start the control plane with its new flags", files: []string{"kubernetes.sh", "reconfigure.sh"}, hosts: hosts, inTurn: true,
	}, out)
	for _, host := range hosts {
		if changed := answers[host]["changed"]; len(changed) > 0 {
			out.Notef("%s: restarted %s", host, strings.Join(changed, ", "))
		}
	}
	if err != nil {
		return err
	}
	_, err = s.runScript(ctx, script{title: "Keep kubeadm's configuration in the cluster", files: []string{"kubernetes.sh", "upload.sh"}, hosts: s.nodes()[:1]}, out)
	return err
}

func (s *session) enforceProxyGates(ctx context.Context, wanted gate.Set, shown map[string]answer, out *engine.Output) (restarted bool, err error) {
	configured, exists, err := s.client.ProxyGates(ctx)
	runsOthers := func(host string) bool {
		return len(shown[host][kubeProxy]) > 0 && len(wanted.Unmet(gate.Parse(shown[host][kubeProxy]...))) > 0
	}
	if err != nil || !exists || (maps.Equal(wanted, gate.Set(configured)) && !slices.ContainsFunc(s.nodes(), runsOthers)) {
		return false, err
	}
	if err := s.client.SetProxyGates(ctx, wanted); err != nil {
		return false, err
	}
	out.Notef("restarting kube-proxy")
	return true, s.client.RestartProxy(ctx, s.Config.HealthTimeout)
}

func (s *session) confirmGates(ctx context.Context, given map[string]givenGates, shown map[string]answer, patience time.Duration, out *engine.Output) error {
	_, hasProxy, err := s.client.ProxyGates(ctx)
	if err != nil {
		return err
	}
	var proof gateProof
	restarted := time.Now()
	err = kube.Await(ctx, patience, func(ctx context.Context) (err error) {
		// A new pod may get the kubelet's cached copy of its file, and kube-proxy never notices when that is renewed.
		if proof.proxyIsWrong && time.Since(restarted) > betweenProxyRestarts {
			out.Notef("restarting kube-proxy again: it still has its old gates")
			if err := s.client.RestartProxy(ctx, s.Config.HealthTimeout); err != nil {
				return err
			}
			restarted = time.Now()
		}
		if shown == nil {
			if shown, err = s.readShownGates(ctx, out); err != nil {
				return err
			}
		}
		proof, shown = s.compareGates(ctx, given, shown, hasProxy), nil
		if len(proof.wrong)+len(proof.silent) > 0 {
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
	for _, component := range slices.Sorted(maps.Keys(proof.confirmed)) {
		out.Notef("%s runs with %s", component, proof.confirmed[component])
	}
	return nil
}

var errUnconfirmed = errors.New("a gate is not confirmed")

type gateProof struct {
	wrong, silent []string
	proxyIsWrong  bool
	confirmed     map[string]gate.Set
}

func (s *session) compareGates(ctx context.Context, given map[string]givenGates, shown map[string]answer, hasProxy bool) gateProof {
	proof := gateProof{confirmed: map[string]gate.Set{}}
	nodes, controlPlane := s.nodes(), s.input.Inventory.Names(inventory.ControlPlane)
	for _, host := range nodes {
		wanted := map[string]gate.Set{kubelet: given[host].of(kubelet)}
		if hasProxy {
			wanted[kubeProxy] = given[nodes[0]].of(kubeProxy)
		}
		for _, component := range controlPlaneComponents {
			if slices.Contains(controlPlane, host) {
				wanted[component] = given[host].of(component)
			}
		}
		maps.DeleteFunc(wanted, func(_ string, gates gate.Set) bool { return len(gates) == 0 })
		for _, component := range slices.Sorted(maps.Keys(wanted)) {
			running := gate.Parse(shown[host][component]...)
			if component == kubelet {
				page, _ := s.client.KubeletMetrics(ctx, given[host].Node) // an empty page counts as silence
				running = gate.FromMetrics(page)
			}
			if unmet := wanted[component].Unmet(running); len(running) == 0 {
				proof.silent = append(proof.silent, component+" on "+host)
			} else if len(unmet) > 0 {
				proof.wrong = append(proof.wrong, fmt.Sprintf("%s on %s does not run with %s", component, host, strings.Join(unmet, ",")))
				proof.proxyIsWrong = proof.proxyIsWrong || component == kubeProxy
			} else {
				proof.confirmed[component] = wanted[component]
			}
		}
	}
	return proof
}
