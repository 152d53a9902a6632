package kube

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	typedcore "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
)

// Nodes works on the Node objects.
type Nodes struct {
	api  typedcore.NodeInterface
	rest rest.Interface
}

// Nodes returns the cluster's.
func (c *Client) Nodes() Nodes { return Nodes{c.CoreV1().Nodes(), c.CoreV1().RESTClient()} }

// Machine is a node as the API server knows it.
type Machine struct {
	Name, ID, Runtime    string
	ControlPlane, Worker bool
}

// List lists the nodes. A worker is one that the control plane's taint does not keep pods from.
func (n Nodes) List(ctx context.Context) (machines []Machine, err error) {
	const role = "node-role.kubernetes.io/control-plane"
	list, err := n.api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the nodes: %w", err)
	}
	for _, node := range list.Items {
		machine := Machine{Name: node.Name, ID: string(node.UID), Worker: true}
		machine.Runtime, _, _ = strings.Cut(node.Status.NodeInfo.ContainerRuntimeVersion, ":")
		_, machine.ControlPlane = node.Labels[role]
		for _, taint := range node.Spec.Taints {
			machine.Worker = machine.Worker && (taint.Key != role || taint.Effect != corev1.TaintEffectNoSchedule)
		}
		machines = append(machines, machine)
	}
	return machines, nil
}

// Label adds labels to a node.
func (n Nodes) Label(ctx context.Context, name string, labels map[string]string) error {
	_, err := n.api.Patch(ctx, name, types.MergePatchType, labelPatch(labels), metav1.PatchOptions{FieldManager: FieldManager})
	return err
}

// UncordonBut lets pods onto every node but the named.
func (n Nodes) UncordonBut(ctx context.Context, kept []string) (freed []string, err error) {
	nodes, err := n.api.List(ctx, metav1.ListOptions{FieldSelector: "spec.unschedulable=true"})
	if err != nil {
		return nil, err
	}
	for _, node := range nodes.Items {
		if !slices.Contains(kept, node.Name) {
			if err := n.patch(ctx, node.Name, `{"spec":{"unschedulable":null}}`); err != nil {
				return freed, err
			}
			freed = append(freed, node.Name)
		}
	}
	return freed, nil
}

// KubeletMetrics returns a kubelet's page of metrics.
func (n Nodes) KubeletMetrics(ctx context.Context, node string) (string, error) {
	page, err := n.rest.Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("metrics").DoRaw(ctx)
	return string(page), err
}

// NodeMarks are annotations that a node is to have, and labels that it is not to have.
type NodeMarks struct {
	Annotations   map[string]string
	RemovedLabels []string
}

// Mark leaves a node's other labels and annotations as they are.
func (n Nodes) Mark(ctx context.Context, name string, marks NodeMarks) error {
	labels, annotations := map[string]any{}, map[string]any{}
	for _, key := range marks.RemovedLabels {
		labels[key] = nil
	}
	for key, value := range marks.Annotations {
		annotations[key] = value
	}
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"labels": labels, "annotations": annotations}}) // text always has a JSON form
	_, err := n.api.Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	return err
}

// IsMarked reports whether Mark would change nothing.
func (n Nodes) IsMarked(ctx context.Context, name string, marks NodeMarks) (bool, error) {
	node, err := n.api.Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	for _, key := range marks.RemovedLabels {
		if _, has := node.Labels[key]; has {
			return false, nil
		}
	}
	for key, value := range marks.Annotations {
		if own, has := node.Annotations[key]; !has || own != value {
			return false, nil
		}
	}
	return true, nil
}

// IsReady reports whether a node's kubelet says so.
func (n Nodes) IsReady(ctx context.Context, name string) (bool, error) {
	node, err := n.api.Get(ctx, name, metav1.GetOptions{})
	return err == nil && nodeReady(node), err
}

func nodeReady(node *corev1.Node) bool {
	return slices.ContainsFunc(node.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status == corev1.ConditionTrue
	})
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
