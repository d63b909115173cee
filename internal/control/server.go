// Package control is the one way to call a pod of a cache, and to answer such a call. Both ends must have the
// cache's keys, and the caller names the protocol in the TLS handshake.
package control

import (
	"context"
	"crypto/tls"
	"errors"
	"maps"
	"net"
	"slices"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/socket/secure"
)

const (
	handshakeTimeout = 5 * time.Second
	// maxHandshakes bounds the memory that strangers can take. The oldest gives way to a new one, so
	// that they cannot keep the manager or a router out by staying silent.
	maxHandshakes = 64
	acceptPause   = 50 * time.Millisecond
)

// Listen returns a listener that closes with ctx.
func Listen(ctx context.Context, host string, port int) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(port)))
	if err == nil {
		context.AfterFunc(ctx, func() { _ = listener.Close() })
	}
	return listener, err
}

// Accept passes on each connection until the listener closes.
func Accept(listener net.Listener, take func(net.Conn)) {
	for {
		conn, err := listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			// The process is out of descriptors, or the like.
			time.Sleep(acceptPause)
		default:
			take(conn)
		}
	}
}

// Handlers has one for each protocol. The connection is closed when it returns, unless it has been detached.
type Handlers map[string]func(*tls.Conn)

// Serve answers on a port until ctx ends.
func Serve(ctx context.Context, host string, port int, readKeys func() (contract.Keys, error), handlers Handlers) error {
	listener, err := Listen(ctx, host, port)
	if err != nil {
		return err
	}
	// The keys are read once a caller has spoken, which a probe never does.
	config := &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		keys, err := readKeys()
		if err != nil {
			return nil, err
		}
		return keys.TLSConfig(slices.Collect(maps.Keys(handlers))...)
	}}
	var running handshakes
	go Accept(listener, func(conn net.Conn) {
		handshake, done := running.begin(ctx)
		go func() {
			defer conn.Close()
			secured, err := secure.Handshake(handshake, conn, tls.Server, config)
			if done(); err == nil {
				handlers[secured.ConnectionState().NegotiatedProtocol](secured)
			}
		}()
	})
	return nil
}

// handshakes are those in progress, oldest first.
type handshakes []handshake

type handshake struct {
	done   <-chan struct{}
	cancel context.CancelFunc
}

func (h handshake) isOver() bool {
	select {
	case <-h.done:
		return true
	default:
		return false
	}
}

func (h *handshakes) begin(ctx context.Context) (context.Context, context.CancelFunc) {
	if *h = slices.DeleteFunc(*h, handshake.isOver); len(*h) >= maxHandshakes {
		(*h)[0].cancel()
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	*h = append(*h, handshake{ctx.Done(), cancel})
	return ctx, cancel
}
