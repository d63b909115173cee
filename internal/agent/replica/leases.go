package replica

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// followerLease is the most that a follower grants its primary. primaryLease goes the other way, and is shorter,
	// so that a new follower's lease can outlast it.
	followerLease = time.Second
	primaryLease  = 700 * time.Millisecond
	// Writes wait out the lease of a copy that has failed, and some clients give up after 500 ms. So between copies
	// that are near each other a lease is shortLease, and leaseTrips round trips more.
	shortLease = 350 * time.Millisecond
	leaseTrips = 4
	// silentAfter is how long the other end of a stream may leave its lease requests unanswered, and lostAfter
	// how long before it is not expected back.
	silentAfter = 200 * time.Millisecond
	lostAfter   = 10 * time.Second
	// frozenAfter is a gap between events which shows that this process stood still.
	frozenAfter = 3 * Tick
)

// leases is what this run has promised as a whole.
type leases struct {
	// grantedUntil is the end of the last permit or lease that lets anyone read on its word.
	grantedUntil time.Duration
	// ending counts the streams that have ended, and are not yet settled, and undrained those not yet drained.
	ending, undrained int
}

// streamEnd is what a primary and a follower both keep of the stream between them.
type streamEnd struct {
	table.Stream
	// table is the last that had the stream.
	table *table.Table
	link  Link
	heard time.Duration
	// roundTrip is about the longest that a recent lease request has taken.
	roundTrip time.Duration
	// held is when the lease from the other end runs out, and granted when the one to it does.
	held, granted time.Duration

	// An ended stream is kept until both leases are over. drained is set once memcached has run all that
	// came before the end, and released once the held lease has been handed back.
	ended, drained, released bool
}

func (r *Replica) newStreamEnd(stream table.Stream, name Link) streamEnd {
	return streamEnd{Stream: stream, table: r.table, link: name, heard: r.now}
}

// continueIn reports whether a new table still has the stream.
func (e *streamEnd) continueIn(streams []table.Stream, next *table.Table) bool {
	index := slices.IndexFunc(streams, func(s table.Stream) bool {
		return s.Primary.Run == e.Primary.Run && s.Follower.Run == e.Follower.Run && s.Term == e.Term
	})
	if index >= 0 {
		e.Stream, e.table = streams[index], next
	}
	return index >= 0
}

// keys returns a test for the stream's keys that later tables do not change.
func (e *streamEnd) keys() func(hash uint64) bool {
	stream, by := e.Stream, e.table
	return func(hash uint64) bool { return stream.Carries(by.Homes(hash)) }
}

// carries takes the key's homes by the table in use, which saves finding them for each stream.
func (e *streamEnd) carries(hash uint64, homes table.Homes) bool {
	if e.ended {
		homes = e.table.Homes(hash)
	}
	return e.Carries(homes)
}

// mustSync is true where the table wants the primary to wait for this follower.
func (e *streamEnd) mustSync() bool {
	return e.InSync || e.table.Move != nil && e.table.Move.Joining
}

func (r *Replica) endStream(e *streamEnd) {
	e.ended = true
	r.ending++
	r.undrained++
	r.afterForwarded(func() { e.drained, r.undrained = true, r.undrained-1 })
}

func (r *Replica) findStreamEnd(name Link, term int64) *streamEnd {
	if f := r.findFollower(name, term); f != nil {
		return &f.streamEnd
	}
	if s := r.findSource(name, term); s != nil {
		return &s.streamEnd
	}
	return nil
}

// excuseSilence is for a time in which this process could hear nobody.
func (r *Replica) excuseSilence(gap time.Duration) {
	for _, f := range r.followers {
		f.heard += gap
	}
	for _, s := range r.sources {
		s.heard += gap
	}
	for _, s := range r.connected {
		s.heard, s.changed = s.heard+gap, s.changed+gap
	}
}

// wantedLease is a long one for a follower that is joining, which must outlast the primary's permits. A silence of
// this run's memcached counts against any other, so that writes wait no longer for a hung copy than for a dead one.
func (e *streamEnd) wantedLease(silence time.Duration) time.Duration {
	if !e.InSync {
		return followerLease
	}
	return max(0, shortLease+leaseTrips*e.roundTrip-silence)
}

func (r *Replica) requestLeases() {
	for _, f := range r.followers {
		if !f.ended && f.connected {
			r.send(f.link, &peer.LeaseRequest{Term: f.Term, Sent: r.now, Wanted: f.wantedLease(r.silence()), Committed: r.committed()})
		}
	}
	for _, s := range r.sources {
		if !s.ended {
			r.send(s.link, &peer.LeaseRequest{Term: s.Term, Sent: r.now, Wanted: s.wantedLease(r.silence())})
		}
	}
}

// grantLease answers only while memcached does, so that a hung one looks like a dead pod.
func (r *Replica) grantLease(from Link, request *peer.LeaseRequest) {
	e := r.findStreamEnd(from, request.Term)
	// Rule 2: an earlier primary gets no more.
	if e == nil || e.ended || r.silence() > stallAfter {
		return
	}
	var lease time.Duration
	if s := r.findSource(from, request.Term); s != nil {
		if s.commit(request.Committed); s.mustSync() {
			lease = max(0, min(followerLease, request.Wanted))
		}
	} else if e.InSync {
		// Rule 4.
		lease = max(0, min(primaryLease, request.Wanted, peer.Trimmed(r.readableUntil()-r.now)))
		r.grantedUntil = max(r.grantedUntil, r.now+peer.Padded(lease))
	}
	if lease > 0 {
		e.granted = max(e.granted, r.now+peer.Padded(lease))
	}
	r.send(from, &peer.LeaseGrant{Term: request.Term, Sent: request.Sent, Lease: lease})
}

func (r *Replica) receiveLease(from Link, grant *peer.LeaseGrant) {
	if e := r.findStreamEnd(from, grant.Term); e != nil && !e.ended {
		e.roundTrip = min(followerLease, max(r.now-grant.Sent, e.roundTrip*3/4))
		e.heard, e.held = r.now, max(e.held, grant.Sent+grant.Lease)
	}
}

func (r *Replica) receiveRelease(from Link, release *peer.Release) {
	if e := r.findStreamEnd(from, release.Term); e != nil && e.ended {
		e.granted = 0
	}
}

// readableUntil is how long every key of this run is sure to have each acknowledged write.
func (r *Replica) readableUntil() time.Duration {
	if !r.isPrimary {
		if s := r.ownPrimary(); s != nil && s.InSync {
			// Rule 4.
			return earlier(s.held, s.flushAt)
		}
		return 0
	}
	until := earlier(r.witnessedUntil(), r.nextFlush())
	for _, f := range r.followers {
		if f.isCounted() {
			// Rule 3.
			until = min(until, f.held)
		}
	}
	return until
}

// earlier is the first time, unless the second is set and comes before it.
func earlier(first, second time.Duration) time.Duration {
	if second != 0 {
		return min(first, second)
	}
	return first
}

// mayRead is readableUntil for one key of a primary.
func (r *Replica) mayRead(hash uint64, homes table.Homes) bool {
	for _, f := range r.followers {
		if f.isCounted() && f.held <= r.now && f.carries(hash, homes) {
			return false
		}
	}
	return r.witnessedUntil() > r.now
}

// isFenced reports whether a copy that has lost its role may still be read for a key. Rule 5 holds back
// the writes of such a key. With everyKey, any key counts.
func (r *Replica) isFenced(hash uint64, everyKey bool) bool {
	if r.ending == 0 {
		return false
	}
	fences := func(e *streamEnd) bool {
		return e.ended && e.granted > r.now && (everyKey || e.carries(hash, table.Homes{}))
	}
	return slices.ContainsFunc(r.followers, func(f *follower) bool { return fences(&f.streamEnd) }) ||
		slices.ContainsFunc(r.sources, func(s *source) bool { return fences(&s.streamEnd) })
}

// endStreams hands back the leases of streams that have ended, and forgets each once nothing of it is left.
func (r *Replica) endStreams() {
	if r.ending == 0 {
		return
	}
	// What a primary holds from one follower also backs what it has granted to the others.
	backsLeases := slices.ContainsFunc(r.followers, func(f *follower) bool { return f.ended && f.granted > r.now })
	settle := func(e *streamEnd, mayRelease bool) (isOver bool) {
		if e.ended && e.drained && !e.released && mayRelease && r.permitsAreBack() {
			if e.released = true; r.table.Import != nil {
				r.lingersUntil = r.now + deliveryTime
			}
			r.send(e.link, &peer.Release{Term: e.Term})
		}
		if isOver = e.released && e.granted <= r.now; isOver {
			r.ending--
		}
		return isOver
	}
	r.followers = slices.DeleteFunc(r.followers, func(f *follower) bool {
		isOver := settle(&f.streamEnd, !backsLeases && !r.backsOtherFollowers(f))
		if isOver {
			r.clearLog(f)
		}
		return isOver
	})
	r.sources = slices.DeleteFunc(r.sources, func(s *source) bool {
		if s.draining && s.granted <= r.now {
			r.closeSource(s)
		}
		return settle(&s.streamEnd, true)
	})
}

// backsOtherFollowers is true while a follower that stays may read, by an earlier table, the keys that went to f.
func (r *Replica) backsOtherFollowers(f *follower) bool {
	return f.From != f.To && slices.ContainsFunc(r.followers, func(other *follower) bool {
		return !other.ended && other.granted > r.now && other.epoch <= f.table.Epoch
	})
}
