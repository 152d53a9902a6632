package kata

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"
	"k8s.io/utils/ptr"

	"kud/orchestrator/internal/driver/kube"
)

const (
	policyResource = "mutatingadmissionpolicies"
	// takesEffect bounds the time that the API servers need to see a change.
	takesEffect = time.Minute
)

// ErrNoPolicyAPI says that the cluster cannot have the webhook.
var ErrNoPolicyAPI = errors.New("the cluster's API server does not serve MutatingAdmissionPolicy")

// Webhook gives a RuntimeClass to new pods that name none. It is a
// MutatingAdmissionPolicy and its binding: no image, certificate or server.
type Webhook struct {
	client             *kube.Client
	apiVersion         string
	policies, bindings dynamic.ResourceInterface
}

// OpenWebhook finds the API version of the policy, or returns ErrNoPolicyAPI.
func OpenWebhook(ctx context.Context, client *kube.Client) (*Webhook, error) {
	for _, version := range []string{"v1", "v1beta1", "v1alpha1"} {
		api := schema.GroupVersion{Group: "admissionregistration.k8s.io", Version: version}
		var served metav1.APIResourceList
		err := client.Discovery().RESTClient().Get().AbsPath("/apis", api.Group, version).Do(ctx).Into(&served)
		if err != nil && !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("asking for the API %s: %w", api, err)
		}
		if slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool { return r.Name == policyResource }) {
			return &Webhook{
				client: client, apiVersion: api.String(),
				policies: client.Dynamic.Resource(api.WithResource(policyResource)),
				bindings: client.Dynamic.Resource(api.WithResource("mutatingadmissionpolicybindings")),
			}, nil
		}
	}
	return nil, ErrNoPolicyAPI
}

// Enable makes the webhook active, proves it, and returns the class that pods
// get. A permanent webhook that is there already stays permanent, and keeps its
// class unless forGood is set.
func (w *Webhook) Enable(ctx context.Context, class string, forGood bool) (string, error) {
	existing, _, err := w.current(ctx)
	if err != nil {
		return "", err
	}
	// Temporary until proven, so that a half-made one is always cleaned up.
	wanted := settings{class: class, lifetime: temporary}
	if existing.lifetime == permanent {
		wanted.lifetime = permanent
		if !forGood {
			wanted.class = existing.class
		}
	}
	if _, err := w.client.NodeV1().RuntimeClasses().Get(ctx, wanted.class, metav1.GetOptions{}); err != nil {
		return "", fmt.Errorf("the webhook would refuse every pod: %w\nInstall that class with `kud apply`, or give --kata=false", err)
	}
	err = w.apply(ctx, wanted)
	if err == nil {
		err = w.awaitClass(ctx, func(given string) bool { return given == wanted.class })
	}
	if err == nil && forGood {
		wanted.lifetime = permanent
		err = w.apply(ctx, wanted)
	}
	if err != nil && forGood {
		// No reset step follows a permanent webhook.
		_, undoErr := w.Reset(context.WithoutCancel(ctx))
		err = errors.Join(err, undoErr)
	}
	return wanted.class, err
}

// Reset undoes all that was meant for one run only, whichever run that was. It
// reports whether there was a temporary webhook to remove.
func (w *Webhook) Reset(ctx context.Context) (removed bool, err error) {
	existing, held, err := w.current(ctx)
	if err != nil {
		return false, err
	}
	if existing.lifetime == permanent {
		if held {
			err = w.apply(ctx, existing)
		}
		return false, err
	}
	// The binding goes first: the policy is what tells the next run to finish the job.
	for _, resource := range []dynamic.ResourceInterface{w.bindings, w.policies} {
		err := resource.DeleteCollection(ctx, metav1.DeleteOptions{},
			metav1.ListOptions{FieldSelector: "metadata.name=" + policyName, LabelSelector: lifetimeLabel + "=" + temporary})
		if err != nil {
			return false, fmt.Errorf("removing the webhook: %w", err)
		}
	}
	if existing.lifetime != temporary {
		return false, nil
	}
	return true, w.awaitClass(ctx, func(given string) bool { return given != existing.class })
}

// Rewrite has the API server store the webhook in its present version. A later Kubernetes cannot read the alpha one.
func (w *Webhook) Rewrite(ctx context.Context) error {
	for _, resource := range []dynamic.ResourceInterface{w.policies, w.bindings} {
		stored, err := resource.Get(ctx, policyName, metav1.GetOptions{})
		if err == nil {
			_, err = resource.Update(ctx, stored, metav1.UpdateOptions{})
		}
		if err != nil && !apierrors.IsNotFound(err) {
			return fmt.Errorf("storing the webhook as %s: %w", w.apiVersion, err)
		}
	}
	return nil
}

// current returns the installed webhook's settings, which are empty without one.
func (w *Webhook) current(ctx context.Context) (existing settings, held bool, err error) {
	policy, err := w.policies.Get(ctx, policyName, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return settings{}, false, nil
	}
	if err != nil {
		return settings{}, false, fmt.Errorf("looking for the webhook: %w", err)
	}
	annotations := policy.GetAnnotations()
	return settings{class: annotations[classAnnotation], lifetime: policy.GetLabels()[lifetimeLabel]}, annotations[heldAnnotation] != "", nil
}

func (w *Webhook) apply(ctx context.Context, wanted settings) error {
	options := metav1.ApplyOptions{FieldManager: kube.FieldManager, Force: true}
	_, err := w.policies.Apply(ctx, policyName, wanted.policy(w.apiVersion), options)
	if err == nil {
		_, err = w.bindings.Apply(ctx, policyName, wanted.binding(w.apiVersion), options)
	}
	if err != nil {
		return fmt.Errorf("applying the webhook: %w", err)
	}
	return nil
}

// awaitClass asks the API server, by dry runs in a new namespace, which class a
// plain pod gets. Several answers must agree: each API server has its own cache.
func (w *Webhook) awaitClass(ctx context.Context, expected func(class string) bool) error {
	const agreeing = 3
	namespace, remove, err := w.client.Scratch(ctx, "webhook", nil)
	if err != nil {
		return err
	}
	defer remove()
	err = kube.Await(ctx, takesEffect, func(ctx context.Context) error {
		for range agreeing {
			pod, err := w.client.CoreV1().Pods(namespace).Create(ctx, kube.RestrictedPod("probe", "never-pulled"), metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			if err != nil {
				return err
			}
			if class := ptr.Deref(pod.Spec.RuntimeClassName, ""); !expected(class) {
				return fmt.Errorf("a new pod gets the RuntimeClass %q", class)
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("the change to the webhook has no effect %w\nLook at `kubectl describe mutatingadmissionpolicy %s` and the API server's log", err, policyName)
	}
	return nil
}
