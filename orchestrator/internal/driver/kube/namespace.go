package kube

import (
	"context"
	"fmt"
	"maps"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// scratchLabel marks a namespace that no run needs after its end. tests/_scratch.sh sets it too.
const scratchLabel = "kud/scratch"

// Scratch creates a namespace that admits pods. remove deletes it, also after ctx has ended.
func (c *Client) Scratch(ctx context.Context, purpose string, labels map[string]string) (name string, remove func(), err error) {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "kud-" + purpose + "-", Labels: map[string]string{scratchLabel: "true"}}}
	maps.Copy(namespace.Labels, labels)
	if namespace, err = c.CoreV1().Namespaces().Create(ctx, namespace, metav1.CreateOptions{}); err != nil {
		return "", nil, fmt.Errorf("creating a namespace: %w", err)
	}
	remove = func() {
		// If this fails, the next run's RemoveScratch makes up for it.
		_ = c.CoreV1().Namespaces().Delete(context.WithoutCancel(ctx), namespace.Name, metav1.DeleteOptions{})
	}
	err = Await(ctx, time.Minute, func(ctx context.Context) error {
		_, err := c.CoreV1().ServiceAccounts(namespace.Name).Get(ctx, "default", metav1.GetOptions{})
		return err
	})
	if err != nil {
		remove()
		return "", nil, fmt.Errorf("a new namespace gets no service account: %w\nCheck kube-controller-manager on the control plane", err)
	}
	return namespace.Name, remove, nil
}

// RemoveScratch deletes the scratch namespaces that a killed run left.
func (c *Client) RemoveScratch(ctx context.Context) error {
	list, err := c.CoreV1().Namespaces().List(ctx, metav1.ListOptions{LabelSelector: scratchLabel + "=true", FieldSelector: "status.phase=Active"})
	if err != nil {
		return err
	}
	for _, namespace := range list.Items {
		if err := c.CoreV1().Namespaces().Delete(ctx, namespace.Name, metav1.DeleteOptions{}); err != nil && !apierrors.IsNotFound(err) {
			return err
		}
	}
	return nil
}

// Namespaces lists the names of all namespaces.
func (c *Client) Namespaces(ctx context.Context) ([]string, error) {
	list, err := c.CoreV1().Namespaces().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing namespaces: %w", err)
	}
	names := make([]string, len(list.Items))
	for i, namespace := range list.Items {
		names[i] = namespace.Name
	}
	return names, nil
}
