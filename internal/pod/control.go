package pod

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

// ServeControl answers on ControlPort until ctx ends. A caller that has the cache's keys gets the
// handler of the protocol that it names.
func ServeControl(ctx context.Context, host, keysDir string, handlers map[string]func(net.Conn)) error {
	listener, err := Listen(ctx, host, contract.ControlPort)
	if err != nil {
		return err
	}
	// The keys are read once a caller has spoken, which a probe never does.
	config := &tls.Config{MinVersion: tls.VersionTLS13, GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		keys, err := ReadKeys(keysDir)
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
			secure := tls.Server(conn, config)
			err := secure.HandshakeContext(handshake)
			if done(); err == nil {
				handlers[secure.ConnectionState().NegotiatedProtocol](secure)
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
