package kube

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
	clientapi "k8s.io/client-go/tools/clientcmd/api"
)

// CurrentContext returns a kubeconfig's current context as a file that needs no other, and its server's URL.
func CurrentContext(path string) (content []byte, server *url.URL, err error) {
	if _, err := os.Stat(path); err != nil {
		return nil, nil, err
	}
	config, err := clientcmd.LoadFromFile(path)
	for _, step := range []func(*clientapi.Config) error{clientcmd.ResolveLocalPaths, clientapi.MinifyConfig, clientapi.FlattenConfig} {
		if err == nil {
			err = step(config)
		}
	}
	if err == nil {
		err = clientcmd.Validate(*config)
	}
	if err != nil {
		return nil, nil, fmt.Errorf("%s: %w", path, err)
	}
	if server, err = url.Parse(config.Clusters[config.Contexts[config.CurrentContext].Cluster].Server); err != nil {
		return nil, nil, err
	}
	content, err = clientcmd.Write(*config)
	return content, server, err
}

// Machine is a node as the API server knows it.
type Machine struct {
	Name, ID, Runtime    string
	ControlPlane, Worker bool
}

// Machines lists the nodes. A worker is one that the control plane's taint does not keep pods from.
func (c *Client) Machines(ctx context.Context) (machines []Machine, err error) {
	const role = "node-role.kubernetes.io/control-plane"
	list, err := c.CoreV1().Nodes().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, fmt.Errorf("listing the nodes: %w", err)
	}
	for _, node := range list.Items {
		machine := Machine{Name: node.Name, ID: string(node.UID), Worker: true}
		machine.Runtime, _, _ = strings.Cut(node.Status.NodeInfo.ContainerRuntimeVersion, ":")
		_, machine.ControlPlane = node.Labels[role]
		for _, taint := range node.Spec.Taints {
			machine.Worker = machine.Worker && (taint.Key != role || taint.Effect != corev1.TaintEffectNoSchedule)
		}
		machines = append(machines, machine)
	}
	return machines, nil
}

// Version returns the API server's version, such as 1.34.3.
func (c *Client) Version() (string, error) {
	info, err := c.Discovery().ServerVersion()
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(info.GitVersion, "v"), nil
}
