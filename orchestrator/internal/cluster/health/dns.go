package health

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"slices"
	"time"

	"golang.org/x/net/dns/dnsmessage"
	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"kud/orchestrator/internal/driver/kube"
)

const (
	dnsLabel = "k8s-app in (kube-dns, kube-dns-secondary)"
	// mostDNSPods bounds the queries. All pods have the same Corefile.
	mostDNSPods = 3
	queryLimit  = 5 * time.Second
)

// inspectDNS asks the DNS pods themselves for a service: they are ready whatever their Corefile resolves.
func (c *Check) inspectDNS(ctx context.Context, g *Summary, domain string) error {
	deployments, err := c.Client.AppsV1().Deployments(systemNamespace).List(ctx, metav1.ListOptions{LabelSelector: dnsLabel})
	if err != nil {
		return err
	}
	if i := slices.IndexFunc(deployments.Items, func(d appsv1.Deployment) bool { return d.Status.ReadyReplicas == 0 }); i >= 0 {
		g.fail(deployments.Items[i].Name + " has no ready pod")
	}
	if domain == "" {
		return nil
	}
	list, err := c.Client.CoreV1().Pods(systemNamespace).List(ctx, metav1.ListOptions{LabelSelector: dnsLabel})
	if err != nil {
		return err
	}
	pods := slices.DeleteFunc(list.Items, func(pod corev1.Pod) bool { return !kube.PodReady(&pod) || pod.DeletionTimestamp != nil })
	if len(pods) == 0 && c.NeedsDNS {
		g.fail("the cluster has no DNS pod")
	}
	if len(pods) > 0 && !slices.ContainsFunc(pods, func(pod corev1.Pod) bool { return !hasJustCrashed(&pod) }) {
		g.fail("the DNS pod " + pods[0].Name + " has just crashed, and no other is ready")
		return nil
	}
	pods = pods[:min(len(pods), mostDNSPods)]
	name, faults := "kubernetes.default.svc."+domain+".", make([]string, len(pods))
	var queries errgroup.Group
	for i := range pods {
		queries.Go(func() error {
			ctx, cancel := context.WithTimeout(ctx, queryLimit)
			defer cancel()
			return c.Client.Talk(ctx, &pods[i], 53, func(stream io.ReadWriter) (err error) {
				faults[i], err = resolve(stream, name)
				return err
			})
		})
	}
	if err := queries.Wait(); err != nil {
		g.Unknown = "kud cannot ask the DNS pods through the API server: " + err.Error()
	}
	for i, fault := range faults {
		if fault != "" {
			g.fail(fmt.Sprintf("the DNS pod %s does not resolve %s: %s", pods[i].Name, name, fault))
		}
	}
	return nil
}

// resolve speaks DNS over TCP, and returns why a name has no address, or "".
func resolve(stream io.ReadWriter, name string) (fault string, err error) {
	asked, err := dnsmessage.NewName(name)
	if err != nil {
		return "", err
	}
	for _, kind := range []dnsmessage.Type{dnsmessage.TypeA, dnsmessage.TypeAAAA} {
		message := dnsmessage.Message{Questions: []dnsmessage.Question{{Name: asked, Type: kind, Class: dnsmessage.ClassINET}}}
		query, err := message.Pack()
		if err != nil {
			return "", err
		}
		if _, err := stream.Write(append(binary.BigEndian.AppendUint16(nil, uint16(len(query))), query...)); err != nil {
			return "", err
		}
		var length uint16
		if err := binary.Read(stream, binary.BigEndian, &length); err != nil {
			return "", err
		}
		answer := make([]byte, length)
		if _, err := io.ReadFull(stream, answer); err != nil {
			return "", err
		}
		switch err := message.Unpack(answer); {
		case err != nil:
			return "", err
		case message.RCode != dnsmessage.RCodeSuccess:
			return "it answers " + message.RCode.String()[len("RCode"):], nil
		case len(message.Answers) > 0:
			return "", nil
		}
	}
	return "its answer has no address", nil
}
