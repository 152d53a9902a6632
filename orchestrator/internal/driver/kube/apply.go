package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/dynamic"

	"kud/orchestrator/internal/kubernetes/manifest"
)

// resource returns the API of an object's kind, and the object's name with a namespace only if the kind has them.
func (c *Client) resource(ref manifest.Ref) (dynamic.ResourceInterface, manifest.Ref, error) {
	kind := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind)
	mapping, err := c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	if meta.IsNoMatchError(err) {
		c.mapper.Reset() // its definition may be new
		mapping, err = c.mapper.RESTMapping(kind.GroupKind(), kind.Version)
	}
	if err != nil {
		return nil, ref, err
	}
	if mapping.Scope.Name() != meta.RESTScopeNameNamespace {
		ref.Namespace = ""
	}
	return c.Dynamic.Resource(mapping.Resource).Namespace(ref.Namespace), ref, nil
}

// Resolve returns the name that an object has, or will have, in this cluster.
func (c *Client) Resolve(ctx context.Context, ref manifest.Ref) (resolved manifest.Ref, err error) {
	// Discovery lags behind a definition that has just been established.
	err = Await(ctx, 5*time.Second, func(context.Context) (err error) {
		_, resolved, err = c.resource(ref)
		return err
	})
	return resolved, err
}

// Apply creates or changes an object by server-side apply. A field that the API lacks is an error.
func (c *Client) Apply(ctx context.Context, object manifest.Object, manager string) error {
	resource, _, err := c.resource(object.Ref)
	if err != nil {
		return err
	}
	content, err := json.Marshal(object.Content)
	if err != nil {
		return err
	}
	_, err = resource.Patch(ctx, object.Name, types.ApplyPatchType, content,
		metav1.PatchOptions{FieldManager: manager, Force: new(true), FieldValidation: metav1.FieldValidationStrict})
	return err
}

// get returns nil for an object that is not there.
func (c *Client) get(ctx context.Context, ref manifest.Ref) (*unstructured.Unstructured, error) {
	resource, _, err := c.resource(ref)
	var object *unstructured.Unstructured
	if err == nil {
		object, err = resource.Get(ctx, ref.Name, metav1.GetOptions{})
	}
	if meta.IsNoMatchError(err) || apierrors.IsNotFound(err) {
		return nil, nil
	}
	return object, err
}

// Exists reports whether an object is there.
func (c *Client) Exists(ctx context.Context, ref manifest.Ref) (bool, error) {
	object, err := c.get(ctx, ref)
	return object != nil, err
}

// Delete removes an object, and waits until its finalizers have let it go.
func (c *Client) Delete(ctx context.Context, ref manifest.Ref, limit time.Duration) error {
	return Await(ctx, limit, func(ctx context.Context) error {
		object, err := c.get(ctx, ref)
		if object == nil || err != nil {
			return err
		}
		resource, _, err := c.resource(ref)
		if err == nil {
			err = resource.Delete(ctx, ref.Name, metav1.DeleteOptions{PropagationPolicy: new(metav1.DeletePropagationBackground)})
		}
		if err == nil && len(object.GetFinalizers()) > 0 {
			err = fmt.Errorf("it waits for its finalizers %v", object.GetFinalizers())
		}
		return err
	})
}

// EnsureNamespace creates a namespace, unless it is there, and adds labels to it.
func (c *Client) EnsureNamespace(ctx context.Context, name string, labels map[string]string) error {
	ref := manifest.Ref{APIVersion: "v1", Kind: manifest.Namespace, Name: name}
	if err := c.Apply(ctx, manifest.Object{Ref: ref, Content: manifest.Bare(ref)}, FieldManager+"-namespace"); err != nil || len(labels) == 0 {
		return err
	}
	_, err := c.CoreV1().Namespaces().Patch(ctx, name, types.MergePatchType, labelPatch(labels), metav1.PatchOptions{FieldManager: FieldManager})
	return err
}

func labelPatch(labels map[string]string) []byte {
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"labels": labels}}) // text always has a JSON form
	return patch
}

// Serves reports whether the cluster has the API of an object's kind.
func (c *Client) Serves(ref manifest.Ref) (bool, error) {
	_, _, err := c.resource(ref)
	if meta.IsNoMatchError(err) {
		return false, nil
	}
	return err == nil, err
}
