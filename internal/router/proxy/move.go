package proxy

import (
	"cmp"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router/wire"
)

// While a key has two homes, the old one shadows the new. An item on its way is at neither, and the new
// one has a lease in its place. docs/moves.md has these rules as a table.

const (
	retryPause = 500 * time.Microsecond
	// holderTimeout is how long to wait for a lease or a lock, whose holder may have died.
	holderTimeout = 700 * time.Millisecond
)

// step is what follows a member's reply.
type step = func(*wire.Reply)

func (c *call) beginMove() {
	if len(c.Value) > 0 {
		c.client.proxy.pool.write(&c.value, c.Value)
		c.Value = c.value.bytes()
	}
	switch {
	case c.view.Phase == contract.Announce && (c.Effect == wire.Stores || c.new == nil):
		c.askOld(wire.AsGiven, c.finishWith, c.finishWith)
	case c.Effect == wire.Adds || c.Effect == wire.Upserts:
		c.findOrCreate()
	case c.Effect == wire.Stores:
		c.askOld(wire.IfPresent, c.finishWith, func(*wire.Reply) { c.new.ask(&c.Request, wire.AsGiven, c.finishWith) })
	default:
		c.askOld(wire.IfPresent, c.finishWith, func(miss *wire.Reply) {
			kept := c.keep(miss)
			c.askNew(c.finishWith, func() { c.finish(kept) })
		})
	}
}

// askOld goes on to missing if the item is not at its old home, and otherwise to done.
func (c *call) askOld(form wire.Form, done, missing step) {
	switch {
	case c.new == nil || c.Effect == wire.Reads || c.Effect == wire.Adds && form == wire.IfPresent:
		c.tryOld(form, done, done, missing)
	case c.view.Phase == contract.Announce:
		c.tryOld(form, c.deletingShadowed(wire.Deletion(c.Key), done), done, missing)
	case c.Touches():
		// The mover notices every other change by the item's CAS value, and may have read the earlier TTL.
		c.tryOld(form, func(reply *wire.Reply) {
			kept := c.keep(reply)
			c.repeating = true
			c.askNew(func(*wire.Reply) { done(kept) }, func() { done(kept) })
		}, done, missing)
	default:
		// The look comes first, since what is at the new home afterwards may be this very write, moved.
		c.new.ask(wire.Look(c.Key), wire.AsGiven, func(seen *wire.Reply) {
			switch {
			case seen.Outcome == wire.Missing || seen.IsLease():
				c.tryOld(form, done, done, missing)
			case seen.Outcome == wire.Found:
				c.tryOld(form, c.deletingShadowed(wire.DeletionOfSeen(c.Key, seen), done), done, missing)
			default:
				c.fail(done)
			}
		})
	}
}

func (c *call) tryOld(form wire.Form, found, failed, missing step) {
	c.old.ask(&c.Request, form, func(reply *wire.Reply) {
		switch reply.Outcome {
		case wire.Found:
			found(reply)
		case wire.Missing:
			missing(reply)
		case wire.Failed:
			c.fail(failed)
		case wire.Refused:
			// A set that memcached refuses removes the old value, as a write that failed must.
			if c.Effect == wire.Stores {
				c.deleteAtBothHomes()
			}
			failed(reply)
		}
	})
}

// deletingShadowed follows a change at the old home. What the new one has would show if the old lost its item.
func (c *call) deletingShadowed(deletion *wire.Request, done step) step {
	return func(reply *wire.Reply) {
		kept := c.keep(reply)
		c.new.ask(deletion, wire.AsGiven, func(deleted *wire.Reply) {
			if deleted.Outcome == wire.Failed && !c.IsRetrieval() {
				kept = deleted
			}
			done(kept)
		})
	}
}

// askNew acts on the item at the new home, once that is no lease.
func (c *call) askNew(done step, missing func()) {
	if c.new == nil {
		missing()
		return
	}
	act := func(reply *wire.Reply) {
		switch {
		case reply.IsLease():
			c.awaitLease(func() { c.askNew(done, missing) }, missing)
		case reply.Outcome == wire.Missing:
			missing()
		case reply.Outcome == wire.Failed:
			c.fail(done)
		default:
			done(reply)
		}
	}
	if c.RevealFlags() {
		c.new.ask(&c.Request, wire.IfPresent, act)
		return
	}
	c.new.ask(wire.Look(c.Key), wire.AsGiven, func(seen *wire.Reply) {
		if seen.Outcome == wire.Found && !seen.IsLease() {
			c.new.ask(&c.Request, wire.IfPresent, act)
		} else {
			act(seen)
		}
	})
}

// awaitLease gives up on the item in the end, and deletes the lease so that it can no longer arrive.
func (c *call) awaitLease(retry, leave func()) {
	now := c.client.proxy.now
	switch c.metLease = cmp.Or(c.metLease, now); {
	case now-c.metLease < holderTimeout:
		c.pause(retry)
	case c.repeating:
		leave()
	default:
		c.new.ask(wire.Look(c.Key), wire.AsGiven, func(seen *wire.Reply) {
			if seen.IsLease() {
				c.new.ask(wire.DeletionOfSeen(c.Key, seen), wire.AsGiven, ignore)
			}
			retry()
		})
	}
}

// keep holds a reply for a later step, within the memory for replies.
func (c *call) keep(reply *wire.Reply) *wire.Reply {
	p := c.client.proxy
	if c.sheds(reply) {
		return &noReply
	}
	c.keptBytes += reply.Size()
	p.pool.held += reply.Size()
	return reply.Clone()
}

func (c *call) mayWait() bool {
	return c.client.proxy.now-c.began < holderTimeout
}

func (c *call) pause(then func()) {
	c.client.proxy.after(retryPause, then)
}

func (c *call) fail(done step) {
	if c.Changes() && !c.repeating {
		c.deleteAtBothHomes()
	}
	done(&noReply)
}
