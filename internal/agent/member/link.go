package member

import (
	"context"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/socket"
)

// link is a connection with a router, or with another agent.
type link struct {
	socket.Stream
	run  *run
	name replica.Link
	// closed tells its dialer.
	closed func()

	isUnflushed, isPaused bool
	// progressed is when its peer last sent or took bytes, or was not being waited for.
	progressed time.Duration
}

// open puts a connection in the place of any earlier one of its name, unless ctx has ended.
func (r *run) open(ctx context.Context, name replica.Link, conn *socket.Socket, closed func()) {
	m := r.member
	l := &link{Stream: socket.Stream{Socket: conn}, run: r, name: name, closed: closed, progressed: m.now}
	if ctx.Err() != nil || m.poller.Add(conn, l, socket.Readable) != nil {
		conn.Close()
		closed()
		return
	}
	r.Close(name)
	r.links[name], m.links[l] = l, struct{}{}
	m.readClock()
	r.replica.Opened(name)
	// TLS may have read more than the opening.
	l.Ready(socket.Readable)
}

// close ends the link without a word to the replica.
func (l *link) close(how func(*socket.Stream, *socket.Pool)) {
	m := l.run.member
	how(&l.Stream, &m.pool)
	delete(l.run.links, l.name)
	delete(m.links, l)
	l.closed()
}

// drop ends the link, and tells the replica.
func (l *link) drop(how func(*socket.Stream, *socket.Pool)) {
	if l.IsOpen() {
		l.close(how)
		l.run.replica.Closed(l.name)
	}
}

func (l *link) send(message peer.Message) {
	m := l.run.member
	if l.Out.Size() == 0 {
		l.progressed = m.now
	}
	l.Out.Data = m.encoder.Append(m.pool.Reserve(&l.Out, m.encoder.Size(message)), message)
	l.schedule()
}

func (l *link) schedule() {
	if !l.isUnflushed {
		l.isUnflushed = true
		l.run.member.unflushed = append(l.run.member.unflushed, l)
	}
}

func (m *member) flushLinks() {
	m.unflushed = slices.DeleteFunc(m.unflushed, func(l *link) (isFlushed bool) {
		// A client that is told of its invalidation must then be able to win the right to renew the item.
		if l.IsOpen() && l.run.claims > 0 {
			return false
		}
		l.isUnflushed = false
		interest := socket.Readable
		if l.isPaused {
			interest = 0
		}
		if l.IsOpen() && l.Flush(&m.pool, interest) != nil {
			l.drop((*socket.Stream).Reset)
		}
		return true
	})
}

// Ready passes the link's messages to the replica, for as long as there is room for what they bring.
func (l *link) Ready(events socket.Events) {
	m := l.run.member
	if events&socket.Writable != 0 {
		l.progressed = m.now
		l.schedule()
	}
	if l.isPaused && events&socket.Broken != 0 {
		l.drop((*socket.Stream).Reset)
	} else if !l.isPaused && events&^socket.Writable != 0 {
		l.receive()
	}
}

func (l *link) receive() {
	m := l.run.member
	var err error
	// It reads once, so that a busy peer takes turns with the rest.
	input, more := l.In.Bytes(), true
	if l.mayRead() && (len(input) == 0 || len(input) < l.Need) {
		if input, more, err = l.Read(&m.pool, m.scratch[:]); len(input) > 0 {
			m.readClock()
			l.progressed = m.now
		}
	}
	used, isDone := 0, len(input) == 0 || len(input) < l.Need
	for !isDone && l.hasRoom() {
		message, count, need, failure := m.decoder.Next(input[used:])
		if l.Need, used = need, used+count; need == 0 && failure == nil {
			l.run.countIntake(message)
			failure = l.run.replica.Receive(l.name, message)
		}
		if failure != nil {
			l.run.log.Error("Closing a link", "error", failure)
			l.drop((*socket.Stream).Reset)
		}
		if !l.IsOpen() {
			return
		}
		isDone = need > 0 || used == len(input)
	}
	switch l.Keep(&m.pool, input, used); {
	case err != nil:
		l.drop((*socket.Stream).Reset)
	case more || !isDone:
		l.isPaused, m.paused = true, append(m.paused, l)
		if !l.mayRead() {
			l.schedule()
		}
	}
}

func (m *member) resumePaused() {
	waiting := m.paused
	m.paused = nil
	for _, l := range waiting {
		switch {
		case !l.IsOpen():
		case l.mayRead():
			l.isPaused = false
			l.schedule()
			l.receive()
		default:
			m.paused = append(m.paused, l)
		}
	}
}
