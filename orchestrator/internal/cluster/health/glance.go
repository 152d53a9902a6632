package health

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"kud/orchestrator/internal/report/status"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kud/orchestrator/internal/cloud"
)

// Summary is what the API server says of a cluster's health, without starting a pod.
type Summary struct {
	// Fault is empty when all is well.
	Fault string
	// Unknown, when set, says what could not be looked at.
	Unknown string
	Nodes   []status.Node
}

func (g *Summary) fail(fault string) { g.Fault = cmp.Or(g.Fault, fault) }

// Summary looks at the nodes, the control plane, kube-proxy and DNS. An error means that their state is unknown.
func (c *Check) Summary(ctx context.Context) (Summary, error) {
	var g Summary
	nodes, err := c.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return g, err
	}
	for _, node := range nodes.Items {
		g.Nodes = append(g.Nodes, status.Node{Name: node.Name, Ready: readiness(node).Status == corev1.ConditionTrue, Version: node.Status.NodeInfo.KubeletVersion})
	}
	if _, err := readyNodes(nodes.Items, c.Members, c.Renamed); err != nil {
		g.fail(err.Error())
		return g, nil
	}
	// A cluster that kubeadm did not build has other components, or hides them.
	domain, err := c.Client.Kubeadm().Domain(ctx)
	if err == nil && domain != "" {
		members, _ := registered(nodes.Items, c.Members, c.Renamed)
		err = c.inspectComponents(ctx, &g, members)
	}
	if err == nil && !slices.Contains(c.Waived, ServiceDNS) {
		err = c.inspectDNS(ctx, &g, domain)
	}
	return g, err
}

// withTaint adds a cause that no proof's own message would show.
func (c *Check) withTaint(ctx context.Context, failure error) error {
	nodes, err := c.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err == nil {
		for _, node := range nodes.Items {
			if awaitsCloud(node) {
				return fmt.Errorf("%w\nNode %s has the taint %s", failure, node.Name, cloud.Taint)
			}
		}
	}
	return failure
}
