package replica

import (
	"bytes"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/peer"
)

// An old server can neither refuse a deposed primary, nor tell whether it has had a write before. So a write first
// removes its item from every copy, with a mark and the reply that it has failed. Only then is it sent. Whoever
// becomes the primary after that knows not to send it again, and that it may still be on its way.

// forwardedWrite is one for an old server.
type forwardedWrite struct {
	// request has no router where the write only settles its key.
	request       requestID
	key           *unsettledKey
	command, data []byte
	isDelete      bool
	replaces      bool
	number        uint64

	// entry is the one that followers must have applied first, once isStreamed.
	entry      uint64
	isStreamed bool
	// generation is the replica's when the write began. isRead is set once its item has been read back.
	generation uint64
	isRead     bool
	item       peer.Item
}

func (w *forwardedWrite) settles() bool { return w.request.router == 0 }
func (w *forwardedWrite) size() int     { return len(w.command) + len(w.data) + requestBytes }

// barrier waits for the writes up to a number.
type barrier struct {
	last uint64
	left int
	then func()
}

// afterForwarded is after, once the writes that are on their way to old servers have ended too.
func (r *Replica) afterForwarded(then func()) {
	if r.forwarding == 0 {
		r.after(then)
		return
	}
	r.barriers = append(r.barriers, &barrier{r.lastForwarded, r.forwarding, then})
}

// isForOldServer is false of a request that has its reply already, and of one that only wants a key's state streamed.
func (r *Replica) isForOldServer(request *heldRequest) bool {
	if r.table.Import == nil || request.Op == peer.Write && len(request.Command) == 0 {
		return false
	}
	_, isApplied := r.replies.byWrite[request.id().writeID]
	return !request.Repeat || !isApplied
}

// awaitsOldServer is true of a request that must see the end of its key's forwarded writes: it may be one of them,
// it would overtake a pending delete, or the import has ended.
func (r *Replica) awaitsOldServer(request *heldRequest) bool {
	if r.forwarding == 0 {
		return false
	}
	u := r.unsettled[string(request.Key)]
	return u != nil && u.writes > 0 && (!r.isForOldServer(request) || request.Op == peer.Read && u.deletes > 0 || u.server != r.oldServerOf(request.Key))
}

// tryForward reports whether the request has been dealt with.
func (r *Replica) tryForward(request *heldRequest) bool {
	server, u := r.oldServerOf(request.Key), r.unsettled[string(request.Key)]
	isUnsure := u != nil && u.mark >= peer.Unsure
	if isUnsure {
		r.settle(u)
	}
	switch {
	case r.isAwaited(server) || isUnsure && (u.writes > 0 || !r.mayWrite(request.hash, false)):
		return false
	case request.Op == peer.Read && (isUnsure || !server.isUp()):
		r.sendResult(request.id(), []byte(peer.NoReply), 0)
	case request.Op == peer.Read:
		r.forwardRead(server, request)
	case isUnsure || !server.isUp():
		r.refuse(server, request)
	default:
		r.remember(request)
		r.forward(&forwardedWrite{
			request: request.id(), key: r.unsettle(server, string(request.Key), request.hash), command: bytes.Clone(request.Command),
			data: bytes.Clone(request.Data), isDelete: request.Op == peer.Delete, replaces: request.replaces(),
		})
	}
	return true
}

func (h *heldRequest) replaces() bool { return h.Replaces || h.Op == peer.Delete }

func (r *Replica) remember(request *heldRequest) {
	r.replies.add(request.id().writeID, remembered{primary: r.Run, hash: request.hash, text: peer.NoReply, awaitsMark: true}, r.now)
}

func (r *Replica) forwardRead(server *OldServer, request *heldRequest) {
	id, key, hash := request.id(), string(request.Key), request.hash
	r.forwardingBytes += requestBytes
	server.link.Execute(request.Command, request.Data)
	r.expect(server, func(answer *Answer) {
		r.forwardingBytes -= requestBytes
		if answer == nil {
			r.sendResult(id, []byte(peer.NoReply), 0)
			return
		}
		r.sendResult(id, answer.Reply, 0)
		if !answer.IsMiss && r.mayCopy(server, hash) {
			r.copyFromOld(server, key, hash, func() {})
		}
	})
}

// refuse fails a write that has not been sent. It is remembered, or a repeat of it could overtake a later one.
func (r *Replica) refuse(server *OldServer, request *heldRequest) {
	key := string(request.Key)
	if r.remember(request); request.replaces() {
		r.delete(request.Key)
		if r.unsettled[key] != nil || len(r.unsettled) < maxUnsettled {
			r.unsettle(server, key, request.hash).leave(peer.Replaced, r.now)
		} else {
			r.hasOverflowed = true
		}
	}
	r.answerForwarded(key, request.hash, request.id(), []byte(peer.NoReply))
}

func (r *Replica) answerForwarded(key string, hash uint64, to requestID, reply []byte) {
	r.publish(key, hash, to, func(entry uint64) { r.finish(waitingResult{request: to, hash: hash, entry: entry, reply: reply}) })
}

func (r *Replica) forward(w *forwardedWrite) {
	u := w.key
	if u.server.lacksTTL && u.writes == 0 {
		r.readTTL(u)
	}
	r.lastForwarded++
	w.number, w.generation = r.lastForwarded, r.generation
	r.countForwarded(w, 1)
	r.unsent.Push(w)
	if r.table.IsCopying() {
		r.delete([]byte(u.key))
	}
	r.publish(u.key, u.hash, w.request, func(entry uint64) { w.entry, w.isStreamed = entry, true })
}

func (r *Replica) countForwarded(w *forwardedWrite, change int) {
	r.forwarding, r.forwardingBytes = r.forwarding+change, r.forwardingBytes+change*w.size()
	w.key.writes, w.key.server.writes = w.key.writes+change, w.key.server.writes+change
	if w.replaces {
		w.key.replacements += change
	}
	if w.isDelete {
		w.key.deletes += change
	}
}

// sendForwarded sends the writes that every follower in sync knows of, while none of those can have taken over.
func (r *Replica) sendForwarded() {
	for r.unsent.Len() > 0 {
		w := *r.unsent.At(0)
		u, homes := w.key, r.table.Homes(w.key.hash)
		switch {
		case !w.isStreamed:
			return
		case !r.owns(u.hash) || r.unsettled[u.key] != u:
			// The router will send it again, as one that nobody has had.
			delete(r.replies.byWrite, w.request.writeID)
			r.endForwarded(w, nil)
		case !u.server.isUp() || u.mark >= peer.Unsure && !w.settles():
			r.failForwarded(w, peer.Uncopied, r.now)
		case r.isOwed(w.entry, homes, false) || !r.mayRead(u.hash, homes) || r.isFenced(u.hash, false):
			return
		default:
			r.sendToOld(w)
		}
		r.unsent.Pop()
	}
}

func (r *Replica) sendToOld(w *forwardedWrite) {
	u, key := w.key, []byte(w.key.key)
	switch {
	case w.isDelete:
		u.server.link.Delete(key)
	case w.settles():
		u.server.link.Ping()
	default:
		u.server.link.Execute(w.command, w.data)
	}
	var reply []byte
	end := func() {
		if reply == nil {
			r.failForwarded(w, peer.Unsure, r.now+lateWindow)
			return
		}
		if r.replies.answer(w.request.writeID, reply); w.settles() || u.mark == peer.Uncopied {
			u.mark = peer.Settled
		}
		r.endForwarded(w, reply)
	}
	// After the end of an import there is no later chance to read the item.
	readsBack := r.table.IsCopying() || r.table.Import == nil
	r.expect(u.server, func(answer *Answer) {
		if answer != nil {
			reply = bytes.Clone(answer.Reply)
			u.noteTTL(answer, r.now)
		}
		if !readsBack {
			end()
		}
	})
	if readsBack {
		u.server.link.Fetch(key)
		r.expect(u.server, func(answer *Answer) {
			if w.isRead = answer != nil; w.isRead {
				w.item = u.withTTL(answer.Item, r.now)
			}
			end()
		})
	}
}

// failForwarded leaves a mark, which may be acted on from a time.
func (r *Replica) failForwarded(w *forwardedWrite, mark peer.Mark, due time.Duration) {
	if w.replaces {
		mark = peer.Replaced
	}
	w.key.leave(mark, due)
	r.endForwarded(w, []byte(peer.NoReply))
}

// endForwarded takes no reply for a write that was taken back.
func (r *Replica) endForwarded(w *forwardedWrite, reply []byte) {
	u := w.key
	r.countForwarded(w, -1)
	// A later write has removed the item again, and will bring it itself.
	if u.writes == 0 && u.mark == peer.Settled {
		isKept := w.isRead && w.generation == r.generation && r.owns(u.hash) && r.keep(u.key, u.hash, &w.item)
		if !isKept && r.table.IsCopying() {
			u.leave(peer.Uncopied, r.now)
		}
	}
	if reply == nil || w.settles() {
		r.publishEffect(op{key: u.key, hash: u.hash, request: w.request, isTakenBack: !w.settles()})
	} else {
		r.answerForwarded(u.key, u.hash, w.request, reply)
	}
	r.dropIfSettled(u)
	r.barriers = slices.DeleteFunc(r.barriers, func(b *barrier) (isOver bool) {
		if w.number <= b.last {
			b.left--
		}
		if isOver = b.left == 0; isOver {
			r.after(b.then)
		}
		return isOver
	})
}

// forwardFlush reports whether the request has been dealt with. The members are flushed after the old servers, or
// they could read an item back.
func (r *Replica) forwardFlush(request heldRequest) bool {
	if slices.ContainsFunc(r.oldServers, r.isAwaited) {
		return false
	}
	var reply []byte
	left := len(r.oldServers)
	take := func(answer *Answer) {
		if answer == nil || answer.IsRefusal {
			reply = []byte(peer.NoReply)
		}
		if left--; left == 0 && r.isPrimary {
			r.applyFlush(&request)
			r.answerFlush(request.id(), reply)
		}
	}
	for _, server := range r.oldServers {
		if server.isUp() {
			server.link.Flush(request.Delay)
			r.expect(server, take)
		} else {
			take(nil)
		}
	}
	return true
}

// useAtOld keeps an old server from evicting what clients read here, which the way back would lose.
func (r *Replica) useAtOld(key []byte) {
	if server := r.oldServerOf(key); server.isUp() && server.answers.Len() < maxOpsForUse {
		server.link.Use(key)
		r.expect(server, nil)
	}
}
