package proxy

import (
	"context"
	"time"

	"github.com/example/memcached-operator/internal/socket"
)

// connection is one to a member. Replies are read as they come, whatever their clients do, since other
// clients' are behind them.
type connection struct {
	socket.Stream
	proxy *Proxy
	// parse returns how much of the input it has used. lost is for an end that the route has not asked for.
	parse      func(input []byte) (used int, _ error)
	progressed func()
	lost       func()
	// closed tells its dialer.
	closed func()

	isUnflushed bool
	// read is when input last came.
	read time.Duration
	arrival
}

// use runs beside the loop. It gives the loop a socket, and returns when that has been closed.
func (c *connection) use(ctx context.Context, conn *socket.Socket, opened func()) {
	p := c.proxy
	open, closed := context.WithCancel(ctx)
	p.poller.Post(func() {
		if ctx.Err() != nil || p.poller.Add(conn, c, socket.Readable) != nil {
			conn.Close()
			closed()
			return
		}
		c.Socket, c.closed = conn, closed
		opened()
		// TLS may have read more than the opening.
		c.Ready(socket.Readable)
		p.report()
	})
	<-open.Done()
}

func (c *connection) close(how func(*socket.Stream, *socket.Pool)) {
	if c.IsOpen() {
		how(&c.Stream, &c.proxy.pool)
		c.endArrival()
		c.unwanted = 0
		c.closed()
	}
}

func (c *connection) fail() {
	if c.IsOpen() {
		c.close((*socket.Stream).Reset)
		c.lost()
	}
}

// schedule has so many bytes, which were added to Out, sent in this turn.
func (c *connection) schedule(bytes int) {
	p := c.proxy
	p.unflushedBytes += bytes
	if !c.isUnflushed {
		c.isUnflushed, p.unflushed = true, append(p.unflushed, c)
	}
}

func (c *connection) flush() {
	c.isUnflushed = false
	if c.IsOpen() && c.Flush(&c.proxy.pool, socket.Readable) != nil {
		c.fail()
	}
}

// Ready reads all that has come.
func (c *connection) Ready(events socket.Events) {
	p := c.proxy
	if events&socket.Writable != 0 {
		c.progressed()
		c.schedule(0)
	}
	for more := events&^socket.Writable != 0; more && c.IsOpen(); {
		var input []byte
		var err error
		left := c.In.Size()
		input, more, err = c.Read(&p.pool, p.scratch[:])
		hasGrown := len(input) > left
		if hasGrown {
			p.readClock()
			c.read = p.now
		}
		used, failure := c.parse(input)
		if c.IsOpen() {
			c.Keep(&p.pool, input, used)
		}
		if used > 0 && c.In.Room() > max(c.Need, 2*largeBytes) {
			p.pool.Shrink(&c.In)
		}
		if err != nil || failure != nil {
			c.fail()
		} else if hasGrown && used == 0 {
			c.progressed()
		}
	}
}
