package health

import (
	"context"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kud/orchestrator/internal/cloud"
)

// Uninitialised says which nodes lack what of the cloud controller's work, or returns "".
func (c *Check) Uninitialised(ctx context.Context) (string, error) {
	const most = 5
	list, err := c.Client.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return "", err
	}
	var faults []string
	nodes, absent := registered(list.Items, c.Members, c.Renamed)
	if absent != nil {
		faults = append(faults, absent.Error())
	}
	for _, node := range nodes {
		var lacks []string
		if node.Spec.ProviderID == "" {
			lacks = append(lacks, "has no provider id")
		}
		if awaitsCloud(node) {
			lacks = append(lacks, "is still tainted as uninitialized")
		}
		if len(lacks) > 0 {
			faults = append(faults, node.Name+" "+strings.Join(lacks, " and "))
		}
	}
	if len(faults) > most {
		faults = append(faults[:most], fmt.Sprintf("and %d more", len(faults)-most))
	}
	return strings.Join(faults, "; "), nil
}

func awaitsCloud(node corev1.Node) bool {
	return slices.ContainsFunc(node.Spec.Taints, func(taint corev1.Taint) bool { return taint.Key == cloud.Taint })
}
