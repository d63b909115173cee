package proxy

import (
	"fmt"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router/wire"
)

// While a key has two homes, the old one shadows the new. docs/router.md has these rules as a table.

const (
	// lockSeconds outlasts the steps that a lock covers, even where it is taken late in a second.
	lockSeconds = 4
	lockRetry   = time.Millisecond
	// lockTimeout is how long to wait for a lock, whose holder may have died.
	lockTimeout = 700 * time.Millisecond
)

// step is what follows a member's reply.
type step = func(*wire.Reply)

func (c *call) beginMove() {
	if len(c.Value) > 0 {
		c.client.proxy.pool.write(&c.value, c.Value)
		c.Value = c.value.bytes()
	}
	switch {
	case c.view.phase == contract.Announce && (c.Effect == wire.Stores || c.new == nil):
		c.askOld(wire.AsGiven, c.finishWith, c.finishWith)
	case c.Effect == wire.Adds || c.Effect == wire.Upserts:
		c.findOrCreate()
	default:
		c.askOld(wire.IfPresent, c.finishWith, func(miss *wire.Reply) {
			if c.new == nil && c.Effect != wire.Stores {
				c.finish(miss)
			} else {
				c.new.ask(&c.Request, wire.AsGiven, c.finishWith)
			}
		})
	}
}

// askOld goes on to missing if the item is not at its old home, and otherwise to done. Before it is done
// with a change there, it deletes what the new home has, which would show if the old one lost its item.
func (c *call) askOld(form wire.Form, done, missing step) {
	changes := c.Effect != wire.Reads && (c.Effect != wire.Adds || form == wire.AsGiven)
	c.old.ask(&c.Request, form, func(reply *wire.Reply) {
		switch {
		case reply.Outcome == wire.Missing:
			missing(reply)
		case reply.Outcome == wire.Found && changes && c.new != nil:
			kept := reply.Clone()
			c.new.ask(wire.Deletion(c.Key), wire.AsGiven, func(deleted *wire.Reply) {
				if deleted.Outcome == wire.Failed && !c.IsRetrieval() {
					kept = deleted
				}
				done(kept)
			})
		default:
			// A set that memcached refuses removes the old value, as a write that failed must.
			if reply.Outcome == wire.Failed && c.Changes() || reply.Outcome == wire.Refused && c.Effect == wire.Stores {
				c.deleteAtBothHomes()
			}
			done(reply)
		}
	})
}

func (c *call) askNew(form wire.Form, done, missing step) {
	c.new.ask(&c.Request, form, func(reply *wire.Reply) {
		if reply.Outcome == wire.Missing {
			missing(reply)
		} else {
			done(reply)
		}
	})
}

func (c *call) findOrCreate() {
	c.askOld(wire.IfPresent, c.finishPresent, func(*wire.Reply) {
		c.askNew(wire.IfPresent, c.finishPresent, func(*wire.Reply) { c.create() })
	})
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
	p, lock := c.client.proxy, fmt.Appendf(nil, "\x01router-lock:%016x", c.hash)
	c.new.ask(wire.Lock(lock, lockSeconds), wire.AsGiven, func(reply *wire.Reply) {
		switch {
		case reply.Outcome == wire.Found:
			c.createLocked(func() { c.new.ask(wire.Deletion(lock), wire.AsGiven, ignore) })
		case reply.Outcome == wire.Missing && p.now-c.began < lockTimeout:
			time.AfterFunc(lockRetry, func() { p.poller.Post(c.findOrCreate) })
		default:
			if c.Changes() {
				c.deleteAtBothHomes()
			}
			c.finish(&noReply)
		}
	})
}

func (c *call) createLocked(unlock func()) {
	present := func(reply *wire.Reply) { unlock(); c.finishPresent(reply) }
	created := func(reply *wire.Reply) { unlock(); c.finish(reply) }
	if c.view.phase == contract.Announce {
		c.askNew(wire.IfPresent, present, func(*wire.Reply) { c.askOld(wire.AsGiven, created, created) })
	} else {
		c.askOld(wire.IfPresent, present, func(*wire.Reply) { c.askNew(wire.AsGiven, created, created) })
	}
}
