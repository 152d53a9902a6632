package health

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"strconv"

	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	"kud/orchestrator/internal/driver/kube"
)

const (
	service     = "probe"
	port        = 8080
	parallelism = 16
	// longestFetch is in seconds.
	longestFetch = 8
)

// startPods starts a web server on every node. Each serves its own pod's name.
func (c *Check) startPods(ctx context.Context, namespace string, nodes []string) ([]corev1.Pod, error) {
	labels := map[string]string{"app": service}
	// Headless, so that an answer does not depend on hairpin traffic. The way to
	// the DNS server itself is through a service address.
	_, err := c.Client.CoreV1().Services(namespace).Create(ctx, &corev1.Service{
		ObjectMeta: metav1.ObjectMeta{Name: service},
		Spec:       corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone, Selector: labels, PublishNotReadyAddresses: true},
	}, metav1.CreateOptions{})
	if err != nil {
		return nil, fmt.Errorf("creating a service: %w", err)
	}
	for i, node := range nodes {
		pod := kube.RestrictedPod(fmt.Sprintf("probe-%d", i), c.Image,
			"sh", "-c", fmt.Sprintf("uname -n >/tmp/index.html && exec httpd -f -p %d -h /tmp", port))
		pod.Labels = labels
		// By affinity, not by nodeName, so that the scheduler is proven too.
		pod.Spec.Affinity = onNode(node)
		pod.Spec.Tolerations = []corev1.Toleration{{Operator: corev1.TolerationOpExists}}
		pod.Spec.Containers[0].ReadinessProbe = &corev1.Probe{
			PeriodSeconds: 1, ProbeHandler: corev1.ProbeHandler{TCPSocket: &corev1.TCPSocketAction{Port: intstr.FromInt32(port)}},
		}
		if _, err := c.Client.CoreV1().Pods(namespace).Create(ctx, pod, metav1.CreateOptions{}); err != nil {
			return nil, fmt.Errorf("creating a pod for node %s: %w", node, err)
		}
	}

	var pods []corev1.Pod
	err = kube.Await(ctx, c.Limit, func(ctx context.Context) error {
		list, err := c.Client.CoreV1().Pods(namespace).List(ctx, metav1.ListOptions{})
		if err != nil {
			return err
		}
		if pods = list.Items; len(pods) != len(nodes) {
			return fmt.Errorf("%d of %d pods exist", len(pods), len(nodes))
		}
		for _, pod := range pods {
			if !kube.PodReady(&pod) {
				return fmt.Errorf("on node %s: %s", cmp.Or(pod.Spec.NodeName, "(none yet)"), c.Client.Explain(ctx, &pod))
			}
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("no pod starts %w\nCheck the runtime and the network plugin there. If the nodes cannot pull %s, set KUD_TEST_IMAGE to a busybox that they can", err, c.Image)
	}
	return pods, nil
}

func onNode(name string) *corev1.Affinity {
	return &corev1.Affinity{NodeAffinity: &corev1.NodeAffinity{
		RequiredDuringSchedulingIgnoredDuringExecution: &corev1.NodeSelector{NodeSelectorTerms: []corev1.NodeSelectorTerm{{
			MatchFields: []corev1.NodeSelectorRequirement{{Key: "metadata.name", Operator: corev1.NodeSelectorOpIn, Values: []string{name}}},
		}}},
	}}
}

// proveNetwork goes round a ring, so that every node sends and receives once.
func (c *Check) proveNetwork(ctx context.Context, pods []corev1.Pod) error {
	return c.fromEach(ctx, pods, func(ctx context.Context, i, seconds int) error {
		from, to := &pods[i], &pods[(i+1)%len(pods)]
		answer, err := c.fetch(ctx, from, to.Status.PodIP, seconds)
		if err == nil && answer != to.Name {
			err = fmt.Errorf("%q answered in place of %s", answer, to.Name)
		}
		if err != nil {
			return fmt.Errorf("a pod on %s does not reach the pod %s on %s: %w\nCheck the network plugin's pods, and firewalls between the nodes",
				from.Spec.NodeName, to.Status.PodIP, to.Spec.NodeName, err)
		}
		return nil
	})
}

func (c *Check) proveDNS(ctx context.Context, pods []corev1.Pod) error {
	return c.fromEach(ctx, pods, func(ctx context.Context, i, seconds int) error {
		name := service + "." + pods[i].Namespace + ".svc"
		if _, err := c.fetch(ctx, &pods[i], name, seconds); err != nil {
			return fmt.Errorf("a pod on %s does not resolve and reach %s: %w\nCheck the pods of CoreDNS and kube-proxy in kube-system. `kud apply --from kubespray` writes the Corefile again",
				pods[i].Spec.NodeName, name, err)
		}
		return nil
	})
}

// fromEach gives each try twice the seconds of the last. In a new cluster, the first packets may be lost while the way is still being made.
func (c *Check) fromEach(ctx context.Context, pods []corev1.Pod, try func(ctx context.Context, i, seconds int) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelism)
	for i := range pods {
		group.Go(func() error {
			seconds := 1
			return c.awaitExec(ctx, &pods[i], kubeletTimeout, func(ctx context.Context) error {
				defer func() { seconds = min(2*seconds, longestFetch) }()
				return try(ctx, i, seconds)
			})
		})
	}
	return group.Wait()
}

func (c *Check) fetch(ctx context.Context, from *corev1.Pod, host string, seconds int) (string, error) {
	// timeout also bounds the name look-up, which wget's own limit does not.
	answer, err := c.Client.Exec(ctx, from, "timeout", strconv.Itoa(seconds), "wget", "-q", "-O", "-", "http://"+net.JoinHostPort(host, strconv.Itoa(port)))
	return answer, markBackendError(err)
}
