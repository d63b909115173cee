package socket

import (
	"bytes"
	"net"
	"os"
	"time"
)

// errWouldBlock is a temporary error, after which crypto/tls keeps its place in a record.
var errWouldBlock = os.ErrDeadlineExceeded

// carrier has crypto/tls read and write a descriptor.
type carrier struct {
	// Conn is closed, and is here for its addresses.
	net.Conn

	fd int
	// drained saves the read that would only find nothing.
	drained bool
	// unsent holds records, since crypto/tls cannot resume a write. borrowed is set while it is the poller's buffer.
	unsent   []byte
	borrowed bool
}

func (c *carrier) Read(buffer []byte) (int, error) {
	if c.drained {
		return 0, errWouldBlock
	}
	count, err := read(c.fd, buffer)
	c.drained = count < len(buffer)
	if count == 0 && err == nil {
		return 0, errWouldBlock
	}
	return count, err
}

func (c *carrier) Write(records []byte) (int, error) {
	// A peer can ask for replies of TLS's own, and never read them.
	if len(c.unsent) > 2*sealBytes {
		return 0, os.ErrClosed
	}
	c.unsent = append(c.unsent, records...)
	return len(records), nil
}

func (*carrier) SetWriteDeadline(time.Time) error { return nil }

func (c *carrier) flush() error {
	count, err := write(c.fd, c.unsent)
	switch c.unsent = c.unsent[count:]; {
	case len(c.unsent) == 0:
		c.unsent = nil
	case c.borrowed:
		c.unsent = bytes.Clone(c.unsent)
	}
	c.borrowed = false
	return err
}
