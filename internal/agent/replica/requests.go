package replica

import (
	"bytes"
	"slices"

	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// requestBytes is about what a request that waits takes, beside its command and its reply.
	requestBytes = 256
	maxOpsForUse = 4096
)

// requests are those of routers that wait: held ones to start, and results to be sent.
type requests struct {
	held []heldRequest
	// heldKeys counts the held writes of each key, and heldFlushes the flushes. Nothing overtakes those.
	heldKeys    map[uint64]int
	heldFlushes int
	heldBytes   int

	waiting      fifo.Queue[waitingResult]
	waitingBytes int
	// lastReply is that of the write whose effect is being read back.
	lastReply  []byte
	lastTokens uint64
}

type requestID struct {
	writeID
	attempt, floor uint64
}

type heldRequest struct {
	peer.Request
	router table.Run
	hash   uint64
}

// waitingResult is that of a write which has been applied here.
type waitingResult struct {
	request requestID
	hash    uint64
	isFlush bool
	// entry is the one that followers in sync must have applied.
	entry  uint64
	reply  []byte
	tokens uint64
}

// Backlog is about the memory that routers' requests hold. The host bounds it, by not reading more of them.
func (r *Replica) Backlog() int {
	return r.heldBytes + r.waitingBytes + r.forwardingBytes + r.ops.Len()*requestBytes
}

func (r *Replica) receiveRequest(from Link, request *peer.Request) {
	// Its router may have told the client that it failed, and a later write may have been applied since. The
	// requests behind it must not overtake it, so the link ends, and the router sends again what it still wants.
	if request.Deadline < r.now {
		r.hangUp(from)
		return
	}
	r.noteFloor(r.findReader(from.Run), request.Floor, request.Epoch == r.table.Epoch)
	if request.Op == peer.Delete && r.recoverBy != 0 {
		r.recoverBy = r.now + recoveryWait
	}
	next := heldRequest{Request: *request, router: from.Run}
	if request.Op != peer.Flush {
		next.hash = table.Hash(request.Key)
	}
	if !r.tryStart(&next) {
		next.Key, next.Command, next.Data = bytes.Clone(next.Key), bytes.Clone(next.Command), bytes.Clone(next.Data)
		r.hold(next)
	}
}

func (r *Replica) hold(request heldRequest) {
	r.held = append(r.held, request)
	r.heldBytes += len(request.Command) + len(request.Data) + requestBytes
	switch request.Op {
	case peer.Flush:
		r.heldFlushes++
	case peer.Write, peer.Delete:
		r.heldKeys[request.hash]++
	case peer.Read:
	}
}

// startHeld takes writes before reads, so that no read gets ahead of a pending delete. A router sends no
// write while the same client's read of that key is in flight.
func (r *Replica) startHeld() {
	if len(r.held) == 0 {
		return
	}
	held := r.held
	r.held, r.heldFlushes, r.heldBytes = nil, 0, 0
	clear(r.heldKeys)
	for _, reads := range []bool{false, true} {
		for i := range held {
			if request := &held[i]; (request.Op == peer.Read) == reads && !r.tryStart(request) {
				r.hold(*request)
			}
		}
	}
}

// tryStart reports whether the request has been dealt with.
func (r *Replica) tryStart(request *heldRequest) bool {
	// The router has been sent the table, and will ask again.
	if request.Epoch < r.table.Epoch || !r.isPrimary {
		return true
	}
	// The router has given it up, so the reply to an earlier attempt may be forgotten.
	if request.Repeat && request.Number < r.findReader(request.router).floor {
		return true
	}
	if request.Op == peer.Flush {
		return r.tryFlush(request)
	}
	homes := r.table.Homes(request.hash)
	switch {
	case homes.Now != r.member:
	case r.isBehindHeld(request) || r.isFlushDue() || r.awaitsOldServer(request) || !r.mayStart(request, homes):
		return false
	case r.isForOldServer(request):
		return r.tryForward(request)
	case request.Op == peer.Read:
		r.dropIfVoid(request.Key, request.hash)
		r.host.Execute(request.Command, request.Data)
		r.push(op{kind: opRead, request: request.id(), hash: request.hash})
	default:
		r.startWrite(request, homes)
	}
	return true
}

func (r *Replica) mayStart(request *heldRequest, homes table.Homes) bool {
	if request.Op == peer.Read {
		return !r.isRecovering() && !r.isTakingOver() && r.mayRead(request.hash, homes)
	}
	return (request.Op == peer.Delete || !r.isRecovering()) && r.mayWrite(request.hash, false)
}

func (h *heldRequest) id() requestID {
	return requestID{writeID{h.router, h.Number}, h.Attempt, h.Floor}
}

func (r *Replica) isBehindHeld(request *heldRequest) bool {
	if r.heldFlushes > 0 {
		return true
	}
	if len(r.held) == 0 || r.heldKeys[request.hash] == 0 {
		return false
	}
	if request.Op == peer.Read {
		// A write that is held is not acknowledged yet, and its own client's read would have come as a write.
		return slices.ContainsFunc(r.held, func(other heldRequest) bool { return other.Op == peer.Delete && other.hash == request.hash })
	}
	// A pending delete is older than what other routers have sent since the stall, but not than what they have given up.
	return request.Op != peer.Delete || slices.ContainsFunc(r.held, func(other heldRequest) bool {
		return other.Op != peer.Read && other.hash == request.hash && (other.router == request.router || other.Deadline < r.now)
	})
}

func (r *Replica) mayWrite(hash uint64, everyKey bool) bool {
	return r.witnessedUntil() > r.now && !r.needsRepair && !r.isFenced(hash, everyKey) && !r.purge.isFull() &&
		!slices.ContainsFunc(r.followers, func(f *follower) bool { return f.isCounted() && r.isLogFull(f) })
}

func (r *Replica) startWrite(request *heldRequest, homes table.Homes) {
	next := op{kind: opWrite, request: request.id(), hash: request.hash}
	next.hasEffect = slices.ContainsFunc(r.followers, func(f *follower) bool { return !f.ended && f.Carries(homes) })
	reply := remembered{hash: request.hash, tokens: r.Tokens}
	if request.Repeat {
		if earlier, applied := r.replies.byWrite[next.request.writeID]; applied {
			next.kind, reply = opRepeat, earlier
		}
	}
	reply.primary = r.Run
	r.replies.add(next.request.writeID, reply, r.now)

	r.dropIfVoid(request.Key, request.hash)
	r.noteWritten(request.hash)
	r.noteMissed(request.Key)
	switch {
	case next.kind == opRepeat:
		r.host.Noop()
	case request.Op == peer.Delete:
		r.host.Delete(request.Key)
	case len(request.Command) == 0:
		r.host.Noop()
	default:
		r.host.Execute(request.Command, request.Data)
	}
	r.push(next)
	// The effect is read back, and not worked out, so that it is right for every command of every release.
	if next.hasEffect {
		next.kind, next.key = opEffect, string(request.Key)
		r.host.Fetch(request.Key)
		r.push(next)
	}
}

// useKeys does nothing while memcached is behind, since clients come first.
func (r *Replica) useKeys(keys [][]byte) {
	if r.ops.Len() > maxOpsForUse || r.member < 0 {
		return
	}
	for _, key := range keys {
		r.host.Use(key)
		r.push(op{})
		if r.table.IsCopying() && r.isPrimary {
			r.useAtOld(key)
		}
	}
}

func (r *Replica) finishRead(done *op, reply []byte) {
	r.sendResult(done.request, reply, r.Tokens)
}

func (r *Replica) finishWrite(done *op, reply []byte) {
	tokens := r.Tokens
	if done.kind == opRepeat {
		earlier := r.replies.byWrite[done.request.writeID]
		reply, tokens = []byte(earlier.text), earlier.tokens
	} else {
		r.replies.answer(done.request.writeID, reply)
	}
	if done.hasEffect {
		r.lastReply, r.lastTokens = append(r.lastReply[:0], reply...), tokens
		return
	}
	r.finish(waitingResult{request: done.request, hash: done.hash, reply: reply, tokens: tokens})
}

// finish sends a result at once if it may, and otherwise keeps it.
func (r *Replica) finish(result waitingResult) {
	if !r.tryAnswer(&result) {
		result.reply = bytes.Clone(result.reply)
		r.waiting.Push(result)
		r.waitingBytes += len(result.reply) + requestBytes
	}
}

func (r *Replica) answerWaiting() {
	for r.waiting.Len() > 0 && r.tryAnswer(r.waiting.At(0)) {
		r.waitingBytes -= len(r.waiting.Pop().reply) + requestBytes
	}
}

// tryAnswer reports whether the result has been dealt with.
func (r *Replica) tryAnswer(result *waitingResult) bool {
	homes := r.table.Homes(result.hash)
	if !r.isPrimary || !result.isFlush && homes.Now != r.member {
		// The router will send it again, to a primary that knows whether it was applied.
		return true
	}
	// Rule 1.
	if r.isOwed(result.entry, homes, result.isFlush) {
		return false
	}
	if r.witnessedUntil() <= r.now || r.isFenced(result.hash, result.isFlush) || result.isFlush && !r.permitsAreBack() {
		return false
	}
	r.sendResult(result.request, result.reply, result.tokens)
	return true
}

// isOwed reports whether a follower in sync that has a key, or any key, has yet to apply an entry.
func (r *Replica) isOwed(entry uint64, homes table.Homes, everyKey bool) bool {
	return slices.ContainsFunc(r.followers, func(f *follower) bool { return f.isCounted() && f.owes(entry) && (everyKey || f.Carries(homes)) })
}

func (r *Replica) sendResult(to requestID, reply []byte, tokens uint64) {
	r.result = peer.Result{Number: to.number, Attempt: to.attempt, Reply: reply, Tokens: tokens}
	r.send(Link{to.router, Router}, &r.result)
}
