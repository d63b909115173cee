package mover

import (
	"context"
	"crypto/tls"
	"errors"
	"net"
)

// gathering is a TLS connection that sends all the records of a write in one system call.
type gathering struct {
	*tls.Conn
	below *heldWrites
}

type heldWrites struct {
	net.Conn
	holding bool
	held    []byte
}

func secure(ctx context.Context, raw net.Conn, config *tls.Config) (net.Conn, error) {
	below := &heldWrites{Conn: raw}
	conn := tls.Client(below, config)
	if err := conn.HandshakeContext(ctx); err != nil {
		return nil, errors.Join(err, raw.Close())
	}
	return gathering{conn, below}, nil
}

func (h *heldWrites) Write(record []byte) (int, error) {
	if !h.holding {
		return h.Conn.Write(record)
	}
	h.held = append(h.held, record...)
	return len(record), nil
}

func (g gathering) Write(data []byte) (int, error) {
	g.below.holding, g.below.held = true, g.below.held[:0]
	count, err := g.Conn.Write(data)
	if g.below.holding = false; err == nil {
		_, err = g.below.Write(g.below.held)
	}
	return count, err
}
