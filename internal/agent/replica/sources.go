package replica

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// source is a stream that this run follows.
type source struct {
	streamEnd
	// draining is set on an ended stream whose keys this run has taken over. It takes the earlier primary's
	// last effects until that one's lease is over, and so until its own first write.
	draining bool
	// hasFailed is set where that was in a failover.
	hasFailed bool

	// received, applied and acknowledged are numbers of entries.
	received, applied, acknowledged uint64
	// hasItems is set once it has brought one, or a mark.
	hasItems bool
	// awaitsPermits holds acknowledgements back after a flush, while a router may still read memcached.
	awaitsPermits bool
	// toldPurging is what the last acknowledgement said, and mustTell is set where one is due anyway.
	toldPurging, mustTell bool
	refused               [][]byte

	// uncommitted are the keys of entries that another follower may lack.
	uncommitted fifo.Queue[uncommittedKey]
	flushAt     time.Duration
	// given are the keys that its member has given away, in tables that the primary may not have had yet.
	given []givenKeys
}

type givenKeys struct {
	epoch int64
	has   func(hash uint64) bool
}

// isOfGivenKey is true of an entry that was on its way when its key left the member. It would outlast the purge.
func (s *source) isOfGivenKey(entry *peer.Entry) bool {
	s.given = slices.DeleteFunc(s.given, func(keys givenKeys) bool { return keys.epoch <= entry.Epoch })
	return slices.ContainsFunc(s.given, func(keys givenKeys) bool { return keys.has(table.Hash(entry.Key)) })
}

type uncommittedKey struct {
	entry uint64
	key   []byte
}

// applying is an entry on its way to memcached.
type applying struct {
	source *source
	number uint64
	// filled is the size of a listed item's key and value, and 0 for any other entry.
	filled int
}

func (r *Replica) findSource(name Link, term int64) *source {
	for _, s := range r.sources {
		if s.link == name && s.Term == term {
			return s
		}
	}
	return nil
}

// ownPrimary is the stream from this run's own member, or nil.
func (r *Replica) ownPrimary() *source {
	for _, s := range r.sources {
		if !s.ended && s.From == s.To {
			return s
		}
	}
	return nil
}

// isTakingOver is true while an earlier primary is handing over. Reads wait for that, so that none goes back
// behind what another has seen there. They do not wait for one that has failed, or goes silent.
func (r *Replica) isTakingOver() bool {
	return r.ending > 0 && slices.ContainsFunc(r.sources, func(s *source) bool { return s.draining && !s.hasFailed && r.now-s.heard < silentAfter })
}

// IsFilling reports whether this run is being sent the items of a move.
func (r *Replica) IsFilling() bool {
	return slices.ContainsFunc(r.sources, func(s *source) bool { return !s.ended && !s.InSync })
}

func (r *Replica) followAll() {
	for _, s := range r.sources {
		r.follow(s.Primary.Run)
	}
}

func (r *Replica) follow(primary table.Run) {
	for _, s := range r.sources {
		if s.ended || s.Primary.Run != primary || !s.InSync && (!r.knowsRoom || r.forgetting > 0) {
			continue
		}
		follow := &peer.Follow{Term: s.Term, Epoch: r.table.Epoch, Capacity: r.capacity, Used: r.used}
		if s.From == s.To {
			follow.Unsure, follow.Resumes = r.unsure, r.resumes
		}
		r.send(s.link, follow)
		s.mustTell = true
	}
}

func (r *Replica) endSource(s *source, keepsItems bool) {
	r.endStream(&s.streamEnd)
	switch {
	case keepsItems && r.isPrimary:
		s.hasFailed = r.table.Failovers != s.table.Failovers
		s.draining, r.needsRepair, r.unsureEpoch = true, len(r.table.Members[r.member].Copies) > 1, r.table.Epoch
	case keepsItems:
		r.closeSource(s)
	case s.hasItems:
		r.discard(s.keys(), false)
	}
}

// closeSource takes over what an ended stream has left open.
func (r *Replica) closeSource(s *source) {
	if s.draining = false; s.flushAt != 0 && r.isPrimary {
		r.setFlushAt(s.flushAt)
	} else if s.flushAt != 0 {
		r.flushAt = s.flushAt
	}
	for s.uncommitted.Len() > 0 {
		r.unsure = append(r.unsure, s.uncommitted.Pop().key)
	}
	if r.isPrimary {
		r.needsRepair = true
	} else {
		r.unsureEpoch = r.table.Epoch
	}
}

func (s *source) commit(entry uint64) {
	for s.uncommitted.Len() > 0 && s.uncommitted.At(0).entry <= entry {
		s.uncommitted.Pop()
	}
}

func (r *Replica) receiveEntry(from Link, entry *peer.Entry) {
	s := r.findSource(from, entry.Term)
	// Rule 2.
	if s == nil || s.ended && (!s.draining || s.granted <= r.now) || entry.Number <= s.received {
		return
	}
	s.received, s.heard = entry.Number, r.now
	s.commit(entry.Committed)
	next := op{kind: opApply, entry: applying{source: s, number: entry.Number}}
	switch {
	case len(entry.Key) == 0:
		r.applyKeyless(s, entry)
		r.host.Noop()
	case s.isOfGivenKey(entry):
		r.host.Noop()
	default:
		r.applyItem(s, entry, &next)
	}
	r.push(next)
	for _, reply := range entry.Replies {
		if len(reply.Text) == 0 {
			delete(r.replies.byWrite, writeID{reply.Router, reply.Number})
			continue
		}
		if reply.Primary == r.Run {
			// The write has gone on to this stream's primary, so the router's floor here says nothing of it.
			reply.Primary = s.Primary.Run
		}
		r.replies.trim(reply.Router, reply.Primary, entry.Floor, r.now)
		r.replies.add(writeID{reply.Router, reply.Number}, remembered{primary: reply.Primary, hash: reply.Hash, tokens: reply.Tokens, text: string(reply.Text)}, r.now)
	}
}

func (r *Replica) applyItem(s *source, entry *peer.Entry, next *op) {
	hash := table.Hash(entry.Key)
	if entry.Number > entry.Committed {
		s.uncommitted.Push(uncommittedKey{entry.Number, slices.Clone(entry.Key)})
	}
	if entry.Kind == peer.Repair {
		r.replies.forgetKey(hash)
	}
	r.applyMark(entry, hash)
	s.hasItems = s.hasItems || entry.Mark != peer.Settled
	// A purge that can note no more keys would remove this one, which a follower may always do.
	if !entry.Item.Present || entry.Epoch < r.table.Emptied || r.purge.isFull() && r.purge.isVoid(hash) {
		r.host.Delete(entry.Key)
		return
	}
	s.hasItems, next.key = true, string(entry.Key)
	if r.noteWritten(hash); entry.Kind == peer.Fill {
		next.entry.filled = len(entry.Key) + len(entry.Item.Value)
	}
	r.host.Store(entry.Key, &entry.Item)
}

func (r *Replica) applyKeyless(s *source, entry *peer.Entry) {
	switch carries := s.keys(); entry.Kind {
	case peer.Start:
		if s.hasItems {
			s.hasItems = false
			r.discard(carries, false)
		}
	case peer.Flushed:
		share, isOwn := entry.Share, s.From == s.To
		r.void(func(hash uint64) bool { return share.Contains(hash) && (isOwn || carries(hash)) }, false)
		s.awaitsPermits = true
	case peer.FlushDue:
		if s.flushAt = 0; entry.Delay > 0 {
			s.flushAt = r.now + entry.Delay
		}
		if s.From == s.To && !s.ended {
			r.flushAt = 0
		}
	case peer.Synced:
		if s.From == s.To && !s.ended && entry.Epoch >= r.unsureEpoch {
			// They are repaired here, and may not be at the other followers yet.
			for _, key := range r.unsure {
				s.uncommitted.Push(uncommittedKey{entry.Number, key})
			}
			r.unsure = nil
		}
	default:
	}
}

func (r *Replica) finishApply(done *op, answer *Answer) {
	s := done.entry.source
	s.applied = done.entry.number
	switch {
	case answer.NoMemory:
		s.refused = append(s.refused, []byte(done.key))
	case answer.TooLarge:
		r.progress.NoRoom++
	case done.entry.filled > 0:
		r.progress.Items++
		r.progress.Bytes += int64(done.entry.filled)
	}
}

func (r *Replica) acknowledge(s *source) {
	if s.awaitsPermits = s.awaitsPermits && !r.permitsAreBack(); s.awaitsPermits {
		return
	}
	if purging := r.purge != nil; s.applied != s.acknowledged || purging != s.toldPurging || s.mustTell {
		r.send(s.link, &peer.Ack{Term: s.Term, Applied: s.applied, Purging: purging, Refused: s.refused})
		s.acknowledged, s.toldPurging, s.mustTell, s.refused = s.applied, purging, false, nil
	}
}
