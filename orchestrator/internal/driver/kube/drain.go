package kube

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/kubectl/pkg/drain"
)

// drainedLabel marks a node that kud has cordoned, so that a later run frees it if this one is killed.
const drainedLabel = "kud/drained"

// Drain cordons a node and evicts its pods, as kubespray does in an upgrade. Each pod gets its own grace period.
func (c *Client) Drain(ctx context.Context, name string, limit time.Duration, log io.Writer) error {
	node, err := c.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err == nil && !node.Spec.Unschedulable {
		err = c.Nodes().patch(ctx, name, `{"metadata":{"labels":{"`+drainedLabel+`":"true"}},"spec":{"unschedulable":true}}`)
	}
	if err != nil {
		return err
	}
	return drain.RunNodeDrain(&drain.Helper{
		Ctx: ctx, Client: c.Interface, Force: true, IgnoreAllDaemonSets: true, DeleteEmptyDirData: true, GracePeriodSeconds: -1,
		Timeout: limit, EvictErrorRetryDelay: 2 * time.Second, Out: log, ErrOut: log,
	}, name)
}

// UncordonDrained frees the nodes that Drain has cordoned. One that was cordoned before stays so.
func (n Nodes) UncordonDrained(ctx context.Context) (freed []string, err error) {
	nodes, err := n.api.List(ctx, metav1.ListOptions{LabelSelector: drainedLabel})
	if err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		if err := n.patch(ctx, node.Name, `{"metadata":{"labels":{"`+drainedLabel+`":null}},"spec":{"unschedulable":null}}`); err != nil {
			return freed, err
		}
		freed = append(freed, node.Name)
	}
	return freed, nil
}

func (n Nodes) patch(ctx context.Context, name, patch string) error {
	_, err := n.api.Patch(ctx, name, types.MergePatchType, []byte(patch), metav1.PatchOptions{FieldManager: FieldManager})
	return err
}

// NodeServes says why a node is not Ready under a kubelet that has called in since a moment of the node's own clock.
func (c *Client) NodeServes(ctx context.Context, name string, since time.Time) error {
	lease, err := c.CoordinationV1().Leases(corev1.NamespaceNodeLease).Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	} else if renewed := lease.Spec.RenewTime; renewed == nil || renewed.Time.Before(since) {
		return errors.New("its kubelet has not reached the API server")
	}
	node, err := c.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	for _, condition := range node.Status.Conditions {
		if condition.Type == corev1.NodeReady && condition.Status != corev1.ConditionTrue {
			return fmt.Errorf("it is not Ready: %s", condition.Message)
		}
	}
	return nil
}
