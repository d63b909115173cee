// Package secure shakes hands so that what lies beneath TLS can be replaced afterwards: by buffers, or by
// a descriptor that never blocks.
package secure

import (
	"context"
	"crypto/tls"
	"net"
)

// Transport is what TLS reads and writes.
type Transport struct {
	net.Conn
}

// Handshake runs the side that wrap makes: tls.Client or tls.Server. It closes conn if that fails.
func Handshake(ctx context.Context, conn net.Conn, wrap func(net.Conn, *tls.Config) *tls.Conn, config *tls.Config) (*tls.Conn, error) {
	secured := wrap(&Transport{conn}, config)
	if err := secured.HandshakeContext(ctx); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return secured, nil
}

// Beneath returns the Transport of a connection that Handshake made.
func Beneath(conn *tls.Conn) *Transport {
	return conn.NetConn().(*Transport)
}
