package proxy

import (
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router/wire"
)

const (
	maxSpareCalls = 1 << 15
	// abandonedAfter is the shortest wait after which a client that hangs up is taken to have given up.
	abandonedAfter = 50 * time.Millisecond
)

// call is a client's request, from its parsing until its reply is passed on.
type call struct {
	wire.Request
	client *client
	next   *call
	view   *view
	began  time.Duration

	hash uint64
	// old and new are the key's homes, which differ while it moves. A vacant one is nil.
	old, new *member
	// index is that of the member which the call is counted for.
	index int

	// value keeps the request's for later steps, and reply waits for the calls ahead.
	value, reply buffer
	done         bool
	moveState
	// finishWith is the method finish, bound once so that asking a member allocates nothing.
	finishWith func(*wire.Reply)
}

// moveState is what a call for a moving key carries from step to step.
type moveState struct {
	// metLease is when it first found one.
	metLease time.Duration
	// repeating is set once it has succeeded at the old home, and only repeats itself at the new.
	repeating bool
	keptBytes int
}

func (p *Proxy) newCall(c *client) *call {
	var next *call
	if last := len(p.spareCalls) - 1; last >= 0 {
		next, p.spareCalls = p.spareCalls[last], p.spareCalls[:last]
	} else {
		next = &call{}
		next.finishWith = next.finish
	}
	p.pool.held += callBytes
	next.client, next.view, next.began = c, p.view, p.now
	return next
}

func (p *Proxy) recycle(c *call) {
	p.pool.held -= callBytes + c.keptBytes
	c.moveState = moveState{}
	p.pool.release(&c.value)
	p.pool.release(&c.reply)
	if len(p.spareCalls) < maxSpareCalls {
		c.Reset()
		c.client, c.next, c.view, c.old, c.new, c.hash, c.done = nil, nil, nil, nil, nil, 0, false
		p.spareCalls = append(p.spareCalls, c)
	}
}

// route finds the key's homes.
func (c *call) route() {
	if !c.Verb.HasKey() {
		return
	}
	c.hash = contract.HashKey(c.Key)
	c.old, c.index = home(c.view.members, c.hash)
	// A vacant home acts as one that is down. Its pod may yet be running, and handing its items over.
	if c.new = c.old; c.view.Phase != contract.Settled {
		c.new, _ = home(c.view.next, c.hash)
	}
}

func home(members []*member, hash uint64) (*member, int) {
	if len(members) == 0 {
		return nil, 0
	}
	index := contract.Home(hash, len(members))
	return members[index], index
}

func (c *call) moving() bool { return c.old != c.new }

func (c *call) begin() {
	client, p := c.client, c.client.proxy
	client.enqueue(c)
	p.current++
	if p.ending && client.seenOff && c.Verb != wire.FlushAll && c.Verb != wire.Login {
		if !c.Changes() {
			c.end()
			return
		}
		c.TurnIntoDelete()
	}
	if client.delayed && client.hungUp && c.Changes() {
		// It may have been on its way for as long as a partition lasted.
		c.TurnIntoDelete()
	}
	switch {
	case c.moving():
		c.beginMove()
	case c.Verb.HasKey():
		c.old.ask(&c.Request, wire.AsGiven, c.finishWith)
	case c.Verb == wire.FlushAll:
		c.flushAll()
	case c.Verb == wire.Stats:
		c.sumStats()
	case c.Verb == wire.Version:
		c.respond(func(out []byte) []byte { return c.AppendVersion(out, p.version()) })
	case c.Verb == wire.Login:
		accepted := p.Accepts(c.Key, c.Value)
		if client.parser.Locked = !accepted; !accepted {
			p.counts.failedLogins++
		}
		c.respond(func(out []byte) []byte { return c.AppendLogin(out, accepted) })
	default:
		c.respond(c.AppendAnswer)
	}
}

// finish ends a call for a key with a member's reply.
func (c *call) finish(reply *wire.Reply) {
	p := c.client.proxy
	if c.client.listens() {
		c.answer(reply)
	}
	p.counts.member(c.index).record(c.IsRetrieval(), reply.Outcome, p.now-c.began)
	// A write that was held for a client that gave up may have landed over that client's next one.
	if c.client.hungUp && p.now-c.began > abandonedAfter && c.Changes() && reply.Outcome != wire.Failed {
		c.deleteAtBothHomes()
	}
	c.end()
}

// sink is where the reply goes.
func (c *call) sink() *buffer {
	if c.client.first == c {
		return &c.client.out
	}
	return &c.reply
}

// answer writes what the client is told of a reply.
func (c *call) answer(reply *wire.Reply) {
	p, sink := c.client.proxy, c.sink()
	if c.sheds(reply) {
		reply = &noReply
	}
	c.client.fitWindow(reply.Size())
	c.Value = nil
	sink.data = c.AppendReply(p.pool.reserve(sink, c.Size()+reply.Size()), reply)
	p.pool.consume(sink, 0)
}

// sheds reports whether a hit must be passed on as a miss, for want of memory.
func (c *call) sheds(reply *wire.Reply) bool {
	p := c.client.proxy
	if reply.Size() <= smallBytes || p.fits(2*reply.Size()) || !c.IsRetrieval() {
		return false
	}
	p.counts.shedValues++
	return true
}

func (c *call) deleteAtBothHomes() {
	deleteInTurn(c.Key, c.old, c.new)
}

// deleteInTurn goes to the new home last, and so catches an item on its way there.
func deleteInTurn(key []byte, oldHome, newHome *member) {
	deletion := wire.Deletion(key)
	oldHome.ask(deletion, wire.AsGiven, func(*wire.Reply) {
		if newHome != oldHome {
			newHome.ask(deletion, wire.AsGiven, ignore)
		}
	})
}

func ignore(*wire.Reply) {}

// respond ends a call with a reply of the router's own making.
func (c *call) respond(appendReply func([]byte) []byte) {
	if p := c.client.proxy; c.client.listens() {
		p.pool.write(c.sink(), appendReply(p.replyRoom[:0]))
	}
	c.end()
}

func (c *call) end() {
	client, view := c.client, c.view
	c.done = true
	client.deliver()
	client.proxy.callEnded(view)
}
