package replica

import (
	"time"

	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/peer"
)

// stallAfter is how long memcached, or this process, may stand still before routers may have given up writes.
const stallAfter = 500 * time.Millisecond

// pipeline is the one connection to memcached. Its order is the order of the writes.
type pipeline struct {
	ops fifo.Queue[op]
	// answered is when memcached last answered, or was asked with nothing outstanding.
	answered time.Duration
	stalled  bool
}

type opKind uint8

const (
	// opIgnored needs nothing done.
	opIgnored opKind = iota
	// opThen calls a function.
	opThen
	// opRead and opWrite run a client's command. opRepeat stands in for a write that has been applied.
	opRead
	opWrite
	opRepeat
	// opEffect reads back the key of the write before it, and opCopy any other key that followers need.
	opEffect
	opCopy
	// opApply is an entry of a stream that this run follows.
	opApply
	// opImport stores an old server's item, and opFetch passes an item to a function.
	opImport
	opFetch
)

// op is a command that memcached has yet to answer.
type op struct {
	kind opKind
	then func()

	request requestID
	hash    uint64
	// key is set where the answer goes to followers, or may have to be asked for again.
	key string
	// hasEffect is set on a write that an opEffect follows.
	hasEffect bool

	// mark is the key's, as of this command.
	mark peer.Mark
	// isImported is set on an opEffect that follows no opWrite. streamed, if set, is then told its entry.
	isImported bool
	streamed   func(entry uint64)
	// isTakenBack tells followers to forget a write that was never sent to its old server.
	isTakenBack bool
	fetched     func(*peer.Item)

	copy  copying
	entry applying
}

// Answer is what memcached said to a command.
type Answer struct {
	// Reply is the answer to Execute.
	Reply []byte
	// Item is the answer to Fetch.
	Item peer.Item
	// NoMemory fails a Fetch or a Store that may succeed later, and TooLarge a Store that never will.
	// A Store that fails leaves no item.
	NoMemory, TooLarge bool

	// These are an old server's. IsMiss and IsRefusal tell what its Reply says. SetsTTL is set, where it cannot
	// be asked for TTLs, on the answer to a write that has given its item that of Item.
	IsMiss, IsRefusal, SetsTTL bool
}

func (r *Replica) push(next op) {
	if r.ops.Len() == 0 {
		r.answered = r.now
	}
	if len(r.unsettled) > 0 {
		next.mark = r.markOf(next.key)
	}
	r.ops.Push(next)
}

// after calls a function once memcached has run all that it has been sent.
func (r *Replica) after(then func()) {
	r.host.Noop()
	r.push(op{kind: opThen, then: then})
}

func (r *Replica) delete(key []byte) {
	r.host.Delete(key)
	r.push(op{})
}

// silence is how long memcached has owed an answer.
func (r *Replica) silence() time.Duration {
	if r.ops.Len() == 0 {
		return 0
	}
	return r.now - r.answered
}

// Complete takes memcached's answer to the oldest command.
func (r *Replica) Complete(answer *Answer) {
	done := r.ops.Pop()
	r.answered = r.now
	switch done.kind {
	case opIgnored:
	case opThen:
		done.then()
	case opRead:
		r.finishRead(&done, answer.Reply)
	case opWrite, opRepeat:
		r.finishWrite(&done, answer.Reply)
	case opEffect:
		r.streamEffect(&done, answer)
	case opCopy:
		r.streamCopy(&done, answer)
	case opApply:
		r.finishApply(&done, answer)
	case opImport:
		if answer.NoMemory || answer.TooLarge {
			r.imported.NoRoom++
		}
	case opFetch:
		done.fetched(&answer.Item)
	}
}
