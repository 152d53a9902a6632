package kata

import (
	"context"
	"errors"
	"io"
	"net"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kud/orchestrator/internal/driver/helm"
	"kud/orchestrator/internal/driver/kube"
)

// Verify returns what an installed Kata lacks, or "". An error means that this is unknown.
func Verify(ctx context.Context, client *kube.Client, shims []string) (fault string, err error) {
	release, err := helm.Find(client, namespace, releaseName, io.Discard)
	if err != nil {
		return "", err
	}
	if !release.Deployed() {
		return "the release " + releaseName + " is not deployed", nil
	}
	for _, shim := range shims {
		if _, err := client.NodeV1().RuntimeClasses().Get(ctx, "kata-"+shim, metav1.GetOptions{}); apierrors.IsNotFound(err) {
			return "the RuntimeClass kata-" + shim + " is gone", nil
		} else if err != nil {
			return "", err
		}
	}
	if mode(release.Last()) != daemonSetMode {
		if fault, err := findLateNode(ctx, client, release.DeployedAt()); fault != "" || err != nil {
			return fault, err
		}
	}
	_, unready := readyNodes(ctx, client)
	_, noConnection := errors.AsType[net.Error](unready)
	if _, refused := errors.AsType[*apierrors.StatusError](unready); unready == nil || noConnection || refused {
		return "", unready
	}
	return unready.Error(), nil
}

// findLateNode looks for a node that the chart's jobs have missed: they run only when Helm does.
func findLateNode(ctx context.Context, client *kube.Client, installed time.Time) (fault string, err error) {
	nodes, err := client.CoreV1().Nodes().List(ctx, metav1.ListOptions{LabelSelector: "!" + readyLabel})
	if err != nil {
		return "", err
	}
	for _, node := range nodes.Items {
		if node.CreationTimestamp.After(installed) {
			return "the node " + node.Name + " has joined since Kata was installed", nil
		}
	}
	return "", nil
}
