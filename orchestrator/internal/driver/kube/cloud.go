package kube

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Secret returns a Secret's UID and data. Both are empty if it is not there.
func (c *Client) Secret(ctx context.Context, namespace, name string) (uid string, data map[string][]byte, err error) {
	secret, err := c.CoreV1().Secrets(namespace).Get(ctx, name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return "", nil, nil
	} else if err != nil {
		return "", nil, err
	}
	return string(secret.UID), secret.Data, nil
}

// APIPort returns the port that the API servers listen on, which a load balancer's need not be.
func (c *Client) APIPort(ctx context.Context) (int, error) {
	service, err := c.CoreV1().Services("default").Get(ctx, "kubernetes", metav1.GetOptions{})
	if err == nil && len(service.Spec.Ports) == 0 {
		err = errors.New("the service default/kubernetes has no port")
	}
	if err != nil {
		return 0, err
	}
	return service.Spec.Ports[0].TargetPort.IntValue(), nil
}

// LastWords returns the last log lines of a few containers in the pods with a label: those that are not ready, if there are any.
func (c *Client) LastWords(ctx context.Context, selector string) (lines []string) {
	const mostContainers, mostLines = 3, 4
	type container struct {
		pod *corev1.Pod
		corev1.ContainerStatus
	}
	list, err := c.CoreV1().Pods("").List(ctx, metav1.ListOptions{LabelSelector: selector})
	if err != nil {
		return nil
	}
	var all []container
	for _, pod := range list.Items {
		for _, status := range pod.Status.ContainerStatuses {
			all = append(all, container{&pod, status})
		}
	}
	if failing := slices.DeleteFunc(slices.Clone(all), func(one container) bool { return one.Ready }); len(failing) > 0 {
		all = failing
	}
	for _, one := range all[:min(len(all), mostContainers)] {
		log, err := c.CoreV1().Pods(one.pod.Namespace).GetLogs(one.pod.Name, &corev1.PodLogOptions{Container: one.Name, TailLines: new(int64(mostLines))}).DoRaw(ctx)
		if text := strings.TrimSpace(string(log)); err == nil && text != "" {
			lines = append(lines, fmt.Sprintf("the log of %s in pod %s/%s ends with:\n%s", one.Name, one.pod.Namespace, one.pod.Name, text))
		}
	}
	return lines
}
