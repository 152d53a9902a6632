package health

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kud/orchestrator/internal/driver/kube"
)

var loopReport = regexp.MustCompile(`Loop \(.*\) detected for zone "[^"]*"`)

// loopSearch is a little longer than CoreDNS looks for a loop after its start. It is ready, and answers, until it finds one.
const loopSearch = 35 * time.Second

// hasJustCrashed reports whether a pod failed soon after its last start, and has not yet outlived that time again.
func hasJustCrashed(pod *corev1.Pod) bool {
	return slices.ContainsFunc(pod.Status.ContainerStatuses, func(container corev1.ContainerStatus) bool {
		last, now := container.LastTerminationState.Terminated, container.State.Running
		return last != nil && last.ExitCode != 0 && last.FinishedAt.Sub(last.StartedAt.Time) < loopSearch &&
			(now == nil || time.Since(now.StartedAt.Time).Abs() < loopSearch) // the node's clock may be ahead
	})
}

// withDNSLoop adds a cause that only the log of a crashed DNS pod shows.
func (c *Check) withDNSLoop(ctx context.Context, failure error) error {
	if failure == nil {
		return nil
	}
	pods := c.Client.CoreV1().Pods(systemNamespace)
	list, err := pods.List(ctx, metav1.ListOptions{LabelSelector: "k8s-app in (kube-dns, kube-dns-secondary, node-local-dns)"})
	if err != nil {
		return failure
	}
	crashed := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool {
		return (kube.PodReady(&pod) && !hasJustCrashed(&pod)) || len(pod.Status.ContainerStatuses) == 0 || pod.Status.ContainerStatuses[0].RestartCount == 0
	})
	for _, pod := range crashed[:min(len(crashed), mostDNSPods)] {
		// A log that cannot be read leaves the failure as it is.
		log, _ := pods.GetLogs(pod.Name, &corev1.PodLogOptions{Previous: true, TailLines: new(int64(20))}).Timeout(queryLimit).DoRaw(ctx)
		if report := loopReport.Find(log); report != nil {
			return fmt.Errorf("%w\nThe pod %s ends with: %s", failure, pod.Name, report)
		}
	}
	return failure
}
