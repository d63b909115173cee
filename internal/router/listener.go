package router

import (
	"context"
	"crypto/tls"
	"io"
	"net"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/socket/secure"
)

const handshakeTimeout = 10 * time.Second

// listener lets clients in, up to a limit. Handshakes run beside the proxy's loop, and so delay no request.
type listener struct {
	access *access
	adopt  func(*socket.Socket)

	limit     int64
	connected atomic.Int64
	rejected  prometheus.Counter
}

func newListener(limit int, registry *prometheus.Registry) *listener {
	metrics := promauto.With(registry)
	metrics.NewGauge(prometheus.GaugeOpts{Name: "memcached_router_max_connections", Help: "How many clients may be connected."}).Set(float64(limit))
	return &listener{limit: int64(limit), rejected: metrics.NewCounter(prometheus.CounterOpts{
		Name: "memcached_router_rejected_connections_total", Help: "Clients that were turned away at the limit.",
	})}
}

// open listens until ctx ends.
func (l *listener) open(ctx context.Context, config contract.RouterConfig) error {
	for number, isSecure := range map[int]bool{config.Port: config.TLSDir != "", config.PlaintextPort: false} {
		if number == 0 {
			continue
		}
		port, err := control.Listen(ctx, config.Host, number)
		if err != nil {
			return err
		}
		go control.Accept(port, func(conn net.Conn) { l.enter(conn, isSecure) })
	}
	return nil
}

func (l *listener) enter(conn net.Conn, isSecure bool) {
	switch {
	case l.connected.Add(1) > l.limit:
		l.rejected.Inc()
		_, _ = io.WriteString(conn, wire.TooManyConnections)
		l.turnAway(conn)
	case isSecure:
		go l.shakeHands(conn)
	default:
		l.admit(conn)
	}
}

func (l *listener) shakeHands(conn net.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	if secured, err := secure.Handshake(ctx, conn, tls.Server, l.access.tls.Load()); err == nil {
		l.admit(secured)
	} else {
		l.turnAway(conn)
	}
}

func (l *listener) admit(conn net.Conn) {
	if detached, err := socket.Detach(conn); err == nil {
		l.adopt(detached)
	} else {
		l.leave()
	}
}

func (l *listener) turnAway(conn net.Conn) {
	_ = conn.Close()
	l.leave()
}

func (l *listener) leave() {
	l.connected.Add(-1)
}
