// Package kube connects to a cluster's API server.
package kube

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/discovery/cached/memory"
	"k8s.io/client-go/dynamic"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/restmapper"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/client-go/tools/remotecommand"
	"k8s.io/klog/v2"

	"kud/orchestrator/internal/driver/process"
)

// FieldManager is kud's name in server-side apply.
const FieldManager = "kud"

const requestLimit = 20 * time.Second

// Client is a connection to one cluster.
type Client struct {
	kubernetes.Interface
	Dynamic dynamic.Interface
	// Kubeconfig is the file that children get.
	Kubeconfig string
	config     *rest.Config
	mapper     *restmapper.DeferredDiscoveryRESTMapper
}

// client-go would write its retries between kud's lines.
var silenceLibrary = sync.OnceFunc(func() { klog.SetLogger(logr.Discard()) })

// Open prepares a connection from a kubeconfig file.
func Open(kubeconfig string) (*Client, error) {
	silenceLibrary()
	config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", kubeconfig, err)
	}
	config = Direct(config)
	config.Timeout, config.WarningHandler = requestLimit, rest.NoWarnings{}
	typed, err := kubernetes.NewForConfig(config)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", kubeconfig, err)
	}
	untyped, err := dynamic.NewForConfig(config)
	client := New(typed, untyped)
	client.Kubeconfig, client.config = kubeconfig, config
	return client, err
}

// New joins client-go's two clients. Whatever dials for itself, such as Exec and Helm, needs a Client from Open.
func New(typed kubernetes.Interface, untyped dynamic.Interface) *Client {
	mapper := restmapper.NewDeferredDiscoveryRESTMapper(memory.NewMemCacheClient(typed.Discovery()))
	return &Client{Interface: typed, Dynamic: untyped, mapper: mapper}
}

// Direct keeps a connection away from https_proxy, which is there for downloads. A kubeconfig's own proxy-url stays.
func Direct(config *rest.Config) *rest.Config {
	if config.Proxy == nil {
		config.Proxy = func(*http.Request) (*url.URL, error) { return nil, nil }
	}
	config.QPS, config.Burst = 50, 100
	return config
}

// Hostname returns the host that is dialled.
func (c *Client) Hostname() string {
	server, _ := url.Parse(c.config.Host) // Open has accepted it
	return cmp.Or(server, &url.URL{}).Hostname()
}

// Ping proves that the API server answers and accepts the credentials.
func (c *Client) Ping(ctx context.Context) error {
	return c.CoreV1().RESTClient().Get().AbsPath("/api/v1/namespaces/kube-system").Do(ctx).Error()
}

// Exec runs a command in a pod and returns its output.
func (c *Client) Exec(ctx context.Context, pod *corev1.Pod, command ...string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	request := c.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("exec").
		VersionedParams(&corev1.PodExecOptions{Command: command, Stdout: true, Stderr: true}, scheme.ParameterCodec)
	executor, err := remotecommand.NewSPDYExecutor(c.config, http.MethodPost, request.URL())
	if err != nil {
		return "", err
	}
	var stdout, stderr process.Tail
	err = executor.StreamWithContext(ctx, remotecommand.StreamOptions{Stdout: &stdout, Stderr: &stderr})
	if said := stderr.Lines(1); err != nil && said != "" {
		err = errors.New(said)
	}
	return strings.TrimSpace(stdout.Lines(1)), err
}

// Await tries until try succeeds. When the time is up, the error is try's last:
// it says what was still missing.
func Await(ctx context.Context, limit time.Duration, try func(context.Context) error) error {
	began := time.Now()
	for {
		err := try(ctx)
		if err == nil {
			return nil
		}
		if ctx.Err() == nil && time.Since(began) > limit {
			return fmt.Errorf("after %s: %w", limit, err)
		}
		// A wait ends little later than it could, and a long one asks seldom.
		pause := min(max(time.Since(began)/10, 100*time.Millisecond), 2*time.Second)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(pause):
		}
	}
}

// Telling wraps a try for Await, and passes on each new reason for the wait.
func Telling(tell func(reason string), try func(context.Context) error) func(context.Context) error {
	var told string
	return func(ctx context.Context) error {
		err := try(ctx)
		if err != nil && err.Error() != told {
			told = err.Error()
			tell(told)
		}
		return err
	}
}

// Version returns the API server's version, such as 1.34.3.
func (c *Client) Version() (string, error) {
	info, err := c.Discovery().ServerVersion()
	if err != nil {
		return "", err
	}
	return strings.TrimPrefix(info.GitVersion, "v"), nil
}
