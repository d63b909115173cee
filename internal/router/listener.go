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

const (
	handshakeTimeout = 10 * time.Second
	// handshakeRecord is the first byte of TLS, and of no command.
	handshakeRecord = 0x16
)

// listener lets clients in, up to a limit. Handshakes run beside the proxy's loop, and so delay no request.
type listener struct {
	access *access
	adopt  func(conn *socket.Socket, lacksTLS bool)
	tables *savedTable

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
	onCachePort := func(conn net.Conn) { l.admit(conn, true) }
	if config.TLSDir != "" {
		onCachePort = func(conn net.Conn) { go l.shakeHands(conn) }
	}
	for number, welcome := range map[int]func(net.Conn){config.Port: onCachePort, config.PlaintextPort: func(conn net.Conn) { l.admit(conn, false) }} {
		if number == 0 {
			continue
		}
		port, err := control.Listen(ctx, config.Host, number)
		if err != nil {
			return err
		}
		go control.Accept(port, func(conn net.Conn) { l.enter(conn, welcome) })
	}
	return nil
}

func (l *listener) enter(conn net.Conn, welcome func(net.Conn)) {
	if l.connected.Add(1) <= l.limit {
		welcome(conn)
		return
	}
	l.rejected.Inc()
	_, _ = io.WriteString(conn, wire.TooManyConnections)
	l.turnAway(conn)
}

func (l *listener) shakeHands(conn net.Conn) {
	// A client without TLS may connect long before its first request.
	if l.tables.latest.Load().OptionalTLS && socket.FirstByte(conn) != handshakeRecord {
		l.admit(conn, true)
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), handshakeTimeout)
	defer cancel()
	if secured, err := secure.Handshake(ctx, conn, tls.Server, l.access.tls.Load()); err == nil {
		l.admit(secured, false)
	} else {
		l.turnAway(conn)
	}
}

func (l *listener) admit(conn net.Conn, lacksTLS bool) {
	if detached, err := socket.Detach(conn); err == nil {
		l.adopt(detached, lacksTLS)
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
