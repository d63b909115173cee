package proxy

import (
	"github.com/example/memcached-operator/internal/memcached/wire"
)

// A value's size is known only when it comes, on a connection that other clients' replies share. So one that has no
// room is dropped, and its read is postponed: it is asked again when its client is ready for it, with the memory set aside.

const (
	// maxReplyBytes is how much one client may have in replies, beside the one that it is reading.
	maxReplyBytes = 2 * windowBytes
	// replySlack allows for flags that change between two reads of an item.
	replySlack = 64
)

func (c *call) hasRoomFor(reply *wire.Reply) bool {
	client, p, size := c.client, c.client.proxy, reply.Size()
	if reply.LacksValue() {
		return false
	}
	if size <= max(smallBytes, c.reserved) || !c.IsRetrieval() {
		return true
	}
	isNext := client.first == c && client.Out.Size() < maxUnsentBytes
	return p.pool.Held+size <= p.BufferBytes/2 && (isNext || client.replyBytes+client.Out.Size()+size <= maxReplyBytes)
}

func (c *call) postpone(reply *wire.Reply) {
	c.postponed, c.HasWon = reply.Size()+replySlack, c.HasWon || c.Verb == wire.MetaGet && reply.Wins()
	c.client.proxy.counts.postponedReads++
	c.client.fitWindow(reply.Size())
	c.client.schedule()
}

// askForMemory puts a client in line, once it has read what comes before its postponed reply.
func (c *client) askForMemory() {
	switch p := c.proxy; {
	case c.first == nil:
	case !c.listens():
		c.dropPostponed()
	case c.first.postponed > 0 && !c.isStarved && c.Out.Size() < maxUnsentBytes:
		c.isStarved = true
		p.starved.Push(c)
	}
}

func (c *client) dropPostponed() {
	hasDropped := false
	for held := c.first; held != nil; held = held.next {
		if held.postponed > 0 {
			held.postponed, held.done, hasDropped = 0, true, true
			c.count(held, -1)
		}
	}
	if hasDropped {
		c.deliver()
	}
}

// resumePostponed serves the clients that have waited longest.
func (p *Proxy) resumePostponed() {
	for p.starved.Len() > 0 {
		c := *p.starved.At(0)
		next := c.first
		if next != nil && next.postponed > 0 && (!p.fits(next.postponed) || !p.hasRoomBeside(p.reservedBytes, next.postponed)) {
			return
		}
		p.starved.Pop()
		if c.isStarved = false; next != nil && next.postponed > 0 {
			next.reserved, next.postponed = next.postponed, 0
			p.pool.Held, p.reservedBytes = p.pool.Held+next.reserved, p.reservedBytes+next.reserved
			p.route.Start(&next.routed)
		}
	}
}
