package kata

import (
	"context"
	"errors"
	"io"
	"net"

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
	if chart, values := release.Last(); mode(chart, values) != daemonSetMode {
		if fault, err := findMissedNode(ctx, client, helm.Merge(chart.Values, values)); fault != "" || err != nil {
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
