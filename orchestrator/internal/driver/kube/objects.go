package kube

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/metadata"
)

// lastingKinds are those that an installation makes, and that do not come and go by themselves.
var lastingKinds = []string{
	"namespaces.v1.", "services.v1.", "configmaps.v1.", "serviceaccounts.v1.",
	"deployments.v1.apps", "daemonsets.v1.apps", "statefulsets.v1.apps",
	"customresourcedefinitions.v1.apiextensions.k8s.io", "storageclasses.v1.storage.k8s.io", "runtimeclasses.v1.node.k8s.io",
	"clusterroles.v1.rbac.authorization.k8s.io", "clusterrolebindings.v1.rbac.authorization.k8s.io",
	"mutatingwebhookconfigurations.v1.admissionregistration.k8s.io", "validatingwebhookconfigurations.v1.admissionregistration.k8s.io",
}

// Objects lists the lasting objects, as KIND/NAMESPACE/NAME or KIND/NAME, in
// order. It leaves out what is being deleted, and what another object owns.
func (c *Client) Objects(ctx context.Context) ([]string, error) {
	client, err := metadata.NewForConfig(c.config)
	if err != nil {
		return nil, err
	}
	lists := make([][]metav1.PartialObjectMetadata, len(lastingKinds))
	group, ctx := errgroup.WithContext(ctx)
	for i, kind := range lastingKinds {
		group.Go(func() error {
			resource, _ := schema.ParseResourceArg(kind)
			list, err := client.Resource(*resource).List(ctx, metav1.ListOptions{})
			if err != nil {
				return fmt.Errorf("listing %s: %w", resource.Resource, err)
			}
			lists[i] = list.Items
			return nil
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	lasting := map[string]bool{"": true}
	for _, namespace := range lists[0] {
		lasting[namespace.Name] = namespace.DeletionTimestamp == nil && namespace.Labels[scratchLabel] == ""
	}
	var objects []string
	for i, list := range lists {
		kind, _, _ := strings.Cut(lastingKinds[i], ".")
		for _, object := range list {
			if lasting[object.Namespace] && (i > 0 || lasting[object.Name]) && object.DeletionTimestamp == nil && len(object.OwnerReferences) == 0 {
				objects = append(objects, path.Join(kind, object.Namespace, object.Name))
			}
		}
	}
	slices.Sort(objects)
	return objects, nil
}
