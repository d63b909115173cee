package route

import "github.com/example/memcached-operator/internal/peer"

// ReadOutcome is what memcached said to a read.
type ReadOutcome uint8

const (
	// Hit is any reply that stands as it is.
	Hit ReadOutcome = iota
	// Miss stands only if it is the primary's, since each copy evicts by itself.
	Miss
	// Changed is for a read that has changed its item. It becomes a write, so that followers learn of that first.
	Changed
)

func (r *Router) read(t *Target, request *Request) {
	if t.reads.Len() == 0 {
		t.readHeard = r.now
	}
	request.permit = t.permit
	t.reads.Push(request)
	t.link.Read(request.Call)
}

// MemcachedOpened tells that a target's memcached can be read.
func (r *Router) MemcachedOpened(t *Target) {
	t.readable = true
}

// MemcachedClosed tells that it no longer can. The reads that it owed are asked elsewhere.
func (r *Router) MemcachedClosed(t *Target) {
	for _, read := range t.takeReads() {
		r.dispatch(read)
	}
}

// MemcachedProgressed tells that some of a reply has come.
func (r *Router) MemcachedProgressed(t *Target) {
	t.readHeard = r.now
}

func (t *Target) takeReads() (reads []*Request) {
	for t.readable = false; t.reads.Len() > 0; {
		reads = append(reads, t.reads.Pop())
	}
	return reads
}

// ReadAnswered takes the outcome of the oldest read at a target's memcached. It reports whether the reply
// ends that request. Otherwise the request has been asked again, or has failed.
func (r *Router) ReadAnswered(t *Target, outcome ReadOutcome) bool {
	request := t.reads.Pop()
	t.readHeard = r.now
	switch {
	case outcome == Changed:
		request.Op = peer.Write
	case request.permit != t.permit || t.permitEnd <= r.now:
		// Memcached may have run it at a time when a write had been acknowledged without this copy.
	case r.table.Import != nil && outcome == Miss:
		// Only the old server can tell that there is no item.
		request.atAgent = true
	case outcome == Miss && t.hasStandIn && t != r.Primary(r.Home(request.Hash)):
		request.atPrimary = true
	default:
		if outcome == Hit && (t.hasStandIn || r.table.Import != nil) {
			r.shareHit(t, request)
		}
		return true
	}
	r.dispatch(request)
	return false
}
