package replica

import (
	"bytes"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// A key that memcached had no memory to read, or the follower to store, is tried again after retryPause.
	// The keys that are left after maxRetries in a row have failed are left out.
	retryPause = 50 * time.Millisecond
	maxRetries = 200
)

// stage is how far a follower has come.
type stage uint8

const (
	// awaitingFill and filling are before and in a walk of the listed keys.
	awaitingFill stage = iota
	filling
	// catchingUp has had those, and is sent the keys that it has missed.
	catchingUp
	// From joining, writes wait for it. It is inSync once it has applied all that came before.
	joining
	inSync
)

// follower is a stream that this run is the primary of.
type follower struct {
	streamEnd
	stage stage
	added time.Duration
	// connected is set once it has asked for the stream on the present link, and epoch is its table's.
	connected      bool
	epoch          int64
	purging        bool
	capacity, used int64

	log
	// started, lastFill and synced are the numbers of the last such entries.
	started, lastFill, synced uint64

	changed changedKeys
	// awaitsUnsure is set on one that returns, until it has named the keys that only it may have changed.
	awaitsUnsure bool
	// copies counts the changed keys that are in the pipeline.
	copies  int
	retries int
	retryAt time.Duration
}

// isCounted is true of a follower that the operator may take for one in sync.
func (f *follower) isCounted() bool {
	return !f.ended && f.stage >= joining
}

func (r *Replica) findFollower(name Link, term int64) *follower {
	for _, f := range r.followers {
		if f.link == name && f.Term == term {
			return f
		}
	}
	return nil
}

func (r *Replica) addFollower(stream table.Stream, name Link, absentees []*absentee) {
	f := &follower{streamEnd: r.newStreamEnd(stream, name), added: r.now}
	r.followers = append(r.followers, f)
	switch back := findAbsentee(absentees, stream.Follower.Run, stream.Follower.Returns); {
	case stream.InSync:
		f.stage, r.needsRepair, r.unsureEpoch = inSync, true, r.table.Epoch
	case stream.From == stream.To && back != nil && !back.isLost:
		f.stage, f.changed, f.awaitsUnsure = catchingUp, back.changed, true
		r.streamTo(f, r.flushDueEntry(r.flushAt))
	default:
		r.restart(f)
	}
}

// restart has a follower filled from nothing.
func (r *Replica) restart(f *follower) {
	r.clearLog(f)
	f.stage, f.changed, f.awaitsUnsure = awaitingFill, changedKeys{}, false
	f.started = r.streamTo(f, peer.Entry{Kind: peer.Start})
	r.streamTo(f, r.flushDueEntry(r.flushAt))
}

func (r *Replica) receiveFollow(from Link, follow *peer.Follow) {
	f := r.findFollower(from, follow.Term)
	if f == nil || f.ended {
		return
	}
	f.epoch, f.capacity, f.used = follow.Epoch, follow.Capacity, follow.Used
	if !f.connected {
		f.connected, r.nextBeat = true, 0
		r.resendLog(f)
	}
	switch {
	case f.awaitsUnsure && !follow.Resumes:
		r.restart(f)
	case f.awaitsUnsure:
		f.awaitsUnsure = false
		for _, key := range follow.Unsure {
			r.noteChanged(f, string(key), false)
		}
	case f.isCounted() && len(follow.Unsure) > 0:
		r.needsRepair = true
		for _, key := range follow.Unsure {
			r.unsure = append(r.unsure, slices.Clone(key))
		}
	}
}

func (r *Replica) receiveAck(from Link, ack *peer.Ack) {
	f := r.findFollower(from, ack.Term)
	if f == nil {
		return
	}
	f.purging = ack.Purging
	if r.trimLog(f, ack.Applied) {
		f.heard = r.now
	}
	for _, key := range ack.Refused {
		r.retry(f, string(key), true)
	}
}

// streamEffect is rule 1.
func (r *Replica) streamEffect(done *op, answer *Answer) {
	entry := r.itemEntry(peer.Effect, done, answer)
	if reply, kept := r.replies.byWrite[done.request.writeID]; kept || done.isTakenBack {
		entry.Replies, entry.Floor = append(entry.Replies, reply.message(done.request.writeID)), done.request.floor
	}
	homes := r.table.Homes(done.hash)
	for _, f := range r.followers {
		switch {
		case f.released || !f.carries(done.hash, homes):
		case f.stage < joining && r.isLogFull(f):
			r.noteChanged(f, done.key, false)
		default:
			if r.append(f, entry); answer.NoMemory {
				r.retry(f, done.key, false)
			}
		}
	}
	if !done.isImported {
		r.finish(waitingResult{request: done.request, hash: done.hash, entry: entry.Number, reply: r.lastReply, tokens: r.lastTokens})
	} else if done.streamed != nil {
		done.streamed(entry.Number)
	}
}

// itemEntry has no item for a key that could not be read, which is always safe.
func (r *Replica) itemEntry(kind peer.EntryKind, done *op, answer *Answer) *peer.Entry {
	r.lastEntry++
	r.entry = peer.Entry{
		Kind: kind, Number: r.lastEntry, Epoch: r.table.Epoch, Key: append(r.entry.Key[:0], done.key...), Item: answer.Item, Mark: done.mark,
		Replies: r.entry.Replies[:0],
	}
	if r.emptying > 0 {
		r.entry.Item = peer.Item{}
	}
	return &r.entry
}

func (r *Replica) streamCopy(done *op, answer *Answer) {
	why := done.copy
	if why.walk != nil {
		why.walk.ops, why.walk.bytes = why.walk.ops-1, why.walk.bytes-why.size
	} else if why.follower != nil {
		why.follower.copies--
	}
	entry := r.itemEntry(why.kind, done, answer)
	if entry.Cold = why.isCold; why.kind == peer.Repair {
		entry.Replies = r.replies.ofKeys(func(hash uint64) bool { return hash == done.hash })
	}
	homes := r.table.Homes(done.hash)
	for _, f := range r.followers {
		// A stream that has ended still gets the effects that are in the pipeline, and so the repairs that they build on.
		isWanted := why.kind == peer.Repair && f.stage >= joining || !f.ended && (why.follower == f || why.walk != nil && f.stage == filling)
		if f.released || !isWanted || !f.carries(done.hash, homes) {
			continue
		}
		if why.kind == peer.Fill {
			f.lastFill = entry.Number
		}
		if r.append(f, entry); answer.NoMemory {
			r.retry(f, done.key, why.kind == peer.Fill)
		}
	}
}

func (r *Replica) retry(f *follower, key string, isFill bool) {
	// A follower in sync is as good with no item, which is what it has been sent.
	if f.ended || f.stage >= joining {
		return
	}
	if f.retryAt = r.now + retryPause; f.stage == catchingUp {
		f.retries++
	}
	if f.retries > maxRetries {
		r.progress.NoRoom++
		return
	}
	r.noteChanged(f, key, isFill)
}

func (r *Replica) noteChanged(f *follower, key string, isFill bool) {
	if !f.ended && !f.changed.add(key, isFill, r.changedLimit()) {
		r.restart(f)
	}
}

func (r *Replica) advanceFollower(f *follower) {
	switch {
	case f.ended:
	case f.stage >= joining && !f.mustSync():
		f.stage = catchingUp
	case f.stage == joining && f.synced != 0 && f.applied >= f.synced:
		f.stage = inSync
	case f.stage >= joining:
	case f.changed.count() > 0:
		r.catchUp(f)
	// Rule 7: from here on, nothing that this run has granted outlasts the follower's lease.
	case f.isFilled() && f.mustSync() && f.held > max(r.now, r.grantedUntil):
		f.stage, f.synced = joining, 0
		r.after(func() {
			if f.stage == joining {
				f.synced = r.streamTo(f, peer.Entry{Kind: peer.Synced, Replies: r.replies.ofKeys(f.keys())})
			}
		})
	}
}

func (f *follower) isFilled() bool {
	return f.stage >= catchingUp && !f.awaitsUnsure && f.changed.count() == 0 && f.copies == 0 && !f.owes(f.lastFill)
}

// catchUp sends the changed keys, whose sizes are not known. So it sends few at a time, and after a failure one.
func (r *Replica) catchUp(f *follower) {
	count := 8
	if f.retryAt != 0 {
		count = 1
	}
	if f.copies > 0 || r.now < f.retryAt || f.unackedBytes() >= fillWindowBytes/len(r.followers) || f.stage == filling && f.retryAt != 0 {
		return
	}
	for ; count > 0 && f.changed.count() > 0; count-- {
		kind := peer.Effect
		key, isFill := f.changed.take()
		if isFill {
			kind = peer.Fill
		}
		f.copies++
		r.copyKey([]byte(key), copying{kind: kind, follower: f})
	}
	if f.retryAt != 0 && r.now > f.retryAt+20*retryPause {
		f.retryAt, f.retries = 0, 0
	}
}

// repair is rule 8. It waits for the last effect of the earlier primary, and for every follower to name its keys.
func (r *Replica) repair() {
	if !r.needsRepair || !r.isPrimary || slices.ContainsFunc(r.sources, func(s *source) bool { return s.draining }) {
		return
	}
	counted := slices.DeleteFunc(slices.Clone(r.followers), func(f *follower) bool { return !f.isCounted() })
	if slices.ContainsFunc(counted, func(f *follower) bool { return f.epoch < r.unsureEpoch }) {
		return
	}
	slices.SortFunc(r.unsure, bytes.Compare)
	for _, key := range slices.CompactFunc(r.unsure, bytes.Equal) {
		if !r.owns(table.Hash(key)) {
			continue
		}
		if len(counted) > 0 {
			r.copyKey(key, copying{kind: peer.Repair})
		}
		r.noteMissed(key)
		for _, f := range r.followers {
			if f.stage == catchingUp && f.Follower.Returns != 0 && f.From == f.To {
				r.noteChanged(f, string(key), false)
			}
		}
	}
	r.unsure, r.needsRepair = nil, false
	epoch := r.table.Epoch
	r.after(func() {
		for _, f := range counted {
			r.streamTo(f, peer.Entry{Kind: peer.Synced, Epoch: min(epoch, f.epoch)})
			r.streamTo(f, r.flushDueEntry(r.flushAt))
		}
	})
}
