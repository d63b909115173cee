package proxy

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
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

// empty leaves no replaced value, and may cost new ones. The pause before the second flush runs from the
// answer to the first, since a member that has just recovered may be slow to get to it.
func (m *member) empty() {
	m.emptyings++
	m.flushThenHeirs(func() {
		m.proxy.after(revivalTime, func() { m.flushThenHeirs(func() { m.emptyings-- }) })
	})
}

// flushThenHeirs goes to the new homes last, and so catches the items on their way there.
func (m *member) flushThenHeirs(then func()) {
	m.ask(wire.Flush(), wire.AsGiven, func(*wire.Reply) {
		m.proxy.view.emptyHeirs(m)
		then()
	})
}

// emptyHeirs does not come back to m, since no member both gives and takes keys in one move.
func (v *view) emptyHeirs(m *member) {
	from := slices.Index(v.members, m)
	for to, heir := range v.next {
		if heir != nil && v.Phase == contract.Move && v.Feeds(from, to) {
			m.proxy.Log.Info("Emptying a member, which may have been given values that another should have dropped", "pod", heir.pod.UID)
			heir.empty()
		}
	}
}
