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
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/router/socket"
	"github.com/example/memcached-operator/internal/router/wire"
)

const handshakeTimeout = 10 * time.Second

// door lets clients in, up to a limit. Handshakes run beside the proxy's loop, and so delay no request.
type door struct {
	access *access
	adopt  func(*socket.Socket)

	limit    int64
	inside   atomic.Int64
	rejected prometheus.Counter
}

func newDoor(limit int, registry *prometheus.Registry) *door {
	metrics := promauto.With(registry)
	metrics.NewGauge(prometheus.GaugeOpts{Name: "memcached_router_max_connections", Help: "How many clients may be connected."}).Set(float64(limit))
	return &door{limit: int64(limit), rejected: metrics.NewCounter(prometheus.CounterOpts{
		Name: "memcached_router_rejected_connections_total", Help: "Clients that were turned away at the limit.",
	})}
}

// open listens until ctx ends.
func (d *door) open(ctx context.Context, config contract.RouterConfig) error {
	for port, secure := range map[int]bool{config.Port: config.TLSDir != "", config.PlaintextPort: false} {
		if port == 0 {
			continue
		}
		listener, err := pod.Listen(ctx, config.Host, port)
		if err != nil {
			return err
		}
		go pod.Accept(listener, func(conn net.Conn) { d.enter(conn, secure) })
	}
	return nil
}

func (d *door) enter(conn net.Conn, secure bool) {
	switch {
	case d.inside.Add(1) > d.limit:
		d.rejected.Inc()
		_, _ = io.WriteString(conn, wire.TooManyConnections)
		d.turnAway(conn)
	case secure:
		go d.shakeHands(conn)
	default:
		d.admit(socket.Conn{Conn: conn})
	}
}

func (d *door) shakeHands(conn net.Conn) {
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	if secure, err := socket.Secure(ctx, conn, tls.Server, d.access.tls.Load()); err == nil {
		d.admit(secure)
	} else {
		d.turnAway(conn)
	}
}

func (d *door) admit(conn socket.Conn) {
	if detached, err := conn.Detach(); err == nil {
		d.adopt(detached)
	} else {
		d.leave()
	}
}

func (d *door) turnAway(conn net.Conn) {
	_ = conn.Close()
	d.leave()
}

func (d *door) leave() {
	d.inside.Add(-1)
}
