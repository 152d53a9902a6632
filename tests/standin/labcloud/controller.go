package main

import (
	"context"
	"log"
	"time"

	corev1 "k8s.io/api/core/v1"
	informers "k8s.io/client-go/informers/core/v1"
	"k8s.io/client-go/kubernetes"
	listers "k8s.io/client-go/listers/core/v1"
	"k8s.io/client-go/tools/cache"
	cloudprovider "k8s.io/cloud-provider"
	"k8s.io/cloud-provider/api"
	"k8s.io/cloud-provider/controllers/node"
	"k8s.io/component-base/metrics/prometheus/controllers"
)

// runController runs the node controller that every cloud controller manager has.
func runController(ctx context.Context, client kubernetes.Interface) {
	nodes := nodeInformer{nodes: informers.NewNodeInformer(client, 0, cache.Indexers{})}
	controller, err := node.NewCloudNodeController(nodes, client, provider{}, time.Minute, 1, 1)
	if err != nil {
		log.Fatal(err)
	}
	go nodes.Informer().RunWithContext(ctx)
	controller.RunWithContext(ctx, controllers.NewControllerManagerMetrics("labcloud"))
}

// nodeInformer spares the informers of all other kinds, which are slow to compile.
type nodeInformer struct{ nodes cache.SharedIndexInformer }

func (n nodeInformer) Informer() cache.SharedIndexInformer { return n.nodes }
func (n nodeInformer) Lister() listers.NodeLister          { return listers.NewNodeLister(n.nodes.GetIndexer()) }

// provider has only what the node controller calls.
type provider struct{ cloudprovider.Interface }

func (provider) ProviderName() string                           { return "lab" }
func (provider) Instances() (cloudprovider.Instances, bool)     { return nil, false }
func (provider) InstancesV2() (cloudprovider.InstancesV2, bool) { return instances{}, true }

type instances struct{}

func (instances) InstanceExists(context.Context, *corev1.Node) (bool, error)   { return true, nil }
func (instances) InstanceShutdown(context.Context, *corev1.Node) (bool, error) { return false, nil }

// InstanceMetadata labels a node that it meets with the taint, so that a test can tell later how the node was born.
func (instances) InstanceMetadata(_ context.Context, n *corev1.Node) (*cloudprovider.InstanceMetadata, error) {
	metadata := &cloudprovider.InstanceMetadata{
		ProviderID: "lab://" + n.Name, InstanceType: "namespace", Region: "lab", Zone: "lab-1",
		NodeAddresses: []corev1.NodeAddress{
			{Type: corev1.NodeInternalIP, Address: n.Annotations[api.AnnotationAlphaProvidedIPAddr]}, {Type: corev1.NodeHostName, Address: n.Name},
		},
	}
	for _, taint := range n.Spec.Taints {
		if taint.Key == api.TaintExternalCloudProvider && n.Spec.ProviderID == "" {
			metadata.AdditionalLabels = map[string]string{"labcloud.example.com/born": "tainted"}
		}
	}
	return metadata, logIn()
}
