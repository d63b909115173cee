package proxy

import (
	"slices"

	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/peer"
)

// Writes keep their order on the way to a primary. Reads take another way, so the order between a client's
// read and its write of one key is kept here.

// inFlight counts a client's calls for a key that have not ended.
type inFlight struct {
	retrievals, writes int
}

func (f *inFlight) count(c *call, change int) {
	if c.IsRetrieval() {
		f.retrievals += change
	}
	if c.routed.Op == peer.Write {
		f.writes += change
	}
}

// keepOrder reports whether a call may begin now. It sends a read after the write that it must follow.
func (c *client) keepOrder(next *call) (mayBegin bool) {
	isWrite := next.routed.Op == peer.Write
	switch {
	case (isWrite || next.Verb == wire.FlushAll) && c.awaitsDeparted():
		return false
	case next.Verb == wire.Stats && !c.proxy.hasRoomForStats():
		c.proxy.successors = append(c.proxy.successors, c)
		return false
	case c.first == nil:
	case c.first.Verb == wire.FlushAll || c.first.Verb == wire.List || next.Verb == wire.FlushAll || next.Verb == wire.Stats || next.Verb == wire.List:
		return false
	case isWrite:
		return c.retrievals == 0 || !c.hasInFlight(next, (*call).IsRetrieval)
	case next.Verb.HasKey() && c.writes > 0 && c.hasInFlight(next, func(earlier *call) bool { return earlier.routed.Op == peer.Write }):
		next.routed.Op = peer.Write
	}
	return true
}

// hasInFlight looks for a call of the same key.
func (c *client) hasInFlight(next *call, matches func(*call) bool) bool {
	for earlier := c.first; earlier != nil; earlier = earlier.next {
		if earlier.routed.Hash == next.routed.Hash && !earlier.done && matches(earlier) {
			return true
		}
	}
	return false
}

// departures keeps the last writes of a client that has hung up ahead of the next that its host sends. Such a
// client has often given up on a slow member, and comes back on a new connection with a newer value.
type departures struct {
	// departed have hung up, oldest first, and may have requests that have yet to begin. successors wait for them.
	departed, successors []*client
}

func (c *client) awaitsDeparted() bool {
	p := c.proxy
	for _, other := range p.departed {
		if other == c {
			break
		}
		// One that does not read its replies could hold the rest up for good.
		if other.Socket.Peer == c.Socket.Peer && other.Out.Size() < maxUnsentBytes {
			p.successors = append(p.successors, c)
			return true
		}
	}
	return false
}

// forgetDeparted is for a client whose last request has begun.
func (p *Proxy) forgetDeparted(c *client) {
	if at := slices.Index(p.departed, c); at >= 0 {
		p.departed = slices.Delete(p.departed, at, at+1)
		p.wakeSuccessors()
	}
}

func (p *Proxy) wakeSuccessors() {
	for _, c := range p.successors {
		c.schedule()
	}
	p.successors = emptied(p.successors)
}
