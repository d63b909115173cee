package member

import (
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/socket"
)

// The agent's memory comes out of the cache's limit. So it stops reading whatever would take more, which
// makes the sender wait, and closes a link whose peer sits on memory that others need.
const (
	maxSpareBytes = 4 << 20
	// maxBacklogBytes is for the requests and entries that memcached has yet to answer.
	maxBacklogBytes = 2 << 20
	// maxHeldBytes is for all buffers. A message of any size gets through while it is alone.
	maxHeldBytes = 8 << 20
	// largeBytes is a message that waits for memory.
	largeBytes = 64 << 10
	// holdLimit is how long a peer may keep memory that others need. It is less than a router's patience.
	holdLimit = 300 * time.Millisecond
)

// hasRoom reports whether the link's next message may be passed on. What a caller says only frees memory.
func (l *link) hasRoom() bool {
	r := l.run
	switch l.name.Role {
	case replica.Router:
		return r.Out.Size()+r.replica.Backlog() < 2*maxBacklogBytes && l.Out.Size() < maxBacklogBytes
	case replica.Callee:
		return r.Out.Size() < maxBacklogBytes && !r.awaitsDisk()
	default:
		return true
	}
}

// mayRead also asks whether there is memory for the rest of a large message.
func (l *link) mayRead() bool {
	if !l.IsOpen() || !l.hasRoom() {
		return false
	}
	m := l.run.member
	if l.Need <= max(largeBytes, l.In.Room()) || m.pool.Held+l.Need <= maxHeldBytes {
		return true
	}
	for other := range m.links {
		if other.In.Room() > largeBytes && other.In.Room() >= other.Need {
			return other == l
		}
	}
	return true
}

// hasRoomForReplies is false while peers have yet to read those that came before.
func (m *member) hasRoomForReplies() bool {
	if m.pool.Held < maxHeldBytes {
		return true
	}
	unsent := 0
	for l := range m.links {
		if l.name.Role == replica.Router {
			unsent += l.Out.Size()
		}
	}
	return unsent < maxBacklogBytes
}

func (m *member) shed() {
	if m.pool.Held < maxHeldBytes {
		return
	}
	for l := range m.links {
		isWaitedFor := l.Out.Size() > largeBytes || !l.isPaused && l.In.Room() > largeBytes
		if isWaitedFor && m.now-l.progressed > holdLimit {
			l.run.log.Warn("Closing a link whose peer holds memory that others need")
			l.drop((*socket.Stream).Reset)
		}
	}
}
