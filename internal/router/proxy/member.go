package proxy

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router/link"
	"github.com/example/memcached-operator/internal/router/socket"
	"github.com/example/memcached-operator/internal/router/wire"
)

// maxJoinedKeys bounds the keys that share a get, which memcached answers all at once.
const maxJoinedKeys = 100

// These stand for replies that a member does not send.
var (
	noReply = wire.Reply{Outcome: wire.Failed}
	noItem  = wire.Reply{Outcome: wire.Missing}
)

// member is a pod of a table, with the one connection that carries all requests for it.
type member struct {
	proxy *Proxy
	pod   contract.Pod
	// stop ends the dialling for good.
	stop context.CancelFunc

	// tried is set once the first dial has ended. link is in use while the stream has its socket.
	tried  bool
	link   *link.Link
	hangUp context.CancelCauseFunc
	stream
	due bool
	// heard is when the member last showed life, or was asked something with nothing outstanding.
	heard time.Duration
	// silent is set from a dial that had no answer, not even a refusal, until one that has an answer in time.
	silent bool

	// questions, after the first so many that are answered, are those that await a reply.
	questions []question
	answered  int
	// joined is how many keys the get that ends out has, if none of it is sent yet.
	joined int
	// listing is set from a VALUE for the last key of a get until its END.
	listing bool
	reply   wire.Reply

	doubts doubts
	// emptyings counts those under way. Until each has ended, a flushed item can come back.
	emptyings int
}

type question struct {
	request *wire.Request
	// then gets the reply. For stats, it gets each line.
	then step
	// endsList marks the last key of a get.
	endsList bool
}

func (m *member) up() bool { return m != nil && m.socket != nil }

// ask sends a request. Where the member is down or vacant, then is called before ask returns.
func (m *member) ask(request *wire.Request, form wire.Form, then step) {
	if !m.up() {
		if m != nil && (request.Changes() || request.Verb == wire.FlushAll) {
			m.doubt(request)
		}
		then(&noReply)
		return
	}
	p := m.proxy
	if len(m.questions) == m.answered && !m.listing {
		m.heard = p.now
	}
	out := p.pool.reserve(&m.out, request.Size())
	if last := len(m.questions) - 1; m.joined > 0 && m.joined < maxJoinedKeys && m.questions[last].request.Verb == request.Verb {
		m.out.data, m.questions[last].endsList = request.JoinCommand(out), false
		m.joined++
	} else if m.out.data, m.joined = request.AppendCommand(out, form, m.link.Tokens), 0; request.Verb <= wire.Gets {
		m.joined = 1
	}
	p.unflushed += len(request.Value) + len(request.Key)
	m.questions = append(m.questions, question{request, then, true})
	m.schedule()
}

func (m *member) schedule() {
	if !m.due {
		m.due, m.proxy.dueMembers = true, append(m.proxy.dueMembers, m)
	}
}

func (m *member) flush() {
	if m.due, m.joined = false, 0; !m.up() {
		return
	}
	err := m.send(&m.proxy.pool)
	if interest := socket.Readable; err == nil {
		if m.blocked() {
			interest |= socket.Writable
		}
		err = m.socket.Watch(interest)
	}
	if err != nil {
		m.drop(err)
	}
}

// Ready reads replies as they come, whatever their clients do, since other clients' are behind them.
func (m *member) Ready(events socket.Events) {
	p := m.proxy
	if events&socket.Writable != 0 {
		m.heard = p.now
		m.schedule()
	}
	for more := events&^socket.Writable != 0; more; {
		var input []byte
		var err error
		if input, more, err = m.read(&p.pool, p.scratch[:]); len(input) > 0 {
			m.heard = p.now
		}
		used, parseErr := m.parse(input)
		m.keep(&p.pool, input, used)
		if err = errors.Join(err, parseErr); err != nil {
			m.drop(err)
			return
		}
	}
}

func (m *member) parse(input []byte) (used int, err error) {
	for used < len(input) {
		var count int
		if count, m.need, err = m.reply.Parse(input[used:]); err != nil || m.need > 0 {
			break
		}
		used += count
		if err = m.match(&m.reply); err != nil {
			break
		}
	}
	if m.answered >= len(m.questions)/2 {
		kept := copy(m.questions, m.questions[m.answered:])
		clear(m.questions[kept:])
		m.questions, m.answered = m.questions[:kept], 0
	}
	return used, err
}

// match gives a reply to the question that it answers, which is the oldest.
func (m *member) match(reply *wire.Reply) error {
	if m.listing && reply.IsEnd() {
		m.listing = false
		return nil
	}
	if m.listing || m.answered == len(m.questions) {
		return wire.ErrBadReply
	}
	oldest := m.questions[m.answered]
	switch verb := oldest.request.Verb; {
	case verb.ListsItems():
		return m.matchItem(reply)
	case reply.Key() != nil || reply.IsEnd() && verb != wire.Stats:
		return wire.ErrBadReply
	case verb != wire.Stats || reply.Outcome != wire.Found:
		m.answered++
	}
	oldest.then(reply)
	return nil
}

// matchItem reads the list that answers a get. It has the keys in their order, without those that missed.
func (m *member) matchItem(reply *wire.Reply) error {
	if reply.Key() == nil && !reply.IsEnd() && reply.Outcome != wire.Refused {
		return wire.ErrBadReply
	}
	for {
		oldest := m.questions[m.answered]
		m.answered++
		switch {
		case reply.Key() == nil:
			if oldest.then(reply); oldest.endsList {
				return nil
			}
		case bytes.Equal(reply.Key(), oldest.request.Key):
			m.listing = oldest.endsList
			oldest.then(reply)
			return nil
		case oldest.endsList:
			oldest.then(&noReply)
			return wire.ErrBadReply
		default:
			oldest.then(&noItem)
		}
	}
}
