package proxy

import (
	"fmt"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router/wire"
)

// lockSeconds outlasts the steps that a lock covers, even where it is taken late in a second.
const lockSeconds = 4

// findOrCreate is for a moving key's add, or a meta command that makes an item where there is none.
func (c *call) findOrCreate() {
	c.askOld(wire.IfPresent, c.finishPresent, func(*wire.Reply) { c.askNew(c.finishPresent, c.create) })
}

// finishPresent ends a call that could have made an item, and found one.
func (c *call) finishPresent(reply *wire.Reply) {
	if c.Effect != wire.Adds || reply.Outcome != wire.Found {
		c.finish(reply)
		return
	}
	p := c.client.proxy
	p.counts.member(c.index).record(false, wire.Missing, p.now-c.began)
	c.respond(c.AppendExists)
}

// create makes an item that neither home had. A router in Announce makes it at the old home and one in
// Move at the new, so each looks at the other home again under a lock, or both could succeed.
func (c *call) create() {
	lock := fmt.Appendf(nil, "\x01router-lock:%016x", c.hash)
	c.new.ask(wire.Lock(lock, lockSeconds), wire.AsGiven, func(reply *wire.Reply) {
		switch {
		case reply.Outcome == wire.Found:
			c.createLocked(func() { c.new.ask(wire.Deletion(lock), wire.AsGiven, ignore) })
		case reply.Outcome == wire.Missing && c.mayWait():
			c.pause(c.findOrCreate)
		default:
			c.fail(c.finishWith)
		}
	})
}

func (c *call) createLocked(unlock func()) {
	present := func(reply *wire.Reply) { unlock(); c.finishPresent(reply) }
	created := func(reply *wire.Reply) { unlock(); c.finish(reply) }
	if c.view.Phase == contract.Announce {
		c.askNew(present, func() { c.askOld(wire.AsGiven, created, created) })
		return
	}
	c.askOld(wire.IfPresent, present, func(*wire.Reply) {
		c.new.ask(&c.Request, wire.AsGiven, func(reply *wire.Reply) {
			// A lease may have come since the look, for an item that was deleted after it was listed.
			switch metLease := reply.Outcome == wire.Missing || reply.IsLease() || reply.IsNotNumeric(); {
			case metLease && c.mayWait():
				unlock()
				c.findOrCreate()
			case reply.IsLease():
				created(&noReply)
			default:
				created(reply)
			}
		})
	})
}
