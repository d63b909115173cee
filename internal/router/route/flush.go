package route

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// flushPart is a flush of one member's keys, by the placement that it began under.
type flushPart struct {
	share table.Share
	// due is set where it is delayed.
	due      time.Duration
	overflow bool
}

// flushCall is the Call of each part, and ends the client's after the last.
type flushCall struct {
	client Call
	parts  int
	failed bool
}

func (f *flushCall) Fail() {
	f.failed = true
	f.Finish(nil)
}

func (f *flushCall) Finish(*peer.Result) {
	switch f.parts--; {
	case f.parts > 0:
	case f.failed:
		f.client.Fail()
	default:
		f.client.Finish(nil)
	}
}

// Flush empties the cache, now or after a delay. The call finishes with no result. A member that fails it
// is emptied when it is back.
func (r *Router) Flush(call Call, delay time.Duration) {
	r.lastFlush = lastFlush{due: r.now + delay, epoch: r.table.Epoch}
	whole := &flushCall{client: call, parts: 1}
	primaries := []*Target{r.nowhere}
	if r.table.Placement.Count() > 0 {
		primaries = slices.DeleteFunc(slices.Clone(r.targets), func(t *Target) bool { return t != r.Primary(t.share.Member) })
	}
	for _, primary := range primaries {
		part := &Request{Call: whole, Op: peer.Flush, began: r.now, flush: &flushPart{share: primary.share}}
		if delay > 0 {
			part.flush.due = r.now + delay
		}
		if primary.IsDown() {
			whole.failed, part = true, r.leaveBehind(primary, part)
			r.dropSupersededFlush(primary, part.flush)
		} else {
			whole.parts++
		}
		r.enqueue(primary, part)
	}
	whole.Finish(nil)
}

// lastFlush is when a router's latest flush is due, and the table that it was sent by.
type lastFlush struct {
	due   time.Duration
	epoch int64
}

// repeatDelayedFlush tells the primaries that have started empty since an epoch of a flush that is yet to come.
// The member that they replace is lost, and so could not pass it on.
func (r *Router) repeatDelayedFlush(since int64) {
	if r.lastFlush.due <= r.now || r.table.LastLoss <= r.lastFlush.epoch {
		return
	}
	for _, m := range r.members {
		if t := m.primary; t != nil && t.Since > since {
			r.enqueue(t, &Request{Call: nobody{}, Op: peer.Flush, isPending: true, flush: &flushPart{share: t.share, due: r.lastFlush.due}})
		}
	}
}

// dropSupersededFlush keeps a client that flushes again and again from filling the queue of a member that is down.
func (r *Router) dropSupersededFlush(t *Target, next *flushPart) {
	for i := t.slots.Len() - 1; i >= 0; i-- {
		last := t.slots.At(i)
		if last.request == nil {
			continue
		}
		earlier := last.request.flush
		if earlier == nil || !last.request.isPending || !earlier.share.Equal(next.share.Placement) || earlier.due <= r.now && next.due != 0 {
			break
		}
		r.remove(t, last)
	}
	r.trim(t)
}

// requeueFlush sends a part to each member that may now have keys of its share.
func (r *Router) requeueFlush(part *Request) {
	share, now := part.flush.share, r.table.Placement
	whole, isAwaited := part.Call.(*flushCall)
	for index, m := range r.members {
		if m.primary == nil || index != share.Member && !share.Feeds(now, share.Member, index) {
			continue
		}
		// A part that was split before can come to one primary twice.
		if last := m.primary.slots.Len() - 1; last >= 0 && m.primary.slots.At(last).number == part.number {
			continue
		}
		if isAwaited {
			whole.parts++
		}
		next := *part
		r.push(m.primary, &next)
	}
	part.Call.Finish(nil)
}
