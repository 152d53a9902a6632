package kube

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/client-go/util/retry"

	"kud/orchestrator/internal/kubernetes/manifest"
)

// byHand matches the field managers that people edit with. Any other is taken for a controller, which owns what it has written.
var byHand = regexp.MustCompile(`^(kubectl|kud|helm|k9s|oc$|curl|dashboard|headlamp|Mozilla|node-fetch)`)

// Edited is an object whose fields differ from those that it was given.
type Edited struct {
	manifest.Ref
	// Live is nil for an object that is gone. Restored is what it would be with those fields back.
	Live, Restored map[string]any
}

// Edits compares an object with what it was given, and returns nil if nobody has edited that. It changes nothing.
func (c *Client) Edits(ctx context.Context, given manifest.Object) (*Edited, error) {
	ref := c.Scoped(given.Ref)
	wanted, err := asStored(given.Content)
	if err != nil {
		return nil, err
	}
	live, err := c.get(ctx, ref)
	if err != nil {
		return nil, err
	} else if live == nil {
		return &Edited{Ref: ref, Restored: wanted}, nil
	}
	if isWithin(wanted, live.Object) {
		return nil, nil
	}
	if err := c.leaveToOthers(ctx, wanted, live); err != nil || isWithin(wanted, live.Object) {
		return nil, err
	}
	// Only the API server knows the defaults, how lists merge, and that 1000m is 1.
	resource, _, _ := c.resource(ref) // get has found it
	patch, _ := json.Marshal(wanted)  // it was decoded from JSON
	restored, err := resource.Patch(ctx, ref.Name, types.ApplyPatchType, patch,
		metav1.PatchOptions{FieldManager: FieldManager + "-diff", Force: new(true), DryRun: []string{metav1.DryRunAll}})
	if err != nil {
		return nil, err
	}
	for _, object := range []*unstructured.Unstructured{live, restored} {
		object.SetManagedFields(nil)
		object.SetGeneration(0)
		delete(object.Object, "status")
	}
	// Someone else may have written it in between.
	if restored.SetResourceVersion(live.GetResourceVersion()); reflect.DeepEqual(live.Object, restored.Object) {
		return nil, nil
	}
	return &Edited{Ref: ref, Live: live.Object, Restored: restored.Object}, nil
}

// asStored returns a copy in the API server's form, without what says nothing of the object's settings.
func asStored(content map[string]any) (object map[string]any, err error) {
	text, err := json.Marshal(content)
	if err == nil {
		err = utiljson.Unmarshal(text, &object)
	}
	if err != nil {
		return nil, err
	}
	delete(object, "status")
	for _, name := range []string{"namespace", "creationTimestamp", "resourceVersion", "uid", "generation", "managedFields"} {
		unstructured.RemoveNestedField(object, "metadata", name)
	}
	if texts, _ := object["stringData"].(map[string]any); object["kind"] == "Secret" {
		if delete(object, "stringData"); object["data"] == nil {
			object["data"] = map[string]any{}
		}
		for key, value := range texts {
			err = unstructured.SetNestedField(object, base64.StdEncoding.EncodeToString(fmt.Append(nil, value)), "data", key)
		}
	}
	return object, err
}

// isWithin reports whether live has all that wanted has. The API server drops what is empty.
func isWithin(wanted, live any) bool {
	switch wanted := wanted.(type) {
	case nil:
		return true
	case map[string]any:
		members, _ := live.(map[string]any)
		for key, value := range wanted {
			if !isWithin(value, members[key]) {
				return false
			}
		}
		return true
	case []any:
		items, _ := live.([]any)
		return slices.EqualFunc(wanted, items, isWithin)
	default:
		return wanted == live
	}
}

// leaveToOthers takes out of wanted the fields that a controller has given other values.
func (c *Client) leaveToOthers(ctx context.Context, wanted map[string]any, live *unstructured.Unstructured) error {
	for _, managed := range live.GetManagedFields() {
		var fields map[string]any
		if raw, err := json.Marshal(managed.FieldsV1); err == nil && !byHand.MatchString(managed.Manager) && json.Unmarshal(raw, &fields) == nil {
			dropDiffering(fields, wanted, live.Object)
		}
	}
	if field(wanted, "spec.replicas") == nil || isWithin(field(wanted, "spec.replicas"), field(live.Object, "spec.replicas")) {
		return nil
	}
	// An autoscaler has the number also before it has first changed it.
	autoscalers, err := c.AutoscalingV1().HorizontalPodAutoscalers(live.GetNamespace()).List(ctx, metav1.ListOptions{})
	if err != nil {
		return err
	}
	for _, autoscaler := range autoscalers.Items {
		if target := autoscaler.Spec.ScaleTargetRef; target.Kind == live.GetKind() && target.Name == live.GetName() {
			unstructured.RemoveNestedField(wanted, "spec", "replicas")
		}
	}
	return nil
}

// dropDiffering follows a set of managed fields, in which "f:" starts a name and "k:" the keys of a list's item.
func dropDiffering(fields map[string]any, wanted, live any) {
	for key, inner := range fields {
		inner, _ := inner.(map[string]any)
		wantedMembers, _ := wanted.(map[string]any)
		liveMembers, _ := live.(map[string]any)
		if name, is := strings.CutPrefix(key, "f:"); is && len(inner) > 0 {
			dropDiffering(inner, wantedMembers[name], liveMembers[name])
		} else if is && !reflect.DeepEqual(wantedMembers[name], liveMembers[name]) {
			delete(wantedMembers, name)
		} else if keys, is := strings.CutPrefix(key, "k:"); is {
			dropDiffering(inner, itemWith(keys, wanted), itemWith(keys, live))
		}
	}
}

// itemWith allows for a key that the item leaves to its default, such as a port's protocol.
func itemWith(encodedKeys string, list any) any {
	var keys map[string]any
	items, _ := list.([]any)
	_ = utiljson.Unmarshal([]byte(encodedKeys), &keys) // the API server has written them
	for _, item := range items {
		members, _ := item.(map[string]any)
		matches := true
		for name, value := range keys {
			matches = matches && (members[name] == nil || members[name] == value)
		}
		if matches {
			return item
		}
	}
	return nil
}

// Restore gives an object back what it was given, and leaves all else.
func (c *Client) Restore(ctx context.Context, given manifest.Object) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		edited, err := c.Edits(ctx, given)
		if edited == nil || err != nil {
			return err
		}
		resource, _, err := c.resource(edited.Ref)
		if err != nil {
			return err
		}
		object := &unstructured.Unstructured{Object: edited.Restored}
		// The next `kubectl apply` takes from this which fields to remove.
		if annotations := object.GetAnnotations(); annotations[manifest.LastApplied] != "" {
			text, _ := json.Marshal(given.Content) // Edits has encoded it
			annotations[manifest.LastApplied] = string(text) + "\n"
			object.SetAnnotations(annotations)
		}
		if edited.Live == nil {
			_, err = resource.Create(ctx, object, metav1.CreateOptions{FieldManager: FieldManager})
		} else {
			_, err = resource.Update(ctx, object, metav1.UpdateOptions{FieldManager: FieldManager})
		}
		return err
	})
}

// Scoped returns an object's name without a namespace if its kind has none.
func (c *Client) Scoped(ref manifest.Ref) manifest.Ref {
	_, scoped, _ := c.resource(ref) // that of an unknown kind stays
	return scoped
}

// LastApplied returns what `kubectl apply` was last given for an object, or nil.
func (c *Client) LastApplied(ctx context.Context, ref manifest.Ref) (*manifest.Object, error) {
	live, err := c.get(ctx, ref)
	if live == nil {
		return nil, err
	}
	given := &manifest.Object{Ref: c.Scoped(ref)}
	if json.Unmarshal([]byte(live.GetAnnotations()[manifest.LastApplied]), &given.Content) != nil {
		given = nil
	}
	return given, nil
}

// RefOf returns the name of an object that Objects lists.
func (c *Client) RefOf(object string) (manifest.Ref, error) {
	resource, name, _ := strings.Cut(object, "/")
	i := slices.IndexFunc(lastingKinds, func(kind string) bool { return strings.HasPrefix(kind, resource+".") })
	if i < 0 {
		return manifest.Ref{}, fmt.Errorf("%s is of an unknown kind", object)
	}
	whole, _ := schema.ParseResourceArg(lastingKinds[i])
	kind, err := c.mapper.KindFor(*whole)
	return manifest.Ref{
		APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Namespace: strings.TrimPrefix(path.Dir(name), "."), Name: path.Base(name),
	}, err
}

// IsRejection reports whether the API server has answered that it does not take an object.
func IsRejection(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || apierrors.IsForbidden(err) || apierrors.IsInternalError(err) ||
		(err != nil && strings.Contains(err.Error(), "failed to create typed"))
}

// Save reads those of some objects that are there, and returns what puts them back as they are now.
func (c *Client) Save(ctx context.Context, refs []manifest.Ref) (revert func(context.Context) error, err error) {
	saved := map[manifest.Ref]*unstructured.Unstructured{}
	for _, ref := range refs {
		if saved[ref], err = c.get(ctx, ref); err != nil {
			return nil, err
		}
	}
	return func(ctx context.Context) (failed error) {
		for _, ref := range slices.DeleteFunc(slices.Clone(refs), func(ref manifest.Ref) bool { return saved[ref] == nil }) {
			failed = errors.Join(failed, retry.RetryOnConflict(retry.DefaultBackoff, func() error {
				live, err := c.get(ctx, ref)
				if live == nil {
					return err
				}
				resource, _, _ := c.resource(ref) // get has found it
				saved[ref].SetResourceVersion(live.GetResourceVersion())
				_, err = resource.Update(ctx, saved[ref], metav1.UpdateOptions{FieldManager: FieldManager})
				return err
			}))
		}
		return failed
	}, nil
}
