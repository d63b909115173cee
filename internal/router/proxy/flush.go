package proxy

import (
	"time"

	"github.com/example/memcached-operator/internal/router/wire"
)

// Since 1.6.25, memcached's flush can miss items that were stored or read just before it. docs/caches.md says which.

// newHomePauses come before each flush of the new homes. A flush passes over the items whose lock another thread
// holds, and that thread may have lost its processor to the flush itself.
var newHomePauses = []time.Duration{0, 10 * time.Millisecond, 20 * time.Millisecond, 40 * time.Millisecond}

// revivalTime outlasts memcached's queue of reads to note, each of which can bring a flushed item back.
const revivalTime = 1100 * time.Millisecond

// flushAll empties the new homes after the old, so that it also catches an item on its way between them.
func (c *call) flushAll() {
	var failure *wire.Reply
	note := func(reply *wire.Reply) {
		switch reply.Outcome {
		case wire.Failed:
			failure = reply
		case wire.Refused:
			failure = reply.Clone()
		default:
		}
	}
	newHomes := (&view{members: c.view.next}).pods()
	var flushNewHomes func(pauses []time.Duration)
	flushNewHomes = func(pauses []time.Duration) {
		switch {
		case len(newHomes) > 0 && len(pauses) > 0:
			c.client.proxy.after(pauses[0], func() { c.askAll(newHomes, note, func() { flushNewHomes(pauses[1:]) }) })
		case failure == nil:
			c.respond(c.AppendOK)
		default:
			c.respond(func(out []byte) []byte { return c.AppendReply(out, failure) })
		}
	}
	c.askAll((&view{members: c.view.members}).pods(), note, func() { flushNewHomes(newHomePauses) })
}

// flushTwice is for a flush that must leave no replaced value, and may cost new ones.
func (p *Proxy) flushTwice(flush func()) {
	flush()
	p.owedFlushes++
	p.after(revivalTime, func() {
		p.owedFlushes--
		flush()
	})
}
