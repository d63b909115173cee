package history

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/anishathalye/porcupine"
)

type request struct {
	command string
	key     int
	value   string
	token   uint64
	// read is the value that came with the token. With byValue it stands for the token, since no value is written twice.
	read    string
	byValue bool
	// mayFail is set on a write whose member may have been down.
	mayFail bool
	// hasCopies is the Workload's Copies.
	hasCopies bool
	// mayMiss is set on a flush_all that memcached itself need not apply to this key.
	mayMiss bool
	// mayFindNothing is set on an operation that overlaps a flush_all, which can remove a key several times, or
	// that soon follows a set or a delete that failed, whose key a router then deletes.
	mayFindNothing bool
}

// reply has no word where none came.
type reply struct {
	word, value string
	token       uint64
}

type operation struct {
	request
	reply            reply
	called, returned time.Duration
}

// History is what the clients asked, and were told.
type History []operation

// item is the model of one key. Its token is 0 until a client has seen it.
type item struct {
	present bool
	value   string
	token   uint64
}

// flushBlindSpot is how long after its last use an item may escape a flush_all. Since 1.6.25, memcached
// passes over an item of the same second that is locked or not at the head of its list, with or without a handover.
// A router's flush has no such spot.
const flushBlindSpot = 3 * time.Second

// Acknowledged is the number of operations that had a reply.
func (h History) Acknowledged() int {
	return len(slices.DeleteFunc(slices.Clone(h), func(op operation) bool { return op.reply.word == "" }))
}

// LongestWaits are those of the reads and the writes that had a reply.
func (h History) LongestWaits() (read, write time.Duration) {
	for _, op := range h {
		if op.reply.word != "" && op.command == "gets" {
			read = max(read, op.returned-op.called)
		} else if op.reply.word != "" {
			write = max(write, op.returned-op.called)
		}
	}
	return read, write
}

// CheckAllAnswered fails if a request of a Routed workload had no reply, or an error.
func (h History) CheckAllAnswered() error {
	for _, op := range h {
		if op.reply.word == "" || op.hasFailed(op.reply.word) {
			return fmt.Errorf("%+v at %v had the reply %q", op.request, op.called, op.reply.word)
		}
	}
	return nil
}

// CheckNothingLost fails unless the history is that of one memcached that never stopped.
func (h History) CheckNothingLost() error {
	return h.check(false)
}

// CheckNothingStale is the same, but lets any item vanish at any time.
func (h History) CheckNothingStale() error {
	return h.check(true)
}

func (h History) check(mayLose bool) error {
	model := porcupine.NondeterministicModel{
		Init: func() []any { return []any{item{}} },
		Step: func(state, input, output any) []any {
			starts := []item{state.(item)}
			if (mayLose || input.(request).mayFindNothing) && starts[0].present {
				starts = append(starts, item{})
			}
			asked := input.(request)
			asked.mayFail = asked.mayFail || mayLose && asked.byValue
			var ends []any
			for _, start := range starts {
				for _, end := range step(start, asked, output.(reply)) {
					ends = append(ends, end)
				}
			}
			return ends
		},
		Equal: func(a, b any) bool { return a == b },
	}
	for key := range groups * keysInGroup {
		operations := h.of(key)
		if result, info := porcupine.CheckOperationsVerbose(model.ToModel(), operations, time.Minute); result != porcupine.Ok {
			return fmt.Errorf("%sthe history of %s is not linearizable: %s", describeImpasse(operations, info), keyName(key), result)
		}
	}
	return nil
}

// describeImpasse lists the operations around the point that no order gets past.
func describeImpasse(operations []porcupine.Operation, info porcupine.LinearizationInfo) string {
	reached := 0
	for _, partial := range info.PartialLinearizations()[0] {
		reached = max(reached, len(partial))
	}
	var text strings.Builder
	for _, op := range operations[max(0, reached-8):min(reached+4, len(operations))] {
		fmt.Fprintf(&text, "%v to %v: %+v: %+v\n", time.Duration(op.Call), time.Duration(op.Return), op.Input, op.Output)
	}
	return text.String()
}

func (h History) of(key int) []porcupine.Operation {
	var operations []porcupine.Operation
	// A flush with no reply is over by the time that its client gives up.
	var removals []period
	for _, op := range h {
		if op.command == "flush_all" {
			removals = append(removals, period{op.called, min(op.returned, op.called+requestTimeout)})
		} else if op.key == key && op.leavesDelete(op.reply) {
			removals = append(removals, period{op.called, op.returned + longestStall})
		}
	}
	ofKey := slices.DeleteFunc(slices.Clone(h), func(op operation) bool { return op.key != key })
	for _, op := range h {
		op.mayFindNothing = slices.ContainsFunc(removals, func(removal period) bool { return op.called < removal.to && removal.from < op.returned })
		if op.command == "flush_all" {
			op.mayMiss = !op.byValue && slices.ContainsFunc(h, func(other operation) bool {
				return other.command != op.command && other.key == key && other.called < op.returned && other.called > op.called-flushBlindSpot
			})
		} else if op.key != key {
			continue
		}
		if op.hasCopies && op.command == "gets" {
			op.called = ofKey.earliestWriteAt(op.called)
		}
		operations = append(operations, porcupine.Operation{Input: op.request, Output: op.reply, Call: int64(op.called), Return: int64(op.returned)})
	}
	return operations
}

// earliestWriteAt is when the oldest write began that was in flight at a time, or else that time.
func (h History) earliestWriteAt(at time.Duration) time.Duration {
	earliest := at
	for _, op := range h {
		if op.command != "gets" && op.returned > at {
			earliest = min(earliest, op.called)
		}
	}
	return earliest
}

// longestStall is how long after a write has failed its member may be back.
const longestStall = 6 * time.Second

// hasFailed is true of a reply that can only be a router's for a member that does not answer.
func (r request) hasFailed(word string) bool {
	return strings.Contains(word, "ERROR") || strings.HasPrefix(word, "NOT_FOUND ") || r.command == "set" && word == "NOT_STORED"
}

// looksRefused is true of a reply that a router gives for any other failed write, and memcached for one that it refuses.
func (r request) looksRefused(word string) bool {
	return word == map[string]string{"add": "NOT_STORED", "append": "NOT_STORED", "cas": "EXISTS", "incr": "NOT_FOUND", "touch": "NOT_FOUND"}[r.command] && word != ""
}

func (r request) leavesDelete(told reply) bool {
	return r.hasFailed(told.word) && (r.command == "set" || r.command == "delete")
}

// step returns the states that an operation can leave, which are none if its reply cannot be right.
func step(before item, asked request, told reply) []item {
	after, expected := before, "NOT_FOUND"
	switch {
	case asked.command == "gets":
		return read(before, told)
	case asked.command == "flush_all" && asked.mayMiss:
		return []item{before, {}}
	case asked.command == "flush_all":
		after, expected = item{}, "OK"
	case asked.command == "set" || asked.command == "add" && !before.present:
		after, expected = item{present: true, value: asked.value}, "STORED"
	case asked.command == "append" && !before.present:
		expected = "NOT_STORED"
	case asked.command == "cas" && asked.byValue && !asked.hasCopies && !asked.mayFail && before.present && told.word == "EXISTS":
		return []item{before}
	case before.present:
		after, expected = change(before, asked)
	}
	return outcomes(before, after, asked, told, expected)
}

// outcomes allows for a write that has failed, and otherwise wants the expected reply.
func outcomes(before, after item, asked request, told reply, expected string) []item {
	if asked.leavesDelete(told) {
		return []item{after, {}}
	} else if asked.hasFailed(told.word) || asked.mayFail && asked.looksRefused(told.word) {
		return []item{before, after}
	}
	if told.word != "" && told.word != expected {
		return nil
	}
	return []item{after}
}

func read(before item, told reply) []item {
	switch {
	case told.word == "" || told.word == "END" && !before.present:
		return []item{before}
	case told.word == "VALUE" && before.present && before.value == told.value && (before.token == 0 || before.token == told.token):
		return []item{{true, told.value, told.token}}
	}
	return nil
}

// change applies an operation to an item that is there.
func change(before item, asked request) (after item, expected string) {
	switch asked.command {
	case "delete":
		return item{}, "DELETED"
	case "add":
		return before, "NOT_STORED"
	case "touch":
		return before, "TOUCHED"
	case "append":
		return item{present: true, value: before.value + asked.value}, "STORED"
	case "incr":
		number, _ := strconv.ParseUint(before.value, 10, 64)
		value := strconv.FormatUint(number+1, 10)
		return item{present: true, value: value}, value
	}
	if before.token != 0 && before.token == asked.token || asked.byValue && before.value == asked.read {
		return item{present: true, value: asked.value}, "STORED"
	}
	return before, "EXISTS"
}
