package kube

import (
	"context"
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kud/orchestrator/internal/kubernetes/manifest"
)

// Serves reports whether the cluster has the API of an object's kind.
func (c *Client) Serves(ref manifest.Ref) (bool, error) {
	_, _, err := c.resource(ref)
	if meta.IsNoMatchError(err) {
		return false, nil
	}
	return err == nil, err
}

// NodeMarks are annotations that a node is to have, and labels that it is not to have.
type NodeMarks struct {
	Annotations   map[string]string
	RemovedLabels []string
}

// MarkNode leaves a node's other labels and annotations as they are.
func (c *Client) MarkNode(ctx context.Context, name string, marks NodeMarks) error {
	labels, annotations := map[string]any{}, map[string]any{}
	for _, key := range marks.RemovedLabels {
		labels[key] = nil
	}
	for key, value := range marks.Annotations {
		annotations[key] = value
	}
	patch, _ := json.Marshal(map[string]any{"metadata": map[string]any{"labels": labels, "annotations": annotations}}) // text always has a JSON form
	_, err := c.CoreV1().Nodes().Patch(ctx, name, types.MergePatchType, patch, metav1.PatchOptions{FieldManager: FieldManager})
	return err
}

// NodeIsMarked reports whether MarkNode would change nothing.
func (c *Client) NodeIsMarked(ctx context.Context, name string, marks NodeMarks) (bool, error) {
	node, err := c.CoreV1().Nodes().Get(ctx, name, metav1.GetOptions{})
	if err != nil {
		return false, err
	}
	for _, key := range marks.RemovedLabels {
		if _, has := node.Labels[key]; has {
			return false, nil
		}
	}
	for key, value := range marks.Annotations {
		if own, has := node.Annotations[key]; !has || own != value {
			return false, nil
		}
	}
	return true, nil
}
