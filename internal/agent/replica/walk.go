package replica

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// A walk keeps so much in the pipeline, which is what a client's write may have to wait behind.
	walkKeys  = 256
	walkBytes = 256 << 10
	// fillWindowBytes is how far a fill may be ahead of its followers.
	fillWindowBytes = 1 << 20
	// gatherTime is how long a fill waits for all of a move's followers, so that one listing serves them.
	gatherTime = time.Second
)

// Listing asks for the keys of memcached's items. It must have each key that is there from its start to its end.
type Listing struct {
	// Wanted may be called from any goroutine.
	Wanted func(hash uint64) bool
	// AfterFlush has the listing wait until no flushed item can come back.
	AfterFlush bool
	// Fits returns the share that is worth sending, from the memory of the wanted items and of all. It may be nil.
	Fits func(wanted, total int64) float64
	// TimeLeft is for a fill, whose most recently used keys should come first if it may run out.
	TimeLeft time.Duration
}

// Keys is the answer to a Listing.
type Keys interface {
	// Next returns a key, which lasts until the next call, about the size of its item, and whether that is on
	// disk. Left must not be 0.
	Next() (key []byte, size int, isCold bool)
	Left() int64
	// Skipped is the number of wanted keys that were left out, since they would not fit.
	Skipped() int64
	Close()
}

// walk goes through a listing: to purge, or else to fill followers. memcached makes one listing at a time.
type walk struct {
	isPurge  bool
	deadline time.Duration
	// asked is set once the host has the Listing, and keys once it has answered.
	asked bool
	keys  Keys
	// ops and bytes are what it has in the pipeline.
	ops, bytes int
}

// copying is why a key is read for followers.
type copying struct {
	kind peer.EntryKind
	// walk is set for a listed key, and follower for one that only that follower lacks.
	walk     *walk
	size     int
	isCold   bool
	follower *follower
}

// Listed takes the answer to the last Listing.
func (r *Replica) Listed(keys Keys) {
	if r.walk == nil || !r.walk.asked || r.walk.keys != nil {
		keys.Close()
		return
	}
	r.walk.keys = keys
	r.progress.NoRoom += keys.Skipped()
}

func (r *Replica) stopWalk() {
	if r.walk != nil && r.walk.keys != nil {
		r.walk.keys.Close()
	}
	r.walk = nil
	for _, f := range r.followers {
		if f.stage == filling {
			f.stage = awaitingFill
		}
	}
}

func (r *Replica) startWalk(next *walk, listing Listing) {
	r.walk = next
	// The writes that are in the pipeline must be in the listing.
	r.after(func() {
		if r.walk == next {
			next.asked = true
			r.host.List(listing)
		}
	})
}

func (r *Replica) advanceWalk() {
	switch w := r.walk; {
	case r.member < 0:
		r.stopWalk()
	case w == nil && r.purge != nil:
		scopes := slices.Clone(r.purge.scopes)
		r.startWalk(&walk{isPurge: true}, Listing{Wanted: func(hash uint64) bool { return inAny(scopes, hash) }, AfterFlush: r.purge.flushed})
	case w == nil:
		r.startFill()
	case w.isPurge:
		r.advancePurge(w)
	default:
		r.advanceFill(w)
	}
}

func (r *Replica) advancePurge(w *walk) {
	if w.keys == nil || w.ops > 0 {
		return
	}
	for sent := 0; sent < walkKeys && w.keys.Left() > 0; sent++ {
		key, _, _ := w.keys.Next()
		r.dropIfVoid(key, table.Hash(key))
	}
	w.ops = 1
	isLast := w.keys.Left() == 0
	r.after(func() {
		if w.ops = 0; isLast && r.walk == w {
			r.stopWalk()
			r.purge = nil
		}
	})
}

// startFill is rule 6.
func (r *Replica) startFill() {
	var ready []*follower
	for _, f := range r.followers {
		switch {
		case f.ended || f.stage != awaitingFill:
		case f.connected && f.applied >= f.started && !f.purging:
			ready = append(ready, f)
		case r.now-f.added < gatherTime:
			return
		}
	}
	if len(ready) == 0 || r.isFenced(0, true) {
		return
	}
	by, from, targets := r.table, r.member, make([]bool, len(r.table.Members))
	deadline := earlier(ready[0].added+r.MoveTimeout, r.fillBy)
	for _, f := range ready {
		f.stage, targets[f.To] = filling, true
		// These have no item, and so are in no listing.
		for _, u := range r.sortedUnsettled(func(u *unsettledKey) bool { return f.Carries(by.Homes(u.hash)) }) {
			r.noteChanged(f, u.key, false)
		}
	}
	r.startWalk(&walk{deadline: deadline}, Listing{
		Wanted: func(hash uint64) bool {
			homes := by.Homes(hash)
			return homes.Now == from && (targets[from] || homes.Next >= 0 && targets[homes.Next])
		},
		Fits: r.fits(ready), TimeLeft: deadline - r.now,
	})
}

// fits keeps old items from pushing out newer ones where the new homes cannot hold everything. Keys are
// spread evenly, so other members hold about as much as this one, of about the same ages.
func (r *Replica) fits(followers []*follower) func(wanted, total int64) float64 {
	first, now, next := followers[0], r.table.Placement, r.table.Next()
	capacity, used, takers, givers := first.capacity, first.used, int64(len(followers)), int64(0)
	for from := range r.table.Members {
		if now.Feeds(next, from, first.To) {
			givers++
		}
	}
	if first.From == first.To {
		takers, givers, next = 1, 1, now
	}
	return func(wanted, total int64) float64 {
		// The first counts the follower's expired items, and the second is wrong where a few items are large.
		load := min(used+givers*wanted/takers, total*int64(now.Count())/int64(next.Count()))
		if capacity == 0 || load <= capacity {
			return 1
		}
		return float64(capacity) / float64(load)
	}
}

func (r *Replica) advanceFill(w *walk) {
	isFilling := func(f *follower) bool { return !f.ended && f.stage == filling }
	switch {
	case !slices.ContainsFunc(r.followers, isFilling):
		r.stopWalk()
	case w.keys == nil:
	case w.keys.Left() > 0 && r.now < earlier(w.deadline, r.fillBy):
		// Waiting for half to be answered makes for fewer and larger writes.
		if w.ops <= walkKeys/2 && w.bytes <= walkBytes/2 && !slices.ContainsFunc(r.followers, func(f *follower) bool { return isFilling(f) && f.purging }) {
			r.fetchListed(w)
		}
	case w.ops == 0:
		r.progress.TooLate += w.keys.Left()
		for _, f := range r.followers {
			if isFilling(f) {
				f.stage = catchingUp
			}
		}
		r.stopWalk()
	}
}

func (r *Replica) fetchListed(w *walk) {
	for w.keys.Left() > 0 && w.ops < walkKeys && w.bytes < walkBytes && r.logBytes+w.bytes < fillWindowBytes {
		key, size, isCold := w.keys.Next()
		w.ops, w.bytes = w.ops+1, w.bytes+size
		r.copyKey(key, copying{kind: peer.Fill, walk: w, size: size, isCold: isCold})
	}
}

// copyKey reads a key in the order of the writes, so that what followers get is never older than what they have.
func (r *Replica) copyKey(key []byte, why copying) {
	hash := table.Hash(key)
	r.dropIfVoid(key, hash)
	r.host.Fetch(key)
	r.push(op{kind: opCopy, key: string(key), hash: hash, copy: why})
}
