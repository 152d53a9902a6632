package kube

import (
	"context"
	"fmt"
	"io"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Describe writes the state of all pods, and the warnings among the events. It
// leaves out every spec, since a pod's arguments and environment may hold secrets.
func (c *Client) Describe(ctx context.Context, out io.Writer) error {
	pods, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, pod := range pods.Items {
		_, _ = fmt.Fprintf(out, "pod %s/%s on %s: %s, ready=%t\n", pod.Namespace, pod.Name, pod.Spec.NodeName, pod.Status.Phase, PodReady(&pod))
	}
	events, err := c.CoreV1().Events("").List(ctx, metav1.ListOptions{FieldSelector: "type=Warning"})
	if err != nil {
		return err
	}
	for _, e := range events.Items {
		about := e.InvolvedObject
		_, _ = fmt.Fprintf(out, "%s %s %s/%s: %s: %s\n", e.LastTimestamp.UTC().Format(time.RFC3339), about.Kind, about.Namespace, about.Name, e.Reason, e.Message)
	}
	return nil
}
