package replica

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// tryFlush reports whether the request has been dealt with.
func (r *Replica) tryFlush(request *heldRequest) bool {
	if len(r.heldKeys) > 0 || r.heldFlushes > 0 || !r.mayWrite(0, true) {
		return false
	}
	// An overflow is on no client's behalf.
	if r.table.Import != nil && !request.Overflow {
		return r.forwardFlush(*request)
	}
	id := request.id()
	if _, applied := r.replies.byWrite[id.writeID]; !applied || !request.Repeat {
		r.replies.add(id.writeID, remembered{primary: r.Run}, r.now)
		r.applyFlush(request)
	}
	r.answerFlush(id, nil)
	return true
}

func (r *Replica) applyFlush(request *heldRequest) {
	switch {
	case request.Overflow:
		r.overflowedAt = r.now
		r.flush(request.Share)
	case request.Delay > 0:
		r.setFlushAt(r.now + request.Delay)
		r.recall()
	default:
		// As in memcached, a flush takes the place of a delayed one.
		r.setFlushAt(0)
		r.flush(request.Share)
	}
}

func (r *Replica) answerFlush(to requestID, reply []byte) {
	r.after(func() { r.finish(waitingResult{request: to, isFlush: true, entry: r.lastEntry, reply: reply}) })
}

// nextFlush is when a delayed flush is due, or 0. It may be that of a primary which is handing over.
func (r *Replica) nextFlush() time.Duration {
	due := r.flushAt
	for _, s := range r.sources {
		if s.draining && s.flushAt != 0 {
			due = earlier(s.flushAt, due)
		}
	}
	return due
}

func (r *Replica) isFlushDue() bool {
	due := r.nextFlush()
	return due != 0 && r.now >= due
}

func (r *Replica) flushIfDue() {
	if !r.isPrimary || !r.isFlushDue() {
		return
	}
	r.flush(table.Share{Placement: r.table.Placement, Member: r.member})
	r.setFlushAt(0)
	for _, s := range r.sources {
		if s.draining {
			s.flushAt = 0
		}
	}
}

// flush voids the keys that this run has in a share, here and at its followers.
func (r *Replica) flush(share table.Share) {
	own := table.Share{Placement: r.table.Placement, Member: r.member}
	holdsNoOthers := !slices.ContainsFunc(r.sources, func(s *source) bool { return !s.ended })
	isOwn := share.Member == own.Member && share.Equal(own.Placement)
	r.void(func(hash uint64) bool { return own.Contains(hash) && (isOwn || share.Contains(hash)) }, isOwn && holdsNoOthers)
	r.after(func() {
		r.streamToAll(peer.Entry{Kind: peer.Flushed, Share: share})
		for _, away := range r.absentees {
			away.giveUp()
		}
	})
}

func (r *Replica) setFlushAt(due time.Duration) {
	if due != r.flushAt {
		r.flushAt = due
		r.after(func() { r.streamToAll(r.flushDueEntry(due)) })
	}
}

func (r *Replica) flushDueEntry(due time.Duration) peer.Entry {
	if due == 0 {
		return peer.Entry{Kind: peer.FlushDue}
	}
	return peer.Entry{Kind: peer.FlushDue, Delay: max(1, due-r.now)}
}
