package kata

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	scheduling "k8s.io/component-helpers/scheduling/corev1"
	"k8s.io/component-helpers/scheduling/corev1/nodeaffinity"

	"kud/orchestrator/internal/driver/kube"
)

// selection is what the chart's values say of the nodes that get Kata.
type selection struct {
	NodeSelector map[string]string   `json:"nodeSelector"`
	Affinity     *corev1.Affinity    `json:"affinity"`
	Tolerations  []corev1.Toleration `json:"tolerations"`
	Job          struct {
		Nodes []string `json:"nodes"`
	} `json:"job"`
	// With it, the chart selects by labels that the values do not name.
	NFD struct {
		Enabled bool `json:"enabled"`
	} `json:"node-feature-discovery"`
}

func (s selection) surelyHas(node *corev1.Node) bool {
	if len(s.Job.Nodes) > 0 {
		return slices.Contains(s.Job.Nodes, node.Name)
	}
	matches, _ := nodeaffinity.NewRequiredNodeAffinity(s.NodeSelector, s.Affinity).Match(node)
	_, tainted := scheduling.FindMatchingUntoleratedTaint(logr.Discard(), node.Spec.Taints, s.Tolerations,
		func(taint *corev1.Taint) bool { return taint.Effect != corev1.TaintEffectPreferNoSchedule }, false)
	return matches && !tainted && !s.NFD.Enabled
}

// findMissedNode looks for one that has joined or lost a taint since the chart's jobs ran: they run only when Helm does.
func findMissedNode(ctx context.Context, client *kube.Client, values map[string]any) (fault string, err error) {
	var selected selection
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(values, &selected); err != nil {
		return "", fmt.Errorf("reading the values of the release %s: %w", releaseName, err)
	}
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: readyLabel + "!=true"})
	if err != nil {
		return "", err
	}
	for _, node := range nodes.Items {
		if selected.surelyHas(&node) {
			return "the chart's jobs have missed the node " + node.Name, nil
		}
	}
	return "", nil
}
