package route

import (
	"bytes"
	"maps"
	"slices"

	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// Applications ignore a cache's errors, so a set or a delete that failed must leave no old value in service.
// The router deletes its key as soon as the primary is back.

// pendingKeyBytes is what a pending delete takes, beside its key.
const pendingKeyBytes = 256

// pending is what a primary is owed.
type pending struct {
	// queued counts the pending requests in its queue.
	queued int
	// unqueued are the keys of writes that failed at once, while it was down.
	unqueued map[string]struct{}
	// overflow is set in their place where they were too many.
	overflow *table.Share
}

func (p *pending) hasUnqueued() bool { return len(p.unqueued) > 0 || p.overflow != nil }
func (p *pending) hasPending() bool  { return p.queued > 0 || p.hasUnqueued() }

// PendingDeletes counts the keys that are still to be deleted.
func (r *Router) PendingDeletes() (count int) {
	for _, t := range append([]*Target{r.nowhere}, r.targets...) {
		count += t.queued + len(t.unqueued)
	}
	return count
}

// IsIdle reports whether no agent is owed a request, or owes an answer to one.
func (r *Router) IsIdle() bool {
	return !slices.ContainsFunc(r.targets, func(t *Target) bool { return t.hasPending() || t.awaited > 0 })
}

func (r *Router) countPending(t *Target, request *Request, change int) {
	t.queued += change
	r.pendingBytes += change * (len(request.Key) + pendingKeyBytes)
}

// leaveBehind returns what takes the place of a request that is given up, or nil. A delete keeps its write's
// number, by which the primary skips it if that write was applied after all.
func (r *Router) leaveBehind(t *Target, failed *Request) *Request {
	left := &Request{Call: nobody{}, Op: failed.Op, Hash: failed.Hash, number: failed.number, attempts: failed.attempts, isPending: true, flush: failed.flush}
	switch {
	case failed.Replaces && r.pendingBytes > r.MaxPendingBytes:
		r.deleteLater(t, failed.Key)
		return nil
	case failed.Replaces:
		left.Op, left.Key = peer.Delete, bytes.Clone(failed.Key)
	case failed.flush == nil:
		return nil
	}
	return left
}

func (r *Router) deleteLater(t *Target, key []byte) {
	if _, known := t.unqueued[string(key)]; known || t.overflow != nil {
		return
	}
	if r.pendingBytes+len(key)+pendingKeyBytes > r.MaxPendingBytes {
		r.forgetUnqueued(t)
		t.overflow = new(t.share)
		return
	}
	if t.unqueued == nil {
		t.unqueued = map[string]struct{}{}
	}
	t.unqueued[string(key)] = struct{}{}
	r.pendingBytes += len(key) + pendingKeyBytes
}

func (r *Router) forgetUnqueued(t *Target) {
	for key := range t.unqueued {
		r.pendingBytes -= len(key) + pendingKeyBytes
	}
	t.unqueued, t.overflow = nil, nil
}

// queuePending must come before any new request for the target.
func (r *Router) queuePending(t *Target) {
	keys, overflow := slices.Sorted(maps.Keys(t.unqueued)), t.overflow
	r.forgetUnqueued(t)
	if overflow != nil {
		r.enqueue(t, &Request{Call: nobody{}, Op: peer.Flush, isPending: true, flush: &flushPart{share: *overflow, overflow: true}})
	}
	for _, key := range keys {
		deletion := &Request{Call: nobody{}, Op: peer.Delete, Key: []byte(key), isPending: true}
		deletion.Hash = table.Hash(deletion.Key)
		r.enqueue(t, deletion)
	}
}
