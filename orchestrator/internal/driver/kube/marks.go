package kube

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/retry"

	"kud/orchestrator/internal/kubernetes/marks"
)

// NodeMarking is what a node shows of its labels and taints.
type NodeMarking struct {
	// Owned is nil for a node that kud has not annotated.
	Owned *marks.Marks
	// Present holds its taints, and the labels that `kubectl label` has set: kubespray's, and those of people.
	Present marks.Marks
}

// UpdateMarks annotates a node with the marks that decide returns as owned, and removes the stale ones. It leaves one
// whose value someone has changed since, and returns those that it has removed. A node that is not there has none.
// areSet says that kubespray has just set the owned ones.
func (n Nodes) UpdateMarks(ctx context.Context, name string, areSet bool, decide func(NodeMarking) (owned, stale marks.Marks)) (removed []string, err error) {
	err = retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := n.api.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		owned, stale := decide(markingOf(node))
		removed = nil
		for _, label := range stale.Labels {
			key, value, _ := strings.Cut(label, "=")
			if own, has := node.Labels[key]; has && own == value {
				delete(node.Labels, key)
				removed = append(removed, label)
			}
		}
		node.Spec.Taints = slices.DeleteFunc(node.Spec.Taints, func(taint corev1.Taint) bool {
			goes := slices.Contains(stale.Taints, spell(taint))
			if goes {
				removed = append(removed, spell(taint))
			}
			return goes
		})
		text, _ := json.Marshal(owned) // text always has a JSON form
		before := maps.Clone(node.Annotations)
		if metav1.SetMetaDataAnnotation(&node.ObjectMeta, marks.Annotation, string(text)); areSet {
			metav1.SetMetaDataAnnotation(&node.ObjectMeta, marks.SetAnnotation, string(text))
		}
		if len(removed) == 0 && maps.Equal(before, node.Annotations) {
			return nil
		}
		_, err = n.api.Update(ctx, node, metav1.UpdateOptions{FieldManager: FieldManager})
		return err
	})
	if apierrors.IsNotFound(err) {
		return nil, nil
	}
	return removed, err
}

func spell(taint corev1.Taint) string {
	return fmt.Sprintf("%s=%s:%s", taint.Key, taint.Value, taint.Effect)
}

func markingOf(node *corev1.Node) (marking NodeMarking) {
	_ = json.Unmarshal([]byte(node.Annotations[marks.Annotation]), &marking.Owned) // one that is damaged counts as none
	for _, taint := range node.Spec.Taints {
		marking.Present.Taints = append(marking.Present.Taints, spell(taint))
	}
	for _, managed := range node.ManagedFields {
		var fields struct {
			Metadata struct {
				Labels map[string]any `json:"f:labels"`
			} `json:"f:metadata"`
		}
		if raw, err := json.Marshal(managed.FieldsV1); managed.Manager != "kubectl-label" || err != nil || json.Unmarshal(raw, &fields) != nil {
			continue
		}
		for key, value := range node.Labels {
			if _, set := fields.Metadata.Labels["f:"+key]; set {
				marking.Present.Labels = append(marking.Present.Labels, key+"="+value)
			}
		}
	}
	marking.Present = marking.Present.Normal()
	return marking
}

// NodeMarked is a node's marks: those that kud has noted as kubespray's, those of them that it is known to have got, and all that it has.
type NodeMarked struct{ Owned, Set, All marks.Marks }

// Marked returns those of each node.
func (n Nodes) Marked(ctx context.Context) (map[string]NodeMarked, error) {
	list, err := n.api.List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	all := map[string]NodeMarked{}
	for _, node := range list.Items {
		marking := markingOf(&node)
		marked := NodeMarked{Owned: *cmp.Or(marking.Owned, &marks.Marks{}), All: marks.Marks{Taints: marking.Present.Taints}}
		_ = json.Unmarshal([]byte(node.Annotations[marks.SetAnnotation]), &marked.Set) // one that is damaged counts as none
		for key, value := range node.Labels {
			marked.All.Labels = append(marked.All.Labels, key+"="+value)
		}
		all[node.Name] = marked
	}
	return all, nil
}

// AddMarks gives a node labels and taints, in place of any with the same keys.
func (n Nodes) AddMarks(ctx context.Context, name string, added marks.Marks) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		node, err := n.api.Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return err
		}
		for _, label := range added.Labels {
			key, value, _ := strings.Cut(label, "=")
			metav1.SetMetaDataLabel(&node.ObjectMeta, key, value)
		}
		for _, spelt := range added.Taints {
			pair, effect, _ := strings.Cut(spelt, ":")
			key, value, _ := strings.Cut(pair, "=")
			taint := corev1.Taint{Key: key, Value: value, Effect: corev1.TaintEffect(effect)}
			node.Spec.Taints = append(slices.DeleteFunc(node.Spec.Taints, func(old corev1.Taint) bool { return old.MatchTaint(&taint) }), taint)
		}
		_, err = n.api.Update(ctx, node, metav1.UpdateOptions{FieldManager: FieldManager})
		return err
	})
}
