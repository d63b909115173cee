package route

import (
	"math"
	"sort"
	"time"

	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/peer"
)

const (
	// maxWait is how long a primary that answers pings may hold a request.
	maxWait = 3 * time.Second
	// timePerByte is what a request is allowed for each byte ahead of it, which is 50 MB/s.
	timePerByte = 20 * time.Nanosecond
)

// queue is the requests for a primary's agent, in the order of their numbers.
type queue struct {
	slots fifo.Queue[slot]
	// awaited counts those that are not pending, and bytes is their size.
	awaited, bytes int
	// sending is set while every one of them has been sent, on the present link and by the present table.
	sending bool
	// progressed is when the oldest last ended.
	progressed time.Duration
}

// slot has no request once that has ended.
type slot struct {
	number  uint64
	request *Request
}

func (r *Router) enqueue(t *Target, request *Request) {
	r.lastNumber++
	request.number = r.lastNumber
	r.push(t, request)
}

func (r *Router) push(t *Target, request *Request) {
	if t.slots.Len() == 0 {
		t.progressed = r.now
	}
	t.slots.Push(slot{request.number, request})
	if request.isPending {
		r.countPending(t, request, 1)
	} else {
		r.expectAnswer(t)
		t.awaited, t.bytes = t.awaited+1, t.bytes+request.Size
	}
	if t.sending {
		r.send(t, request, t.bytes)
	}
}

// remove empties a slot.
func (r *Router) remove(t *Target, from *slot) {
	if from.request.isPending {
		r.countPending(t, from.request, -1)
	} else {
		t.awaited, t.bytes = t.awaited-1, t.bytes-from.request.Size
	}
	from.request = nil
}

func (r *Router) trim(t *Target) {
	for t.slots.Len() > 0 && t.slots.At(0).request == nil {
		t.slots.Pop()
	}
}

// floor is the lowest number that may still be sent to a target.
func (r *Router) floor(t *Target) uint64 {
	if t.slots.Len() == 0 {
		return r.lastNumber + 1
	}
	return t.slots.At(0).number
}

func (r *Router) send(t *Target, request *Request, bytesAhead int) {
	r.message = peer.Request{
		Op: request.Op, Epoch: r.table.Epoch, Number: request.number, Attempt: request.attempts, Floor: r.floor(t), Repeat: request.attempts > 0,
		Replaces: request.Replaces, Key: request.Key, Deadline: math.MaxInt64,
	}
	request.attempts++
	if !request.isPending {
		// An agent refuses a request that comes after its deadline, so one that was given up cannot land late.
		if request.deadline == 0 || r.now-request.began < max(maxWait, r.timeout()) {
			request.deadline = max(request.deadline, r.now+min(r.timeout(), DefaultTimeout)+time.Duration(bytesAhead)*timePerByte)
		}
		r.message.Deadline = t.clock.atLeast(request.deadline)
	}
	switch {
	case request.flush != nil:
		part := request.flush
		r.message.Share, r.message.Overflow, r.message.Delay = part.share, part.overflow, max(0, part.due-r.now)
		// A primary that has run it may since have been given more of the share.
		r.message.Repeat = r.message.Repeat && part.share.Equal(r.table.Placement)
		t.link.Send(&r.message)
	case request.Call == nobody{}:
		t.link.Send(&r.message)
	default:
		t.link.Forward(request.Call, &r.message)
	}
}

// resume sends all that a target has yet to be sent, if it is there to take it.
func (r *Router) resume(t *Target) {
	if t.IsDown() || t.sending && !t.hasUnqueued() {
		return
	}
	if t.greeted && !t.sending {
		r.giveUpOverdue(t)
		t.sending = true
		for i, bytes := 0, 0; i < t.slots.Len(); i++ {
			if request := t.slots.At(i).request; request != nil {
				bytes += request.Size
				r.send(t, request, bytes)
			}
		}
	}
	r.queuePending(t)
}

func (r *Router) receiveResult(t *Target, result *peer.Result) {
	index := 0
	if t.slots.Len() > 0 && t.slots.At(0).number != result.Number {
		index = sort.Search(t.slots.Len(), func(i int) bool { return t.slots.At(i).number >= result.Number })
	}
	if index == t.slots.Len() {
		return
	}
	// Only the last attempt ends a request: until that has run, the agent must remember the reply.
	found := t.slots.At(index)
	request := found.request
	if found.number != result.Number || request == nil || result.Attempt+1 != request.attempts {
		return
	}
	if r.remove(t, found); index == 0 {
		t.progressed = r.now
	}
	if r.trim(t); string(result.Reply) == peer.NoReply {
		request.Call.Fail()
	} else {
		request.Call.Finish(result)
	}
}

// giveUpOverdue goes in order, or a write could be sent again after a later one of its key had failed.
func (r *Router) giveUpOverdue(t *Target) {
	for i := 0; t.awaited > 0; i++ {
		oldest := t.slots.At(i)
		request := oldest.request
		if request == nil || request.isPending {
			continue
		}
		isHeld := r.now-request.began > max(maxWait, r.timeout()) && r.now-t.progressed > r.timeout()
		if r.now < request.deadline || !t.IsDown() && !isHeld {
			break
		}
		t.stuck = t.stuck || isHeld && t.sending
		r.giveUp(t, oldest)
	}
	r.trim(t)
}

// giveUpSentWrites is for a member that is lost. It may have applied one, and then a later one: sent again to
// an empty successor, it would bring a replaced value back.
func (r *Router) giveUpSentWrites(t *Target) {
	t.sending = false
	for i := range t.slots.Len() {
		if request := t.slots.At(i).request; request != nil && request.Op == peer.Write && request.attempts > 0 {
			r.giveUp(t, t.slots.At(i))
		}
	}
}

func (r *Router) giveUp(t *Target, in *slot) {
	request := in.request
	r.remove(t, in)
	if in.request = r.leaveBehind(t, request); in.request != nil {
		r.countPending(t, in.request, 1)
		if t.sending {
			r.send(t, in.request, 0)
		}
	}
	request.Call.Fail()
}

// takeUnanswered empties a target's queue for a new table. Pending deletes are kept even where their member has
// lost its items, since other routers may have stored its keys at their new home before the writes failed here.
func (r *Router) takeUnanswered(t *Target) (unanswered []*Request) {
	t.sending = false
	r.queuePending(t)
	for ; t.slots.Len() > 0; t.slots.Pop() {
		if request := t.slots.At(0).request; request != nil {
			r.remove(t, t.slots.At(0))
			unanswered = append(unanswered, request)
		}
	}
	return unanswered
}

// requeue gives a request to its primary by the new table, with the number that it has.
func (r *Router) requeue(request *Request) {
	switch primary := r.Primary(r.Home(request.Hash)); {
	case primary == nil:
		if r.push(r.nowhere, request); !request.isPending {
			r.giveUp(r.nowhere, r.nowhere.slots.At(r.nowhere.slots.Len()-1))
		}
	case request.flush != nil:
		r.requeueFlush(request)
	default:
		r.push(primary, request)
	}
}
