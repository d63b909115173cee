package route

import (
	"time"

	"github.com/example/memcached-operator/internal/peer"
)

// Each copy evicts by its own record of what is used. So a router tells a key's other copies of its hits.

const (
	// memcached takes an item to be in use from its second hit, and moves it in its lists only now and then.
	// So hintsPerPeriod hits of one key in a hintPeriod tell all that the rest would.
	hintsPerPeriod = 2
	hintPeriod     = 2 * time.Second
	hintSlots      = 1 << 14
	// maxHintKeys is how many keys go in one message.
	maxHintKeys = 256
)

// hints counts the recent hits of keys, by their hashes. A key that takes another's slot costs only a hint more.
type hints []uint32

// isNews counts a hit. A slot has a mark of its key and its period, and in the lowest bits a count.
func (h *hints) isNews(hash uint64, now time.Duration) bool {
	const countMask = 3
	if *h == nil {
		*h = make(hints, hintSlots)
	}
	// Each key's periods begin at another time, so that hints do not come in waves.
	period := (uint64(now) + hash>>32) / uint64(hintPeriod)                    //nolint:gosec // Times are above 0.
	mark, slot := uint32(hash>>32+period<<2)&^countMask, &(*h)[hash%hintSlots] //nolint:gosec // Any bits will do.
	switch {
	case *slot&^countMask != mark:
		*slot = mark + 1
	case *slot&countMask < hintsPerPeriod:
		*slot++
	default:
		return false
	}
	return true
}

// usedKeys are those that a target is yet to be told of. The keys are parts of bytes.
type usedKeys struct {
	peer.Used
	bytes []byte
}

// shareHit is for a hit at one of several copies, or in an import, where the primary tells the old server.
func (r *Router) shareHit(at *Target, request *Request) {
	if request.atPrimary {
		// A follower has evicted the item.
		r.restream(request.Key)
	}
	if request.IsPeek || !r.hints.isNews(request.Hash, r.now) {
		return
	}
	for _, t := range r.members[at.share.Member].copies {
		if t == at && (r.table.Import == nil || t != r.Primary(at.share.Member)) {
			continue
		}
		used, start := &t.used, len(t.used.bytes)
		used.bytes = append(used.bytes, request.Key...)
		if used.Keys = append(used.Keys, used.bytes[start:]); len(used.Keys) == maxHintKeys {
			r.sendHints(t)
		}
	}
}

// sendHints drops them where the agent is not keeping up.
func (r *Router) sendHints(t *Target) {
	if len(t.used.Keys) > 0 && t.IsUp() && (!t.awaitsPong || r.now-t.pinged < pingPeriod) {
		t.link.Send(&t.used.Used)
	}
	t.used.Keys, t.used.bytes = t.used.Keys[:0], t.used.bytes[:0]
}
