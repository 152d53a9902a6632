package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"path"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"kud/orchestrator/internal/kubernetes/manifest"
)

type readiness func(context.Context, *unstructured.Unstructured) error

func (c *Client) readinessOf(ref manifest.Ref) readiness {
	return map[string]readiness{
		"apps/Deployment":  rolledOut("spec.replicas", "status.updatedReplicas", "status.availableReplicas", "status.replicas"),
		"apps/StatefulSet": rolledOut("spec.replicas", "status.updatedReplicas", "status.readyReplicas"),
		"apps/DaemonSet":   rolledOut("status.desiredNumberScheduled", "status.updatedNumberScheduled", "status.numberAvailable"),
		"batch/Job":        hasCondition("Complete"),

		"apiregistration.k8s.io/APIService":                           hasCondition("Available"),
		"apiextensions.k8s.io/CustomResourceDefinition":               hasCondition("Established"),
		"admissionregistration.k8s.io/MutatingWebhookConfiguration":   c.webhooksAnswer,
		"admissionregistration.k8s.io/ValidatingWebhookConfiguration": c.webhooksAnswer,
	}[path.Dir(ref.APIVersion)+"/"+ref.Kind]
}

// Ready says why an object does not serve yet. Most kinds serve as soon as they are there.
func (c *Client) Ready(ctx context.Context, ref manifest.Ref) error {
	ready := c.readinessOf(ref)
	if ready == nil {
		return nil
	}
	object, err := c.get(ctx, ref)
	if object != nil {
		err = ready(ctx, object)
	} else if err == nil && ref.Kind != "Job" { // one may be removed when it is done
		err = errors.New("it is gone")
	}
	if err != nil {
		return fmt.Errorf("%s: %w", ref, err)
	}
	return nil
}

func field(object map[string]any, name string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object, strings.Split(name, ".")...)
	return value
}

func rolledOut(wanted string, counts ...string) readiness {
	return func(_ context.Context, object *unstructured.Unstructured) error {
		number := func(name string) int64 {
			value, _ := field(object.Object, name).(int64)
			return value
		}
		if number("status.observedGeneration") < object.GetGeneration() {
			return errors.New("its controller has not seen it yet")
		}
		for i, count := range counts {
			// Such pods are replaced only when someone deletes them.
			if i == 0 && field(object.Object, "spec.updateStrategy.type") == "OnDelete" {
				continue
			}
			if number(count) != number(wanted) {
				return fmt.Errorf("%s is %d, and should be %d", strings.TrimPrefix(count, "status."), number(count), number(wanted))
			}
		}
		return nil
	}
}

func hasCondition(name string) readiness {
	return func(_ context.Context, object *unstructured.Unstructured) error {
		conditions, _ := field(object.Object, "status.conditions").([]any)
		var why string
		for _, item := range conditions {
			condition, _ := item.(map[string]any)
			if condition["type"] == name && condition["status"] == "True" {
				return nil
			}
			if message, _ := condition["message"].(string); message != "" && (why == "" || condition["type"] == name) {
				why = ": " + message
			}
		}
		return fmt.Errorf("it is not %s%s", name, why)
	}
}

// webhooksAnswer asks through the API server, which is who must reach them. A ready pod may not listen yet.
func (c *Client) webhooksAnswer(ctx context.Context, configuration *unstructured.Unstructured) error {
	webhooks, _ := configuration.Object["webhooks"].([]any)
	for _, item := range webhooks {
		webhook, _ := item.(map[string]any)
		service, inCluster := field(webhook, "clientConfig.service").(map[string]any)
		if !inCluster {
			continue
		}
		if bundle, _ := field(webhook, "clientConfig.caBundle").(string); bundle == "" {
			return fmt.Errorf("the webhook %s has no CA certificate yet", webhook["name"])
		}
		ref := manifest.Ref{APIVersion: "v1", Kind: "Service", Namespace: fmt.Sprint(service["namespace"]), Name: fmt.Sprint(service["name"])}
		if err := c.answers(ctx, ref, service["port"]); err != nil {
			return fmt.Errorf("the webhook %s does not answer: %w", webhook["name"], err)
		}
	}
	return nil
}

func (c *Client) answers(ctx context.Context, service manifest.Ref, port any) error {
	if _, err := c.CoreV1().Services(service.Namespace).Get(ctx, service.Name, metav1.GetOptions{}); err != nil {
		return err
	}
	err := c.CoreV1().RESTClient().Get().Namespace(service.Namespace).Resource("services").
		Name(fmt.Sprintf("https:%s:%d", service.Name, port)).SubResource("proxy").MaxRetries(0).Do(ctx).Error()
	// The API server's own errors are from 502 up. Any other is the webhook's answer to a request that is no review.
	if failed, ok := errors.AsType[*apierrors.StatusError](err); ok && failed.Status().Code < http.StatusBadGateway {
		return nil
	}
	return err
}

// Sign is a state that objects must show. With no name, it is about all of a kind that match Label.
type Sign struct {
	manifest.Ref
	Label, Condition, Field, Equals string
}

// Shows says why the objects do not show a sign yet.
func (c *Client) Shows(ctx context.Context, sign Sign) error {
	resource, ref, err := c.resource(sign.Ref)
	if err != nil {
		return err
	}
	options := metav1.ListOptions{LabelSelector: sign.Label}
	if ref.Name != "" {
		options.FieldSelector = "metadata.name=" + ref.Name
	}
	list, err := resource.List(ctx, options)
	if err != nil {
		return err
	}
	if len(list.Items) == 0 {
		return errors.New(strings.Join(strings.Fields(fmt.Sprintf("there is no %s %s", ref, sign.Label)), " "))
	}
	for _, object := range list.Items {
		if ref.Name = object.GetName(); sign.Condition != "" {
			err = hasCondition(sign.Condition)(ctx, &object)
		}
		if value := fmt.Sprint(field(object.Object, sign.Field)); err == nil && sign.Field != "" && value != sign.Equals {
			err = fmt.Errorf("%s is %s, and should be %s", sign.Field, value, sign.Equals)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", ref, err)
		}
	}
	return nil
}

// Extension returns the name of a definition or a webhook configuration that Objects lists.
func Extension(object string) (manifest.Ref, bool) {
	ref, is := map[string]manifest.Ref{
		"customresourcedefinitions":       {APIVersion: "apiextensions.k8s.io/v1", Kind: manifest.Definition},
		"mutatingwebhookconfigurations":   {APIVersion: "admissionregistration.k8s.io/v1", Kind: "MutatingWebhookConfiguration"},
		"validatingwebhookconfigurations": {APIVersion: "admissionregistration.k8s.io/v1", Kind: "ValidatingWebhookConfiguration"},
	}[path.Dir(object)]
	ref.Name = path.Base(object)
	return ref, is
}
