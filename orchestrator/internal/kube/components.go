package kube

import (
	"context"
	"fmt"
	"path"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/yaml"

	"kud/orchestrator/internal/manifest"
)

// KubeletMetrics returns a kubelet's page of metrics.
func (c *Client) KubeletMetrics(ctx context.Context, node string) (string, error) {
	page, err := c.CoreV1().RESTClient().Get().Resource("nodes").Name(node).SubResource("proxy").Suffix("metrics").DoRaw(ctx)
	return string(page), err
}

// ProxyGates returns the feature gates in kube-proxy's configuration, and whether the cluster has kube-proxy.
func (c *Client) ProxyGates(ctx context.Context) (gates map[string]bool, exists bool, err error) {
	if exists, err = c.Exists(ctx, proxy); !exists {
		return nil, false, err
	}
	configuration, err := c.CoreV1().ConfigMaps(proxy.Namespace).Get(ctx, proxy.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil, false, nil // it is not kubeadm's
	} else if err != nil {
		return nil, false, err
	}
	var parsed struct {
		FeatureGates map[string]bool `json:"featureGates"`
	}
	err = yaml.Unmarshal([]byte(configuration.Data[proxyFile]), &parsed)
	return parsed.FeatureGates, true, err
}

const proxyFile = "config.conf"

var proxy = manifest.Ref{APIVersion: "apps/v1", Kind: "DaemonSet", Namespace: "kube-system", Name: "kube-proxy"}

// SetProxyGates changes nothing else: kubeadm would also undo the address of the API server that kubespray gives kube-proxy.
func (c *Client) SetProxyGates(ctx context.Context, gates map[string]bool) error {
	configMaps := c.CoreV1().ConfigMaps(proxy.Namespace)
	stored, err := configMaps.Get(ctx, proxy.Name, metav1.GetOptions{})
	if err != nil {
		return err
	}
	document := map[string]any{}
	if err := yaml.Unmarshal([]byte(stored.Data[proxyFile]), &document); err != nil {
		return err
	}
	document["featureGates"] = gates
	content, err := yaml.Marshal(document)
	if err == nil {
		stored.Data[proxyFile] = string(content)
		_, err = configMaps.Update(ctx, stored, metav1.UpdateOptions{})
	}
	return err
}

// RestartProxy replaces kube-proxy's pods one by one, and waits for the last.
func (c *Client) RestartProxy(ctx context.Context, limit time.Duration) error {
	patch := fmt.Sprintf(`{"spec":{"template":{"metadata":{"annotations":{"kubectl.kubernetes.io/restartedAt":%q}}}}}`, time.Now().Format(time.RFC3339))
	return c.rollProxyOut(ctx, patch, limit)
}

// MoveProxy gives kube-proxy its image from the repository that kubeadm's configuration names.
func (c *Client) MoveProxy(ctx context.Context, limit time.Duration) error {
	running, err := c.AppsV1().DaemonSets(proxy.Namespace).Get(ctx, proxy.Name, metav1.GetOptions{})
	if apierrors.IsNotFound(err) {
		return nil
	} else if err != nil {
		return err
	}
	stored, err := c.CoreV1().ConfigMaps(proxy.Namespace).Get(ctx, kubeadmConfigMap, metav1.GetOptions{})
	if err != nil {
		return err
	}
	var configuration struct {
		ImageRepository string `json:"imageRepository"`
	}
	if err := yaml.Unmarshal([]byte(stored.Data[kubeadmKey]), &configuration); err != nil {
		return fmt.Errorf("the ConfigMap %s: %w", kubeadmConfigMap, err)
	}
	container := running.Spec.Template.Spec.Containers[0]
	image := configuration.ImageRepository + "/" + path.Base(container.Image)
	return c.rollProxyOut(ctx, fmt.Sprintf(`{"spec":{"template":{"spec":{"containers":[{"name":%q,"image":%q}]}}}}`, container.Name, image), limit)
}

func (c *Client) rollProxyOut(ctx context.Context, patch string, limit time.Duration) error {
	if _, err := c.AppsV1().DaemonSets(proxy.Namespace).Patch(ctx, proxy.Name, types.StrategicMergePatchType, []byte(patch), metav1.PatchOptions{}); err != nil {
		return err
	}
	return Await(ctx, limit, func(ctx context.Context) error { return c.Ready(ctx, proxy) })
}
