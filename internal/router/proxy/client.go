package proxy

import (
	"errors"
	"io"
	"time"

	"github.com/example/memcached-operator/internal/router/socket"
	"github.com/example/memcached-operator/internal/router/wire"
)

const (
	// A client's window is how many of its calls may be in flight. It follows the size of their replies.
	firstWindow, maxWindow = 32, 256
	windowBytes            = 2 << 20
	// maxUnsentBytes is how far a client may be behind with reading before its requests wait.
	maxUnsentBytes  = 256 << 10
	clientReadBytes = 64 << 10
)

type client struct {
	proxy *Proxy
	stream
	parser wire.Parser

	// first to last are the calls whose replies are not in out yet, in the order of their requests.
	first, last    *call
	calls, window  int
	due, hasSpoken bool

	// readable is set where the socket may have input, and deferred where that is left for the next turn.
	readable, deferred bool
	// waiting is set where the next request cannot begin yet.
	waiting bool
	// hungUp is set once the client is known to send no more, and ended once all that it sent has been read.
	hungUp, ended bool
	// broken is set where the socket would be reported in every turn. It is read to its end without events.
	broken bool
	// seenOff is set once the connection is closed for writing, or takes no more.
	seenOff bool

	// held is set while its requests wait for a check of the table, and delayed until those have begun.
	held, delayed bool
	// heard is when input last came.
	heard time.Duration

	parkedBytes int
	// holdingSince is when the client last had nothing in its buffers.
	holdingSince time.Duration
}

// Adopt serves a client.
func (p *Proxy) Adopt(conn *socket.Socket) {
	p.poller.Post(func() {
		c := &client{proxy: p, stream: stream{socket: conn}, window: firstWindow, readable: true}
		c.parser = wire.Parser{MaxValueBytes: p.MaxValueBytes, HasLogins: p.Accepts != nil, Locked: p.Accepts != nil}
		p.clients[c] = struct{}{}
		if p.poller.Add(conn, c, socket.Readable|socket.HungUp) != nil {
			c.close()
		}
		c.schedule()
	})
}

// Ready notes the socket's events. The work is done at the end of the turn, once replies have come too.
func (c *client) Ready(events socket.Events) {
	c.hungUp = c.hungUp || events&(socket.HungUp|socket.Broken) != 0
	c.readable = c.readable || events&^socket.Writable != 0
	c.broken = c.broken || events&socket.Broken != 0
	c.schedule()
}

func (c *client) schedule() {
	if !c.due {
		c.due, c.proxy.dueClients = true, append(c.proxy.dueClients, c)
	}
}

func (c *client) closed() bool { return c.socket == nil }

func (c *client) mayRead() bool {
	return !c.waiting && !c.ended && c.parkedBytes == 0
}

// advance does all that can be done for the client now.
func (c *client) advance() {
	if c.due = false; c.closed() {
		return
	}
	p := c.proxy
	if cap(c.in.data)+cap(c.out.data) == 0 {
		c.holdingSince = p.now
	}
	if c.send(&p.pool) != nil {
		// A client need not read its replies, and what it sent before it left still counts.
		c.seenOff, c.hungUp = true, true
		p.pool.release(&c.out)
	}
	if c.waiting {
		c.keep(&p.pool, c.in.bytes(), c.serve(c.in.bytes()))
	}
	if c.readable && c.mayRead() {
		c.receive()
	}
	if c.due {
		return
	}
	if c.calls == 0 && !c.waiting && (c.seenOff || !c.blocked()) {
		if c.ended {
			c.close()
			return
		}
		if p.ending && !c.seenOff && c.in.size() == 0 && c.parser.Idle() {
			c.socket.CloseWrite()
			c.seenOff = true
		}
	}
	if c.socket.Watch(c.interest()) != nil {
		c.close()
	}
}

func (c *client) interest() (events socket.Events) {
	if c.broken {
		return socket.Once
	}
	// Most waits end before more input comes, so reading is turned off only when some has.
	if c.mayRead() || !c.readable && !c.ended {
		events |= socket.Readable
	}
	if !c.hungUp {
		events |= socket.HungUp
	}
	if c.blocked() && !c.seenOff {
		events |= socket.Writable
	}
	return events
}

// receive reads once, so that a busy client takes turns with the rest.
func (c *client) receive() {
	p := c.proxy
	if !p.admits(c) {
		p.park(c)
		return
	}
	input, more, err := c.read(&p.pool, p.scratch[:p.readSize()])
	if c.readable = false; (more || c.broken) && !c.deferred {
		c.deferred, p.unreadClients = true, append(p.unreadClients, c)
	}
	if err != nil {
		c.hungUp, c.ended = true, true
		c.seenOff = c.seenOff || !errors.Is(err, io.EOF)
	}
	if len(input) > 0 {
		if c.noteInput(); !c.hasSpoken {
			c.hasSpoken, p.lastNewcomer = true, p.now
		}
	}
	used := 0
	if len(input) >= c.need {
		used = c.serve(input)
	}
	c.keep(&p.pool, input, used)
}

// serve begins the requests of input that can begin, and returns how many bytes they took.
func (c *client) serve(input []byte) (used int) {
	p := c.proxy
	c.waiting, c.need = false, 0
	for used < len(input) {
		if !c.hasRoom() {
			c.waiting = true
			break
		}
		next, before := p.newCall(c), c.parser
		count, need := c.parser.Next(input[used:], &next.Request)
		if need > 0 {
			p.recycle(next)
			c.need = need
			return used + count
		}
		if next.route(); c.mustWait(next) {
			p.recycle(next)
			c.parser, c.waiting = before, true
			break
		}
		used += count
		closes := next.Closes
		if next.begin(); closes {
			c.ended = true
			return len(input)
		}
	}
	c.delayed = c.delayed && c.waiting
	return used
}

func (c *client) hasRoom() bool {
	return !c.held && c.calls < c.window && c.out.size() < maxUnsentBytes && (c.calls == 0 || !c.proxy.tight())
}

// mustWait keeps a client's requests for one key in order. A member's connection does that by itself,
// but not for a request with several steps, for every member, or under another table.
func (c *client) mustWait(next *call) bool {
	if c.first == nil {
		return false
	}
	if c.first.view != next.view || c.first.Verb == wire.FlushAll || next.Verb == wire.FlushAll {
		return true
	}
	for earlier := c.first; earlier != nil && next.moving(); earlier = earlier.next {
		if earlier.hash == next.hash && !earlier.done {
			return true
		}
	}
	return false
}

func (c *client) enqueue(next *call) {
	if c.first == nil {
		c.first = next
	} else {
		c.last.next = next
	}
	c.last = next
	c.calls++
}

// deliver passes on the replies that no unfinished call is ahead of.
func (c *client) deliver() {
	p := c.proxy
	for c.first != nil && c.first.done {
		done := c.first
		if done.reply.size() > 0 && c.listens() {
			p.pool.write(&c.out, done.reply.bytes())
		}
		c.first = done.next
		c.calls--
		p.recycle(done)
	}
	// One write at the end costs less than one for each member that a multiget went to.
	if c.first == nil || !c.first.Verb.ListsItems() || c.out.size() >= clientReadBytes {
		c.schedule()
	}
}

func (c *client) listens() bool { return !c.closed() && !c.seenOff }

func (c *client) fitWindow(replyBytes int) {
	if replyBytes*c.window > windowBytes {
		c.window = max(2, windowBytes/replyBytes)
	} else if c.window < maxWindow {
		c.window++
	}
}

// close leaves the calls in flight to finish by themselves.
func (c *client) close() {
	if c.closed() {
		return
	}
	p := c.proxy
	c.socket.Close()
	c.release(&p.pool)
	for held := c.first; held != nil; held = held.next {
		p.pool.release(&held.reply)
	}
	c.hungUp = true
	p.parkedBytes -= c.parkedBytes
	c.parkedBytes = 0
	delete(p.clients, c)
	p.Closed()
}
