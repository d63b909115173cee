package proxy

import (
	"bytes"
	"errors"

	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/router/route"
	"github.com/example/memcached-operator/internal/socket"
)

// maxJoinedKeys bounds the keys that share a get, which memcached answers all at once.
const maxJoinedKeys = 100

// These stand for replies that a member does not send.
var (
	noReply = wire.Reply{Outcome: wire.Failed}
	noItem  = wire.Reply{Outcome: wire.Missing}
)

// errUnreadable ends a connection whose memcached had no memory to read from extstore. It may have dropped the
// replies to earlier reads too. The agent, which is then asked, can tell its failures from values.
var errUnreadable = errors.New("memcached could not read an item back from extstore")

// reads is what a member's memcached has been asked.
type reads struct {
	// questions await a reply, oldest first.
	questions fifo.Queue[question]
	// joined is how many keys the get that ends the output has.
	joined int
	// awaitsEnd is set from a VALUE for the last key of a get until its END.
	awaitsEnd bool
	reply     wire.Reply
}

type question struct {
	call *call
	// endsList marks the last key of a get.
	endsList bool
}

func (m *member) Read(asked route.Call) {
	m.ask(asked.(*call))
}

func (m *member) ask(c *call) {
	conn := &m.memcached
	// Nothing of the last command has been sent while the connection is still to be flushed.
	joins := conn.isUnflushed && m.joined > 0 && m.joined < maxJoinedKeys && conn.Out.Size() > 0 && m.lastQuestion().call.Verb == c.Verb
	out := m.proxy.pool.Reserve(&conn.Out, c.Size())
	switch {
	case joins:
		conn.Out.Data, m.lastQuestion().endsList = c.JoinCommand(out), false
		m.joined++
	case c.Verb.ListsItems():
		conn.Out.Data, m.joined = c.AppendLine(out, 0), 1
	default:
		conn.Out.Data, m.joined = c.AppendLine(out, wire.Tokens(m.greeting.Instance)), 0
	}
	m.questions.Push(question{c, true})
	conn.schedule(len(c.Key))
}

func (m *member) lastQuestion() *question { return m.questions.At(m.questions.Len() - 1) }

func (m *member) memcachedProgressed() {
	m.joined = 0
	m.proxy.route.MemcachedProgressed(m.target)
}

func (m *member) CloseMemcached() {
	m.memcached.close((*socket.Stream).Reset)
	for m.joined, m.awaitsEnd = 0, false; m.questions.Len() > 0; {
		if lost := m.questions.Pop().call; lost.Verb == wire.Stats {
			lost.takeStat(&noReply)
		}
	}
}

func (m *member) loseMemcached() {
	m.CloseMemcached()
	m.proxy.route.MemcachedClosed(m.target)
}

func (m *member) parseReplies(input []byte) (used int, err error) {
	m.reply.Tokens, m.reply.MayRepeat = wire.Tokens(m.greeting.Instance), m.greeting.Extstore
	conn := &m.memcached
	for used = conn.skipUnwanted(input); used < len(input) && err == nil; used += conn.skipUnwanted(input[used:]) {
		var count int
		if count, conn.Need, err = m.reply.Parse(input[used:]); conn.Need > 0 && conn.keepsArrival(len(input)-used) {
			break
		}
		conn.endArrival()
		if used += count; err == nil {
			err = m.match(&m.reply)
		}
	}
	return used, err
}

// match gives a reply to the question that it answers, which is the oldest.
func (m *member) match(reply *wire.Reply) error {
	if m.awaitsEnd && reply.IsEnd() {
		m.awaitsEnd = false
		return nil
	}
	if m.awaitsEnd || m.questions.Len() == 0 {
		return wire.ErrBadReply
	}
	switch oldest := m.questions.At(0).call; {
	case reply.Outcome == wire.Unreadable || reply.Outcome == wire.Refused && m.greeting.Extstore && oldest.Verb != wire.Stats:
		return errUnreadable
	case oldest.Verb.ListsItems():
		return m.matchItem(reply)
	case reply.Key() != nil || reply.IsEnd() && oldest.Verb != wire.Stats:
		return wire.ErrBadReply
	case oldest.Verb != wire.Stats:
		m.answerOldest(reply)
	case reply.Outcome == wire.Found:
		oldest.takeStat(reply)
	default:
		m.questions.Pop().call.takeStat(reply)
	}
	return nil
}

// matchItem reads the list that answers a get. It has the keys in their order, without those that missed.
func (m *member) matchItem(reply *wire.Reply) error {
	if reply.Key() == nil && !reply.IsEnd() && reply.Outcome != wire.Refused {
		return wire.ErrBadReply
	}
	for {
		switch oldest := *m.questions.At(0); {
		case reply.Key() == nil:
			if m.answerOldest(reply); oldest.endsList {
				return nil
			}
		case bytes.Equal(reply.Key(), oldest.call.Key):
			m.awaitsEnd = oldest.endsList
			m.answerOldest(reply)
			return nil
		case oldest.endsList:
			return wire.ErrBadReply
		default:
			m.answerOldest(&noItem)
		}
	}
}

func (m *member) answerOldest(reply *wire.Reply) {
	c, outcome := m.questions.Pop().call, route.Hit
	switch {
	case reply.Outcome == wire.Missing:
		outcome = route.Miss
	case c.Verb == wire.MetaGet && reply.Wins():
		// It has won the right to renew a stale item, which only the primary can give, and no copy may give again.
		outcome, c.HasWon = route.Changed, c.HasWon || m.target == m.proxy.route.Primary(c.routed.Home())
		c.client.writes++
	}
	if m.proxy.route.ReadAnswered(m.target, outcome) {
		if m.proxy.route.Table().Import != nil && reply.Outcome == wire.Found {
			m.proxy.importHits.Members++
		}
		c.finish(m.target, reply)
	}
}
