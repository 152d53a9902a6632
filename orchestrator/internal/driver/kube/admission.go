package kube

import (
	"context"
	"fmt"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/utils/ptr"
)

// DescribeWebhook says what stands behind an admission webhook: its service,
// that one's endpoints, and the first pod. It is empty where kud cannot tell.
func (c *Client) DescribeWebhook(ctx context.Context, name string) string {
	reference := c.webhookService(ctx, name)
	if reference == nil {
		return ""
	}
	service, err := c.CoreV1().Services(reference.Namespace).Get(ctx, reference.Name, metav1.GetOptions{})
	if err != nil {
		return fmt.Sprintf("Its service in %s: %v", reference.Namespace, err)
	}
	var ready []string
	if list, err := c.DiscoveryV1().EndpointSlices(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: "kubernetes.io/service-name=" + service.Name}); err == nil {
		for _, slice := range list.Items {
			for _, endpoint := range slice.Endpoints {
				if ptr.Deref(endpoint.Conditions.Ready, true) {
					ready = append(ready, endpoint.Addresses...)
				}
			}
		}
	}
	text := fmt.Sprintf("Its service %s/%s has %d ready endpoints %s", service.Namespace, service.Name, len(ready), strings.Join(ready, " "))
	pods, err := c.CoreV1().Pods(service.Namespace).List(ctx, metav1.ListOptions{LabelSelector: labels.FormatLabels(service.Spec.Selector)})
	if text = strings.TrimSpace(text); err != nil || len(pods.Items) == 0 {
		return text + ", and no pod"
	}
	if pod := &pods.Items[0]; !PodReady(pod) {
		return fmt.Sprintf("%s; pod %s: %s", text, pod.Name, c.Explain(ctx, pod))
	}
	return fmt.Sprintf("%s; pod %s is ready", text, pods.Items[0].Name)
}

func (c *Client) webhookService(ctx context.Context, name string) *admissionv1.ServiceReference {
	services := map[string]*admissionv1.ServiceReference{}
	if list, err := c.AdmissionregistrationV1().MutatingWebhookConfigurations().List(ctx, metav1.ListOptions{}); err == nil {
		for _, configuration := range list.Items {
			for _, webhook := range configuration.Webhooks {
				services[webhook.Name] = webhook.ClientConfig.Service
			}
		}
	}
	if list, err := c.AdmissionregistrationV1().ValidatingWebhookConfigurations().List(ctx, metav1.ListOptions{}); err == nil {
		for _, configuration := range list.Items {
			for _, webhook := range configuration.Webhooks {
				services[webhook.Name] = webhook.ClientConfig.Service
			}
		}
	}
	return services[name]
}
