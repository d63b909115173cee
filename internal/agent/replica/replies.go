package replica

import (
	"cmp"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// replyLifetime is how long replies are kept for a router that says nothing more of them. A router repeats
	// a write for a few seconds at most.
	replyLifetime = time.Minute
	// maxRememberedBytes is passed only by a retrieval that also changes its item, which is safe to run again.
	maxRememberedBytes = 512
)

// replyMemory is rule 9: the replies to the writes that routers may send again. Each router says which
// those are, so it holds about as many as are in flight.
type replyMemory struct {
	byWrite map[writeID]remembered
	batches map[batchID]*batch
	// lastText is shared by equal replies, which most are.
	lastText string
}

type writeID struct {
	router table.Run
	number uint64
}

type remembered struct {
	primary      table.Run
	hash, tokens uint64
	// text is "" until memcached has answered.
	text string
	// awaitsMark is set on the failure of a write for an old server, until its key's mark has been streamed. A follower
	// that had the reply alone would report the failure, and leave the old value.
	awaitsMark bool
}

// batch is the writes that one router has sent to one primary.
type batch struct {
	numbers fifo.Queue[uint64]
	used    time.Duration
}

type batchID struct {
	router, primary table.Run
}

func newReplyMemory() replyMemory {
	return replyMemory{byWrite: map[writeID]remembered{}, batches: map[batchID]*batch{}}
}

func (m *replyMemory) add(id writeID, reply remembered, now time.Duration) {
	name := batchID{id.router, reply.primary}
	if m.batches[name] == nil {
		m.batches[name] = &batch{}
	}
	m.batches[name].numbers.Push(id.number)
	m.batches[name].used = now
	m.byWrite[id] = reply
}

// answer gives a write that was added its reply.
func (m *replyMemory) answer(id writeID, text []byte) {
	reply, wanted := m.byWrite[id]
	if !wanted || len(text) > maxRememberedBytes {
		delete(m.byWrite, id)
		return
	}
	if string(text) != m.lastText {
		m.lastText = string(text)
	}
	reply.text = m.lastText
	m.byWrite[id] = reply
}

func (m *replyMemory) noteMarked(id writeID) {
	if reply, kept := m.byWrite[id]; kept {
		reply.awaitsMark = false
		m.byWrite[id] = reply
	}
}

func (m *replyMemory) trim(router, primary table.Run, floor uint64, now time.Duration) {
	writes := m.batches[batchID{router, primary}]
	if writes == nil {
		return
	}
	for writes.used = now; writes.numbers.Len() > 0 && *writes.numbers.At(0) < floor; {
		if id := (writeID{router, writes.numbers.Pop()}); m.byWrite[id].primary == primary {
			delete(m.byWrite, id)
		}
	}
}

func (m *replyMemory) forgetBefore(oldest time.Duration) {
	for name, writes := range m.batches {
		if writes.used < oldest {
			m.trim(name.router, name.primary, ^uint64(0), 0)
			delete(m.batches, name)
		}
	}
}

func (m *replyMemory) forgetKey(hash uint64) {
	for id, reply := range m.byWrite {
		if reply.hash == hash {
			delete(m.byWrite, id)
		}
	}
}

func (reply remembered) message(id writeID) peer.Reply {
	return peer.Reply{Router: id.router, Number: id.number, Primary: reply.primary, Hash: reply.hash, Tokens: reply.tokens, Text: []byte(reply.text)}
}

// ofKeys returns the replies to the finished writes of some keys.
func (m *replyMemory) ofKeys(has func(hash uint64) bool) (replies []peer.Reply) {
	for id, reply := range m.byWrite {
		if reply.text != "" && !reply.awaitsMark && reply.hash != 0 && has(reply.hash) {
			replies = append(replies, reply.message(id))
		}
	}
	slices.SortFunc(replies, func(a, b peer.Reply) int {
		return cmp.Or(cmp.Compare(a.Number, b.Number), cmp.Compare(a.Router, b.Router))
	})
	return replies
}
