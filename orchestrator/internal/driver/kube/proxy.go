package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"kud/orchestrator/internal/kubernetes/component"
	"kud/orchestrator/internal/kubernetes/manifest"
)

// Proxy is kube-proxy's DaemonSet.
var Proxy = manifest.Ref{APIVersion: "apps/v1", Kind: "DaemonSet", Namespace: "kube-system", Name: component.Proxy}

// ProxyConfig is its ConfigMap.
var ProxyConfig = manifest.Ref{APIVersion: "v1", Kind: "ConfigMap", Namespace: Proxy.Namespace, Name: Proxy.Name}

// ConfigureProxy gives kube-proxy its settings and its image, replaces its pods one by one, and waits for the last.
// It leaves the rest alone: kubeadm would also undo the address of the API server that kubespray gives kube-proxy.
func (c *Client) ConfigureProxy(ctx context.Context, config, image string, limit time.Duration) error {
	data, _ := json.Marshal(map[string]any{"data": map[string]string{component.ProxyFile: config}}) // text always has a JSON form
	if _, err := c.CoreV1().ConfigMaps(Proxy.Namespace).Patch(ctx, Proxy.Name, types.MergePatchType, data, metav1.PatchOptions{}); err != nil {
		return err
	}
	patch := fmt.Appendf(nil, `{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":%q}},
		"spec":{"containers":[{"name":%q,"image":%q}]}}}}`, time.Now().Format(time.RFC3339), Proxy.Name, image)
	if _, err := c.AppsV1().DaemonSets(Proxy.Namespace).Patch(ctx, Proxy.Name, types.StrategicMergePatchType, patch, metav1.PatchOptions{}); err != nil {
		return err
	}
	if err := Await(ctx, limit, func(ctx context.Context) error { return c.Ready(ctx, Proxy) }); err != nil {
		return fmt.Errorf("kube-proxy is not ready %w%s", err, c.whyNot(ctx, Proxy))
	}
	return nil
}

// RemoveProxy deletes kube-proxy's DaemonSet.
func (c *Client) RemoveProxy(ctx context.Context) error {
	if err := c.AppsV1().DaemonSets(Proxy.Namespace).Delete(ctx, Proxy.Name, metav1.DeleteOptions{}); !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

// CreateMissing applies those of the objects that are not there.
func (c *Client) CreateMissing(ctx context.Context, objects []manifest.Object) error {
	for _, object := range objects {
		exists, err := c.Exists(ctx, object.Ref)
		if err == nil && !exists {
			err = c.Apply(ctx, object, FieldManager)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", object.Ref, err)
		}
	}
	return nil
}
