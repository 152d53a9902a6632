package health

import (
	"context"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kud/orchestrator/internal/driver/kube"
	"kud/orchestrator/internal/kubernetes/component"
)

const (
	systemNamespace  = "kube-system"
	controlPlaneRole = "node-role.kubernetes.io/control-plane"
	nodeLocalDNS     = "node-local-dns"
)

// inspectComponents looks for the pods that kubeadm and kubespray give each of these nodes.
func (c *Check) inspectComponents(ctx context.Context, g *Summary, nodes []corev1.Node) error {
	static, err := c.podsByNode(ctx, "component", "tier=control-plane")
	if err != nil {
		return err
	}
	daemons, err := c.podsByNode(ctx, "k8s-app", fmt.Sprintf("k8s-app in (%s, %s)", component.Proxy, nodeLocalDNS))
	if err != nil {
		return err
	}
	needsProxy := c.NeedsProxy
	if !needsProxy {
		if needsProxy, err = c.Client.Exists(ctx, kube.Proxy); err != nil {
			return err
		}
	}
	for _, node := range nodes {
		look := func(name string, pods map[podPlace]*corev1.Pod, needed bool) {
			if pod := pods[podPlace{name, node.Name}]; pod == nil && needed {
				g.fail(fmt.Sprintf("%s has no pod on %s", name, node.Name))
			} else if pod != nil && !kube.PodReady(pod) && g.Fault == "" {
				g.fail(fmt.Sprintf("%s on %s is not ready: %s", name, node.Name, c.Client.Explain(ctx, pod)))
			}
		}
		_, isControlPlane := node.Labels[controlPlaneRole]
		for _, name := range component.ControlPlane {
			look(name, static, isControlPlane)
		}
		look("etcd", static, false)
		if !slices.Contains(c.Waived, KubeProxy) {
			look(component.Proxy, daemons, needsProxy)
		}
		if !slices.Contains(c.Waived, ServiceDNS) {
			look(nodeLocalDNS, daemons, false)
		}
	}
	return nil
}

type podPlace struct{ name, node string }

// podsByNode names each pod by one of its labels.
func (c *Check) podsByNode(ctx context.Context, label, selector string) (map[podPlace]*corev1.Pod, error) {
	list, err := c.Client.CoreV1().Pods(systemNamespace).List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil, err
	}
	pods := map[podPlace]*corev1.Pod{}
	for i, pod := range list.Items {
		if pod.DeletionTimestamp == nil {
			pods[podPlace{pod.Labels[label], pod.Spec.NodeName}] = &list.Items[i]
		}
	}
	return pods, nil
}
