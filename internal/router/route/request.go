package route

import (
	"time"

	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// Call is the host's side of a request. One of its methods ends it, unless ReadAnswered does.
type Call interface {
	Finish(*peer.Result)
	Fail()
}

// Request is a client's command for one key. The host owns its memory, and must leave it alone until it ends.
type Request struct {
	Call Call
	// Op is peer.Read or peer.Write. A read that must follow a write which is in flight is a peer.Write too.
	Op   peer.Op
	Key  []byte
	Hash uint64
	// Size is about the bytes of its command.
	Size int
	// Replaces is true of a write whose client takes the old value to be gone, whatever the reply.
	Replaces bool
	// IsPeek is true of a read that does not count as a use.
	IsPeek bool

	began time.Duration
	home  int
	// permit is the one that a read was sent under. atPrimary is set once a follower has missed, and atAgent
	// once any copy has in an import.
	permit             uint64
	atPrimary, atAgent bool

	// number is given when it joins a queue, and attempts counts how often it has been sent since.
	number, attempts uint64
	// deadline is the earliest at which it may be given up.
	deadline time.Duration
	// isPending is set on one that no client waits for, and that is never given up.
	isPending bool
	// flush is set on a part of one.
	flush *flushPart
}

// Home is the index of the member that it was first sent to, or -1.
func (r *Request) Home() int { return r.home }

// Start begins a request, which may fail before Start returns.
func (r *Router) Start(request *Request) {
	request.began, request.atPrimary, request.atAgent, request.attempts, request.deadline = r.now, false, false, 0, 0
	r.dispatch(request)
}

// Home is the index of the member that has a key, or -1.
func (r *Router) Home(hash uint64) int {
	return r.table.Placement.Home(hash)
}

func (r *Router) dispatch(request *Request) {
	request.home = r.Home(request.Hash)
	if request.home < 0 {
		r.failAtOnce(r.nowhere, request)
		return
	}
	m := &r.members[request.home]
	// Pending deletes go first, which only the primary's agent can see to.
	if request.Op == peer.Read && !request.atAgent && !m.primary.hasPending() {
		for _, t := range m.copies {
			if t.readable && t.permitEnd > r.now && (t == m.primary || !request.atPrimary) {
				r.read(t, request)
				return
			}
		}
	}
	if m.primary.IsDown() {
		r.failAtOnce(m.primary, request)
	} else {
		r.enqueue(m.primary, request)
	}
}

func (r *Router) failAtOnce(t *Target, request *Request) {
	if request.Replaces {
		r.deleteLater(t, request.Key)
	}
	request.Call.Fail()
}

// restream has a key's primary send its state to its followers.
func (r *Router) restream(key []byte) {
	hash := table.Hash(key)
	if primary := r.Primary(r.Home(hash)); primary != nil && !primary.IsDown() {
		r.enqueue(primary, &Request{Call: nobody{}, Op: peer.Write, Key: append([]byte(nil), key...), Hash: hash, began: r.now})
	}
}

// nobody is the Call of a request that no client waits for.
type nobody struct{}

func (nobody) Finish(*peer.Result) {}
func (nobody) Fail()               {}
