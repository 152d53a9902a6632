// Package health proves that a cluster works. kubespray can exit with 0 while
// no pod gets a network.
package health

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kud/orchestrator/internal/cluster/kata"
	"kud/orchestrator/internal/driver/kube"
)

// The proofs that can be waived on their own.
const (
	PodNetwork = "pod-network"
	ServiceDNS = "service-dns"
	KubeProxy  = "kube-proxy"
)

// Check is one health check of a cluster.
type Check struct {
	Client *kube.Client
	// Members are the inventory's names of the hosts that must be nodes.
	Members []string
	// Renamed is set when the nodes go by other names, so that only their number can be checked.
	Renamed bool
	// NeedsProxy and NeedsDNS are set for a cluster that must have them. Otherwise they are checked where they exist.
	NeedsProxy, NeedsDNS bool
	// Image holds busybox.
	Image string
	// Limit applies to each proof.
	Limit  time.Duration
	Waived []string
	Notef  func(format string, args ...any)
}

// On returns the check with a connection.
func (c *Check) On(client *kube.Client, notef func(format string, args ...any)) *Check {
	check := *c
	check.Client, check.Notef = client, notef
	return &check
}

// Proofs lists the proofs that can be waived, and are not.
func (c *Check) Proofs() []string {
	return slices.DeleteFunc([]string{PodNetwork, ServiceDNS}, func(proof string) bool { return slices.Contains(c.Waived, proof) })
}

// Run makes each proof in turn, and stops at the first that fails.
func (c *Check) Run(ctx context.Context) error {
	if err := c.prove(ctx); err != nil {
		return c.withDNSLoop(ctx, c.withTaint(ctx, err))
	}
	// The pods may have met the one DNS server that works.
	return c.withDNSLoop(ctx, c.awaitSummary(ctx, *c))
}

func (c *Check) awaitSummary(ctx context.Context, look Check) error {
	err := kube.Await(ctx, c.Limit, func(ctx context.Context) error {
		summary, err := look.Summary(ctx)
		if err == nil && summary.Fault != "" {
			return errors.New(summary.Fault)
		}
		return err
	})
	if err != nil && ctx.Err() == nil {
		return fmt.Errorf("the cluster is not healthy %w\nLook at that pod in kube-system. `kud apply --yes` puts back a static pod or kube-proxy that is gone", err)
	}
	return err
}

func (c *Check) prove(ctx context.Context) error {
	var nodes []string
	err := kube.Await(ctx, c.Limit, func(ctx context.Context) error {
		list, err := c.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
		if err == nil {
			nodes, err = readyNodes(list.Items, c.Members, c.Renamed)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("the nodes are not Ready %w\nLook at `journalctl -u kubelet` on them", err)
	}
	c.Notef("Ready: %s", count(len(nodes), "node"))

	// Without a scheduler, the next proof would blame the nodes. DNS needs the pod network, which comes first.
	components := *c
	components.Waived = append(slices.Clone(c.Waived), ServiceDNS)
	if err := c.awaitSummary(ctx, components); err != nil {
		return err
	}

	namespace, remove, err := c.Client.Scratch(ctx, "health", map[string]string{kata.SkipLabel: kata.SkipValue})
	if err != nil {
		return err
	}
	defer remove()
	pods, err := c.startPods(ctx, namespace, nodes)
	if err != nil {
		return err
	}
	c.Notef("a pod starts on every node")

	switch {
	case slices.Contains(c.Waived, PodNetwork):
		c.Notef("the pod network is not checked")
	case len(pods) == 1:
		c.Notef("with one node, no traffic between nodes can be checked")
	default:
		if err := c.proveNetwork(ctx, pods); err != nil {
			return err
		}
		c.Notef("pods on different nodes reach each other")
	}
	if slices.Contains(c.Waived, ServiceDNS) {
		c.Notef("service DNS is not checked")
		return nil
	}
	if err := c.proveDNS(ctx, pods); err != nil {
		return err
	}
	c.Notef("service DNS resolves on every node")
	return nil
}

// registered returns the nodes of the members.
func registered(nodes []corev1.Node, members []string, renamed bool) ([]corev1.Node, error) {
	byName := map[string]corev1.Node{}
	for _, node := range nodes {
		byName[node.Name] = node
	}
	var own []corev1.Node
	var missing []string
	for _, name := range members {
		if node, found := byName[name]; found {
			own = append(own, node)
		} else {
			missing = append(missing, name)
		}
	}
	switch {
	case len(missing) == 0:
		return own, nil
	case renamed && len(nodes) >= len(members):
		return nodes, nil
	default:
		return nil, fmt.Errorf("the cluster has %d of %d nodes, and none named %s", len(nodes), len(members), strings.Join(missing, ", "))
	}
}

// readyNodes returns the nodes of the members, once all are Ready.
func readyNodes(nodes []corev1.Node, members []string, renamed bool) ([]string, error) {
	nodes, err := registered(nodes, members, renamed)
	var names []string
	for _, node := range nodes {
		if ready := readiness(node); ready.Status != corev1.ConditionTrue {
			return nil, fmt.Errorf("node %s: %s", node.Name, ready.Message)
		}
		names = append(names, node.Name)
	}
	return names, err
}

func readiness(node corev1.Node) corev1.NodeCondition {
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady {
			return condition
		}
	}
	return corev1.NodeCondition{Message: "it has reported nothing"}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
