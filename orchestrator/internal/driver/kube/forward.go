package kube

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
)

// Talk opens a TCP connection to a pod's port through the API server, as kubectl port-forward does, for the time of a call.
func (c *Client) Talk(ctx context.Context, pod *corev1.Pod, port int, talk func(io.ReadWriter) error) error {
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return err
	}
	url := c.CoreV1().RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url.String(), nil)
	if err != nil {
		return err
	}
	connection, _, err := spdy.NegotiateStreaming(upgrader, &http.Client{Transport: transport}, request, portforward.PortForwardProtocolV1Name)
	if err != nil {
		return err
	}
	defer func() { _ = connection.Close() }()
	defer context.AfterFunc(ctx, func() { _ = connection.Close() })()

	// The kubelet wants both streams. It writes why it cannot connect to the first.
	var streams [2]io.ReadWriter
	for i, kind := range []string{corev1.StreamTypeError, corev1.StreamTypeData} {
		headers := http.Header{}
		headers.Set(corev1.StreamType, kind)
		headers.Set(corev1.PortHeader, strconv.Itoa(port))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		if streams[i], err = connection.CreateStream(headers); err != nil {
			return err
		}
	}
	if err = talk(streams[1]); errors.Is(err, io.EOF) {
		if said, _ := io.ReadAll(streams[0]); len(said) > 0 {
			return errors.New(string(said))
		}
	}
	return err
}
