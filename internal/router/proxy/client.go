package proxy

import (
	"errors"
	"io"
	"net/netip"
	"time"

	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/socket"
)

const (
	// A client's window is how many of its calls may be in flight. It follows the size of their replies.
	firstWindow, maxWindow = 32, 256
	windowBytes            = 2 << 20
	// maxUnsentBytes is how far a client may be behind with reading before its requests wait.
	maxUnsentBytes  = 256 << 10
	clientReadBytes = 64 << 10
)

// stage is how far a client has come with sending. It only rises.
type stage uint8

const (
	// silent has sent nothing yet, as a probe never does.
	silent stage = iota
	sending
	// hungUp will send no more than what is still to be read.
	hungUp
	// broken is hungUp with a socket that would be reported in every turn. It is read to its end without events.
	broken
	// ended has been read to its end.
	ended
)

// reading is when a client's socket is next worth reading.
type reading uint8

const (
	readOnEvent reading = iota
	readNow
	// readNextTurn is for one that has more, so that it takes turns with the rest.
	readNextTurn
)

// obstacle is what keeps a client's next request from beginning.
type obstacle uint8

const (
	noObstacle obstacle = iota
	// earlierCalls is its window, its unread replies, or the order of its requests.
	earlierCalls
	// noMemory keeps it from being read to its end.
	noMemory
)

type client struct {
	socket.Stream
	proxy  *Proxy
	parser wire.Parser
	security
	// peer outlasts the socket, as the client's calls may.
	peer netip.Addr

	stage    stage
	reading  reading
	obstacle obstacle
	// takesReplies is cleared once the connection is closed for writing, or takes no more.
	takesReplies bool
	isDue        bool

	// first to last are the calls whose replies are not in Out yet, in the order of their requests.
	first, last   *call
	calls, window int
	inFlight
	// replyBytes is the memory of their replies. isStarved is set while the first waits for some.
	replyBytes int
	isStarved  bool
	// whenRead is called once the client has read most of Out, or is gone.
	whenRead func()

	// holdingSince is when the client last had nothing in its buffers, plus the time that its traffic has earned it.
	holdingSince time.Duration
}

// Adopt serves a client.
func (p *Proxy) Adopt(conn *socket.Socket, lacksTLS bool) {
	p.poller.Post(func() {
		c := &client{proxy: p, peer: conn.Peer, Stream: socket.Stream{Socket: conn}, window: firstWindow, reading: readNow, takesReplies: true}
		c.parser, c.lacksTLS = wire.Parser{MaxValueBytes: p.MaxValueBytes, HasLogins: p.Accepts != nil}, lacksTLS
		p.clients[c] = struct{}{}
		if p.poller.Add(conn, c, socket.Readable|socket.HungUp) != nil {
			c.close()
		}
		c.followSettings()
		c.schedule()
	})
}

// Ready notes the socket's events. The work is done at the end of the turn, once replies have come too.
func (c *client) Ready(events socket.Events) {
	if events&socket.Broken != 0 {
		c.reach(broken)
	} else if events&socket.HungUp != 0 {
		c.reach(hungUp)
	}
	if events&^socket.Writable != 0 && c.reading == readOnEvent {
		c.reading = readNow
	}
	c.schedule()
}

func (c *client) reach(next stage) {
	if c.stage < hungUp && next >= hungUp {
		c.proxy.departed = append(c.proxy.departed, c)
	}
	c.stage = max(c.stage, next)
}

func (c *client) schedule() {
	if !c.isDue {
		c.isDue, c.proxy.dueClients = true, append(c.proxy.dueClients, c)
	}
}

func (c *client) mayRead() bool { return c.obstacle == noObstacle && c.stage != ended }
func (c *client) listens() bool { return c.IsOpen() && c.takesReplies }

// advance does all that can be done for the client now.
func (c *client) advance() {
	c.isDue = false
	if !c.IsOpen() {
		return
	}
	p := c.proxy
	if c.Held() == 0 {
		c.holdingSince = p.now
	}
	unsent := c.Out.Size()
	err := c.Send(&p.pool)
	if c.earnTime(unsent - c.Out.Size()); err != nil {
		// A client need not read its replies, and what it sent before it left still counts.
		c.takesReplies = false
		c.reach(hungUp)
		p.pool.Release(&c.Out)
	}
	c.askForMemory()
	c.tellOfRoom()
	if c.obstacle == earlierCalls {
		c.Keep(&p.pool, c.In.Bytes(), c.serve(c.In.Bytes()))
	}
	if c.reading == readNow && c.mayRead() {
		c.receive()
	}
	if c.stage == ended && c.obstacle == noObstacle {
		p.forgetDeparted(c)
	}
	if !c.isDue {
		c.rest()
	}
}

// rest closes a connection that is done with, and otherwise has it wait for events.
func (c *client) rest() {
	isIdle := c.calls == 0 && c.obstacle != earlierCalls && (!c.takesReplies || !c.Blocked())
	if isIdle && c.proxy.isDraining && c.takesReplies && c.In.Size() == 0 && c.parser.Idle() {
		c.Socket.CloseWrite()
		c.takesReplies = false
	}
	if isIdle && c.stage == ended || c.Socket.Watch(c.interest()) != nil {
		c.close()
	}
}

func (c *client) interest() (events socket.Events) {
	if c.stage == broken || c.stage == ended && !c.takesReplies {
		return socket.Once
	}
	// Most waits end before more input comes, so reading is turned off only when some has.
	if c.mayRead() || c.reading == readOnEvent && c.stage != ended {
		events |= socket.Readable
	}
	if c.stage < hungUp {
		events |= socket.HungUp
	}
	if c.Blocked() && c.takesReplies {
		events |= socket.Writable
	}
	return events
}

// receive reads once.
func (c *client) receive() {
	p := c.proxy
	if !p.admits(c) {
		p.park(c)
		return
	}
	left := c.In.Size()
	input, more, err := c.Read(&p.pool, p.scratch[:p.readSize()])
	c.earnTime(len(input) - left)
	c.reading = readOnEvent
	if more || c.stage == broken {
		c.reading, p.unreadClients = readNextTurn, append(p.unreadClients, c)
	}
	if len(input) > 0 && c.stage == silent {
		c.stage, p.lastNewcomer = sending, p.now
	}
	if err != nil {
		c.reach(ended)
		c.takesReplies = c.takesReplies && errors.Is(err, io.EOF)
	}
	used := 0
	if len(input) >= c.Need {
		used = c.serve(input)
	}
	c.Keep(&p.pool, input, used)
}

// serve begins the requests of input that can begin, and returns how many bytes they took.
func (c *client) serve(input []byte) (used int) {
	p := c.proxy
	c.obstacle, c.Need = noObstacle, 0
	for used < len(input) {
		if !c.hasRoom() {
			c.obstacle = earlierCalls
			break
		}
		next, before := p.newCall(c), c.parser
		count, need := c.parser.Next(input[used:], &next.Request)
		if need > 0 {
			p.recycle(next)
			c.Need = need
			return used + count
		}
		c.findLogin(next)
		next.prepare()
		if !c.keepOrder(next) {
			p.recycle(next)
			c.parser, c.obstacle = before, earlierCalls
			break
		}
		used += count
		closes := next.Closes
		next.begin()
		if closes {
			c.reach(ended)
			return len(input)
		}
	}
	return used
}

func (c *client) hasRoom() bool {
	return c.calls < c.window && c.Out.Size() < maxUnsentBytes && (c.calls == 0 && c.Out.Size() == 0 || !c.proxy.tight())
}

func (c *client) enqueue(next *call) {
	if c.first == nil {
		c.first = next
	} else {
		c.last.next = next
	}
	c.last = next
	c.calls++
	c.count(next, 1)
}

// deliver passes on the replies that no unfinished call is ahead of.
func (c *client) deliver() {
	p := c.proxy
	for c.first != nil && c.first.done {
		done := c.first
		switch {
		case done.reply.Size() == 0 || !c.listens():
		case c.Out.Size() == 0 && done.reply.Size() > clientReadBytes:
			c.replyBytes -= cap(done.reply.Data)
			c.Out, done.reply = done.reply, socket.Buffer{}
		default:
			p.pool.Write(&c.Out, done.reply.Bytes())
		}
		c.first = done.next
		c.calls--
		p.recycle(done)
	}
	// One write at the end costs less than one for each member that a multiget went to.
	if c.first == nil || !c.first.Verb.ListsItems() || c.first.postponed > 0 || c.Out.Size() >= clientReadBytes {
		c.schedule()
	}
}

func (c *client) fitWindow(replyBytes int) {
	if replyBytes*c.window > windowBytes {
		c.window = max(1, windowBytes/replyBytes)
	} else if c.window < maxWindow {
		c.window++
	}
}

// close leaves the calls in flight to finish by themselves.
func (c *client) close() {
	if !c.IsOpen() {
		return
	}
	p := c.proxy
	p.forgetParked(c)
	c.Close(&p.pool)
	for held := c.first; held != nil; held = held.next {
		p.pool.Release(&held.reply)
	}
	c.dropPostponed()
	c.tellOfRoom()
	p.forgetDeparted(c)
	c.addTo(&p.counts.closed)
	delete(p.clients, c)
	p.Closed()
}
