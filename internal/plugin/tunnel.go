package plugin

import (
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync/atomic"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/client-go/transport/spdy"
	"k8s.io/streaming/pkg/httpstream"
)

// dial connects to a pod's port as `kubectl port-forward` does, but opens no local port that others could use.
// The connection ends with ctx. If the pod's side of it fails, fail is called with the reason.
func (c *cluster) dial(ctx context.Context, pod *corev1.Pod, port int32, fail context.CancelCauseFunc) net.Conn {
	ours, theirs := net.Pipe()
	context.AfterFunc(ctx, func() { _ = theirs.Close() })
	go func() {
		defer theirs.Close()
		if err := c.forward(ctx, pod, port, theirs); err != nil {
			fail(err)
		}
	}()
	return ours
}

func (c *cluster) forward(ctx context.Context, pod *corev1.Pod, port int32, local net.Conn) error {
	tunnel, err := c.openTunnel(pod)
	if err != nil {
		return err
	}
	defer tunnel.Close()
	context.AfterFunc(ctx, func() { _ = tunnel.Close() })
	open := func(streamType string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, streamType)
		headers.Set(corev1.PortHeader, strconv.Itoa(int(port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return tunnel.CreateStream(headers)
	}
	faults, err := open(corev1.StreamTypeError)
	if err != nil {
		return err
	}
	data, err := open(corev1.StreamTypeData)
	if err != nil {
		return err
	}
	fault := make(chan []byte, 1)
	go func() {
		message, _ := io.ReadAll(faults)
		fault <- message
	}()
	var hungUp atomic.Bool
	go func() {
		if _, err := io.Copy(data, local); err == nil {
			hungUp.Store(true)
			_ = tunnel.Close()
		}
	}()
	_, _ = io.Copy(local, data)
	switch message := string(<-fault); {
	case hungUp.Load():
		// The pod's reaction to that is no failure.
	case strings.Contains(message, "connection refused"):
		// The runtime's own words run to several lines.
		return errors.New("it refuses connections on port " + strconv.Itoa(int(port)))
	case message != "":
		return errors.New(message)
	}
	return nil
}

// openTunnel tries WebSockets and then SPDY, as kubectl does.
func (c *cluster) openTunnel(pod *corev1.Pod) (httpstream.Connection, error) {
	url := c.core.RESTClient().Post().Namespace(pod.Namespace).Resource("pods").Name(pod.Name).SubResource("portforward").URL()
	transport, upgrader, err := spdy.RoundTripperFor(c.config)
	if err != nil {
		return nil, err
	}
	websockets, err := portforward.NewSPDYOverWebsocketDialerForStreaming(url, c.config)
	if err != nil {
		return nil, err
	}
	dialer := portforward.NewFallbackDialerForStreaming(websockets,
		spdy.NewDialerForStreaming(upgrader, &http.Client{Transport: transport}, http.MethodPost, url),
		func(err error) bool { return httpstream.IsUpgradeFailure(err) || httpstream.IsHTTPSProxyError(err) })
	tunnel, _, err := dialer.Dial(portforward.PortForwardProtocolV1Name)
	// The dialer keeps only the text of a refusal.
	if err != nil && strings.Contains(err.Error(), `cannot create resource "pods/portforward"`) {
		return nil, missingRightError{"create", "pods/portforward", c.namespace}
	}
	return tunnel, err
}
