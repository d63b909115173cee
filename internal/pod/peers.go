package pod

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"encoding/json"
	"errors"
	"log/slog"
	"net"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/socket/secure"
)

const (
	// DialTimeout is short, since a new try gets past a healed partition sooner than TCP's own.
	DialTimeout = time.Second
	// A connection that has ended is dialled again at once. After a failure the pause doubles, up to maxRedialPause.
	minRedialPause, maxRedialPause = 10 * time.Millisecond, 200 * time.Millisecond
)

// Redial calls connect until ctx ends. That returns nil once a connection which it has made is over.
func Redial(ctx context.Context, log *slog.Logger, connect func() error) {
	for pause, failing := minRedialPause, false; ctx.Err() == nil; {
		began := time.Now()
		err := connect()
		if err != nil && !failing && ctx.Err() == nil {
			log.Warn("Cannot connect to a member", "error", err)
		}
		if failing = err != nil; !failing && time.Since(began) > maxRedialPause {
			pause = minRedialPause
			continue
		}
		time.Sleep(pause)
		pause = min(2*pause, maxRedialPause)
	}
}

// DialAgent opens a link to the agent that has a run.
func DialAgent(ctx context.Context, keysDir, ip string, hello peer.Hello) (_ *socket.Socket, greeting contract.Greeting, _ error) {
	keys, err := ReadKeys(keysDir)
	if err != nil {
		return nil, greeting, err
	}
	conn, err := control.Dial(ctx, keys, control.Address(ip), peer.Protocol, DialTimeout)
	if err != nil {
		return nil, greeting, err
	}
	dialled := secure.Beneath(conn).Conn
	defer dialled.Close()
	var welcome peer.Welcome
	if err := cmp.Or(conn.SetDeadline(time.Now().Add(2*DialTimeout)), peer.SendOpening(conn, &hello), peer.ReceiveOpening(conn, &welcome)); err != nil {
		return nil, greeting, errors.Join(errors.New("the agent does not have that run of memcached"), err)
	}
	if err := json.Unmarshal(welcome.Greeting, &greeting); err != nil {
		return nil, greeting, err
	}
	greeting.Host = cmp.Or(greeting.Host, ip)
	detached, err := socket.Detach(conn)
	return detached, greeting, err
}

// MemberClient returns a client that gets into a member's memcached as a router does.
func MemberClient(keysDir string, greeting contract.Greeting) (*memcached.Client, error) {
	keys, err := ReadKeys(keysDir)
	if err != nil {
		return nil, err
	}
	username, password := greeting.Login(keys[contract.CurrentKey])
	return &memcached.Client{Login: username + " " + password, Timeout: DialTimeout, Dial: func(ctx context.Context) (net.Conn, error) {
		ctx, cancel := context.WithTimeout(ctx, DialTimeout)
		defer cancel()
		conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(greeting.Host, strconv.Itoa(greeting.Port)))
		if err != nil || !greeting.TLS {
			return conn, err
		}
		return secure.Handshake(ctx, conn, tls.Client, pinned(greeting, keys))
	}}, nil
}

// OpenMemcached returns a connection that has logged in.
func OpenMemcached(ctx context.Context, client *memcached.Client) (*socket.Socket, error) {
	conn, err := client.Open(ctx)
	if err != nil {
		return nil, err
	}
	detached, err := socket.Detach(conn)
	if err == nil {
		detached.ToMemcached = true
	}
	return detached, err
}

// pinned accepts only the certificates that the member's agent can make.
func pinned(greeting contract.Greeting, keys contract.Keys) *tls.Config {
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		DynamicRecordSizingDisabled: true,
		InsecureSkipVerify:          true, //nolint:gosec // VerifyConnection pins the peer's key.
		VerifyConnection: func(state tls.ConnectionState) error {
			for _, key := range keys {
				if greeting.ServerKey(key).Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
					return nil
				}
			}
			return errors.New("the certificate is not the member's")
		},
	}
}
