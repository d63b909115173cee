package simulation

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

func (w *world) check() error {
	for _, key := range keys {
		ops := w.history.byKey[key]
		slices.SortStableFunc(ops, func(a, b *operation) int { return cmp.Compare(a.called, b.called) })
		if err := cmp.Or(w.checkAnswered(ops), w.checkReads(ops), checkMisses(ops), checkOrder(ops)); err != nil {
			return err
		}
	}
	return nil
}

// checkAnswered is promises 2, 4 and 5.
func (w *world) checkAnswered(ops []*operation) error {
	for _, op := range ops {
		if op.verb == mayLose {
			continue
		}
		router := op.client.router
		if !op.failed() {
			if err := w.checkWait(op); err != nil {
				return err
			}
			continue
		}
		if op.isFinal || w.Promise == NothingFails && !router.wasHarmed || op.returned == never && !router.isDead() {
			return fmt.Errorf("a request failed: %v", op)
		}
	}
	return nil
}

// checkWait holds a failover to its time, on a network as fast as a cluster's. A read behind a write waits with it.
func (w *world) checkWait(op *operation) error {
	if w.Promise < NothingFails || w.Copies == 1 || w.MaxDelay > 5*time.Millisecond || op.client.router.wasHarmed || op.verb == flushAll {
		return nil
	}
	limit := 2 * time.Second
	if op.verb == get && !op.followsWrite {
		limit = 500 * time.Millisecond
	}
	if slices.ContainsFunc(w.heals, func(at time.Duration) bool { return op.called < at && at < op.returned }) {
		// A cut that ends before a failover leaves a miss, which only the primary can confirm, to TCP's retransmission.
		limit += retransmission
	}
	if op.returned-op.called > limit {
		return fmt.Errorf("a request waited too long: %v", op)
	}
	return nil
}

// checkReads is promise 1, with the exception in promise 3.
func (w *world) checkReads(ops []*operation) error {
	byValue := map[string]*operation{}
	for _, op := range ops {
		byValue[op.value] = op
	}
	for _, read := range ops {
		if read.verb != get || read.failed() || read.reply == absent {
			continue
		}
		writer := byValue[read.reply[strings.LastIndexByte(read.reply, '+')+1:]]
		if writer == nil || writer.called > read.returned {
			return fmt.Errorf("a read returned what nobody had stored under its key: %v", read)
		}
		for _, later := range ops {
			if later.called > read.called {
				break
			}
			if (later.changed() || w.isUndone(later, read)) && writer.precedes(later) && later.precedes(read) {
				return fmt.Errorf("a read was stale: %v\n  had the value of %v\n  after %v", read, writer, later)
			}
		}
	}
	return nil
}

// checkMisses is for the reads that checkOrder leaves out, up to the first loss that a promise allows.
func checkMisses(ops []*operation) error {
	for _, read := range ops {
		if read.verb != get || read.reply != absent {
			continue
		}
		var stored *operation
		var removedUntil time.Duration
		for _, op := range ops {
			switch {
			case op.called > read.returned:
			case op.verb == mayLose || op.isWrite() && op.failed():
				return nil
			case op.verb == deleteItem || op.verb == flushAll:
				removedUntil = max(removedUntil, op.returned)
			case op.isWrite() && op.reply != absent && op.returned < read.called:
				stored = op
			}
		}
		if stored != nil && removedUntil < stored.called {
			return fmt.Errorf("a read missed: %v\n  after %v", read, stored)
		}
	}
	return nil
}

// isUndone reports whether a write that failed must have left no old value by the time of a read.
func (w *world) isUndone(write, read *operation) bool {
	if !write.replaces() || !write.failed() || write.returned > read.called || w.old.hasForgotten(write, read) {
		return false
	}
	router := write.client.router
	return router == read.client.router || read.isFinal && !router.isDead() || w.Promise == NothingLost
}

// state is the model of one key. losses counts the times that its item may yet vanish.
type state struct {
	value  string
	losses int
}

// maxLosses stands for any number.
const maxLosses = 6

func (s state) allowLoss(count int) state {
	return state{s.value, min(maxLosses, s.losses+count)}
}

// outcomes are the states that an operation can leave, given its reply.
func (s state) outcomes(op *operation) (next []state) {
	switch {
	case op.verb == mayLose:
		return []state{s.allowLoss(1)}
	case op.verb == get && (op.reply == cmp.Or(s.value, absent) || op.reply == absent && s.losses > 0):
		// Another copy may still have the item.
		return []state{s}
	case op.verb == get:
		return nil
	case op.verb == flushAll && op.failed():
		return []state{s.allowLoss(maxLosses)}
	case op.failed():
		// It was applied before it failed, or never is. A pending delete may follow.
		next = append(next, s)
	}
	starts := []state{s}
	if s.value != "" && s.losses == maxLosses {
		starts = append(starts, state{losses: maxLosses})
	} else if s.value != "" && s.losses > 0 {
		starts = append(starts, state{losses: s.losses - 1})
	}
	for _, start := range starts {
		if value, reply := apply(op, start.value); op.failed() || reply == op.reply {
			next = append(next, state{value, start.losses})
		}
	}
	if op.failed() && op.replaces() {
		for i := range next {
			next[i] = next[i].allowLoss(1)
		}
	}
	return next
}

func apply(op *operation, before string) (value, reply string) {
	switch {
	case op.verb == add && before != "":
		return before, occupied
	case op.verb == set || op.verb == add:
		return op.value, done
	case op.verb == flushAll:
		return "", done
	case before == "":
		return "", absent
	case op.verb == deleteItem:
		return "", done
	}
	return before + "+" + op.value, before + "+" + op.value
}

var model = (&porcupine.NondeterministicModel{
	Init: func() []any { return []any{state{}} },
	Step: func(before, op, _ any) (after []any) {
		for _, next := range before.(state).outcomes(op.(*operation)) {
			after = append(after, next)
		}
		return after
	},
}).ToModel()

// checkOrder is that writes are linearizable, and that nothing is lost but what a promise allows. A read takes
// part where no write is under way, since only then must all copies agree.
func checkOrder(ops []*operation) error {
	var ordered []*operation
	// busyUntil is when the writes so far had all ended. One that failed has not, until a later one succeeds.
	var busyUntil, failedAt time.Duration
	for i, op := range ops {
		switch {
		case op.verb == get:
			isAlone := op.called > busyUntil && failedAt == 0 && !slices.ContainsFunc(ops[i+1:], func(later *operation) bool {
				return later.isWrite() && later.called < op.returned
			})
			if op.failed() || !isAlone && !op.isFinal {
				continue
			}
		case op.isWrite() && op.failed():
			failedAt = max(failedAt, op.returned)
		case op.isWrite():
			if busyUntil = max(busyUntil, op.returned); op.called > failedAt {
				failedAt = 0
			}
		}
		ordered = append(ordered, op)
	}
	if isLinearizable(ordered) {
		return nil
	}
	// The shortest start of the history that fails has the breach near its end.
	end, _ := slices.BinarySearchFunc(ordered, false, func(last *operation, _ bool) int {
		if isLinearizable(upTo(ordered, last.called)) {
			return -1
		}
		return 1
	})
	return fmt.Errorf("no order explains these, or an item was lost:%s", excerpt(ordered, ordered[min(end, len(ordered)-1)].called))
}

// upTo is the history as it stood at a time, when what was in flight had no reply.
func upTo(ops []*operation, at time.Duration) (past []*operation) {
	for _, op := range ops {
		switch {
		case op.returned <= at:
			past = append(past, op)
		case op.called <= at && op.verb != get:
			open := *op
			open.reply, open.returned = "", never
			past = append(past, &open)
		}
	}
	return past
}

func isLinearizable(ops []*operation) bool {
	seen := map[string]bool{}
	for _, op := range ops {
		for value := range strings.SplitSeq(op.reply, "+") {
			seen[value] = true
		}
	}
	var checked []porcupine.Operation
	losses := map[time.Duration]int{}
	for _, op := range ops {
		// More at one instant would allow nothing more, and the checker tries every subset of them.
		if op.verb == mayLose {
			if losses[op.called]++; losses[op.called] > maxLosses {
				continue
			}
		}
		// Failed writes whose values nobody saw need not be told apart, which spares the checker every subset of them.
		if op.isWrite() && op.failed() && !seen[op.value] {
			if op.verb == appendTo {
				continue
			}
			op = new(*op)
			op.value = "unseen"
		}
		checked = append(checked, porcupine.Operation{Input: op, Call: int64(op.called), Return: int64(op.returned)})
	}
	return porcupine.CheckOperations(model, checked)
}
