package control

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/socket/secure"
)

// UnusedPort is one on which no pod of a cache listens.
const UnusedPort = 9159

// keepAlive notices in about 10 s that a pod's node has gone.
var keepAlive = net.KeepAliveConfig{Enable: true, Idle: 5 * time.Second, Interval: 2 * time.Second, Count: 3}

// ErrNoHandshake is for a pod that took the connection and then said nothing, as a frozen process does.
var ErrNoHandshake = errors.New("the pod accepts connections, and does not answer them")

// Address is where a pod is called.
func Address(ip string) string {
	return net.JoinHostPort(ip, strconv.Itoa(contract.ControlPort))
}

// Dial calls a pod of a cache. The timeout is for the connection alone.
func Dial(ctx context.Context, keys contract.Keys, address, protocol string, timeout time.Duration) (*tls.Conn, error) {
	conn, err := (&net.Dialer{Timeout: timeout, KeepAliveConfig: keepAlive}).DialContext(ctx, "tcp", address)
	if err != nil {
		return nil, err
	}
	return Open(ctx, keys, conn, protocol)
}

// IsProxied reports whether a dial to a pod succeeds whatever the port, as it does through a service mesh.
func IsProxied(ctx context.Context, address string) bool {
	host, _, _ := net.SplitHostPort(address)
	conn, err := (&net.Dialer{Timeout: time.Second}).DialContext(ctx, "tcp", net.JoinHostPort(host, strconv.Itoa(UnusedPort)))
	if err != nil {
		return false
	}
	_ = conn.Close()
	return true
}

// Open is Dial over a connection that the caller has made. It closes that if it fails.
func Open(ctx context.Context, keys contract.Keys, conn net.Conn, protocol string) (*tls.Conn, error) {
	config, err := keys.TLSConfig(protocol)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	opened, err := secure.Handshake(ctx, conn, tls.Client, config)
	if errors.Is(err, context.DeadlineExceeded) {
		return nil, ErrNoHandshake
	}
	return opened, err
}

// Greet asks a member's agent how to reach its memcached. It closes conn.
func Greet(ctx context.Context, conn *tls.Conn, uid string) (greeting contract.Greeting, _ error) {
	greeted := errors.New("greeted")
	err := contract.Exchange(ctx, conn, new(contract.Outbox[contract.Report]), func(sent contract.Greeting) error {
		greeting = sent
		return greeted
	})
	switch {
	case !errors.Is(err, greeted):
		return greeting, fmt.Errorf("calling its agent: %w", err)
	case greeting.UID != uid:
		return greeting, errors.New("another pod has taken its place")
	}
	return greeting, nil
}
