package kube

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"kud/orchestrator/internal/kubernetes/manifest"
)

var workloadKinds = map[string]string{"deployments": "Deployment", "daemonsets": "DaemonSet", "statefulsets": "StatefulSet"}

// Workload returns the name of a Deployment, DaemonSet or StatefulSet that Objects lists.
func Workload(object string) (manifest.Ref, bool) {
	resource, name, _ := strings.Cut(object, "/")
	kind, is := workloadKinds[resource]
	return manifest.Ref{APIVersion: "apps/v1", Kind: kind, Namespace: path.Dir(name), Name: path.Base(name)}, is
}

// WorkloadFault says why a workload that was ready once does not serve now, or returns "". An error means that this is
// unknown. Pods on a node that is down do not count while others serve: the node's own check tells of that.
func (c *Client) WorkloadFault(ctx context.Context, ref manifest.Ref) (string, error) {
	object, err := c.get(ctx, ref)
	if err != nil {
		return "", err
	} else if object == nil {
		return ref.String() + " is gone", nil
	}
	unready := c.readinessOf(ref)(ctx, object)
	if unready == nil {
		return "", nil
	}
	var selector metav1.LabelSelector
	written, _ := field(object.Object, "spec.selector").(map[string]any)
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(written, &selector); err != nil {
		return "", err
	}
	pods, err := c.CoreV1().Pods(ref.Namespace).List(ctx, metav1.ListOptions{LabelSelector: metav1.FormatLabelSelector(&selector)})
	if err != nil {
		return "", err
	}
	for _, pod := range pods.Items {
		if PodReady(&pod) || pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded {
			continue
		}
		if !c.nodeIsDown(ctx, pod.Spec.NodeName) {
			return fmt.Sprintf("%s: pod %s: %s", ref, pod.Name, c.Explain(ctx, &pod)), nil
		}
	}
	if slices.ContainsFunc(pods.Items, func(pod corev1.Pod) bool { return PodReady(&pod) }) {
		return "", nil
	}
	return fmt.Sprintf("%s: %v", ref, unready), nil
}

func (c *Client) nodeIsDown(ctx context.Context, name string) bool {
	if name == "" {
		return false
	}
	node, err := c.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	return err == nil && !nodeReady(node)
}

// whyNot adds to the error of a wait.
func (c *Client) whyNot(ctx context.Context, ref manifest.Ref) string {
	if fault, _ := c.WorkloadFault(ctx, ref); fault != "" {
		return "\n" + fault
	}
	return ""
}

// AwaitRollOut waits until all pods of a workload are new and ready. Those of a node that is down do not count.
func (c *Client) AwaitRollOut(ctx context.Context, ref manifest.Ref, limit time.Duration) error {
	err := Await(ctx, limit, func(ctx context.Context) error { return c.Ready(ctx, ref) })
	if err == nil || ctx.Err() != nil {
		return err
	}
	fault, unknown := c.WorkloadFault(ctx, ref)
	if fault == "" {
		return unknown
	}
	return fmt.Errorf("%s is not ready %w\n%s", ref.Name, err, fault)
}
