package replica

import (
	"math"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// permitLength is shorter than a router's wait for a stalled member. So no permit from before a stall
	// holds once a write has failed in it.
	permitLength = 600 * time.Millisecond
	// recoveryWait is how long, after a stall, a router has to send its next pending delete.
	recoveryWait = time.Second
	// readerLifetime is how long a router that is not heard from is still expected back.
	readerLifetime = 10 * time.Second
)

// permits is what routers have been allowed. Each recall begins a round.
type permits struct {
	readers []*reader
	round   uint64
	// recoverBy is set after a stall, until every router has answered the recall of recoveryRound.
	recoverBy     time.Duration
	recoveryRound uint64
}

// reader is a router, which outlasts its links.
type reader struct {
	run   table.Run
	heard time.Duration
	// round is the last whose recall it has answered.
	round uint64
	// floor is the lowest number that it may still send.
	floor uint64
	// until is the end of its permit, and recalledUntil that of one which it has yet to give back.
	until, recalledUntil time.Duration
}

func (r *Replica) findReader(run table.Run) *reader {
	for _, known := range r.readers {
		if known.run == run {
			return known
		}
	}
	return nil
}

func (r *Replica) welcomeReader(run table.Run) {
	if r.findReader(run) == nil {
		r.readers = append(r.readers, &reader{run: run})
	}
	known := r.findReader(run)
	known.heard, known.round = r.now, 0
	r.sendRecall(run)
}

func (r *Replica) dismissReader(from Link) {
	leaving := r.findReader(from.Run)
	leaving.until, leaving.recalledUntil, leaving.round = 0, 0, math.MaxUint64
	r.hangUp(from)
}

// noteFloor takes isCurrent, which says that the router had this run's table.
func (r *Replica) noteFloor(of *reader, floor uint64, isCurrent bool) {
	// A floor passes the writes that the router sends to another primary. That may have yet to get their replies,
	// or fail and have them come back here.
	if of.floor = floor; isCurrent && r.isPrimary && r.undrained == 0 {
		r.replies.trim(of.run, r.Run, floor, r.now)
	}
}

func (r *Replica) sendRecall(to table.Run) {
	r.send(Link{to, Router}, &peer.Recall{Round: r.round, Clock: r.now, Stalled: r.silence() > stallAfter})
}

func (r *Replica) forgetReaders() {
	if r.isRecovering() || len(r.held) > 0 {
		return
	}
	r.readers = slices.DeleteFunc(r.readers, func(known *reader) bool {
		return r.now-known.heard > readerLifetime && r.findLink(Link{known.run, Router}) == nil
	})
}

// recall calls every permit back.
func (r *Replica) recall() {
	r.round++
	for _, known := range r.readers {
		known.until, known.recalledUntil = 0, max(known.recalledUntil, known.until)
		r.sendRecall(known.run)
	}
}

// permitsAreBack is true once each recalled permit has been given back or has run out.
func (r *Replica) permitsAreBack() bool {
	return !slices.ContainsFunc(r.readers, func(known *reader) bool { return known.recalledUntil > r.now })
}

func (r *Replica) receivePing(from table.Run, ping *peer.Ping) {
	sender := r.findReader(from)
	if sender.heard, sender.round = r.now, ping.Round; ping.Round == r.round {
		sender.recalledUntil = 0
	}
	r.noteFloor(sender, ping.Floor, ping.Round == r.round)
	sent, over := ping.Sent, r.findLink(Link{from, Router})
	r.after(func() {
		if r.findLink(over.Link) == over {
			r.host.Send(over.Link, &peer.Pong{Sent: sent, Permit: r.grantPermit(sender), Epoch: r.table.Epoch, Clock: r.now})
		}
	})
}

func (r *Replica) grantPermit(to *reader) time.Duration {
	// In each of these cases memcached has items that must not be read, and only this agent knows which.
	if r.purge != nil || r.isRecovering() || r.isTakingOver() || r.hidesItems() {
		return 0
	}
	permit := min(permitLength, peer.Trimmed(r.readableUntil()-r.now))
	if permit <= 0 {
		return 0
	}
	to.until = max(to.until, r.now+peer.Padded(permit))
	r.grantedUntil = max(r.grantedUntil, to.until)
	return permit
}

// isRecovering is true from a stall until the routers have deleted the keys of the writes that failed in it.
func (r *Replica) isRecovering() bool {
	return r.stalled || r.recoverBy != 0
}

func (r *Replica) recoverFromStall() {
	if r.stalled && r.silence() <= stallAfter {
		r.recall()
		r.stalled, r.recoverBy, r.recoveryRound = false, r.now+recoveryWait, r.round
	}
	if r.recoverBy != 0 && (r.now >= r.recoverBy || !slices.ContainsFunc(r.readers, func(known *reader) bool { return known.round < r.recoveryRound })) {
		r.recoverBy = 0
	}
}
