package simulation

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/example/memcached-operator/internal/table"
)

const never = time.Duration(math.MaxInt64)

// keys are few, so that clients meet on them.
var keys = []string{"a", "b", "c", "d", "e", "f", "g"}

// operation is a request for one key, or else a loss that the promises allow from then on.
type operation struct {
	client           *client
	verb, key, value string
	ttl              int
	// reply is "" for one that failed.
	reply            string
	called, returned time.Duration
	// isFinal marks a read that was made once everything had come to rest.
	isFinal bool
	// followsWrite marks a read that went the way of its client's write.
	followsWrite bool
}

const mayLose = "may lose"

func (op *operation) failed() bool   { return op.reply == "" }
func (op *operation) replaces() bool { return op.verb == set || op.verb == deleteItem }
func (op *operation) isWrite() bool  { return op.verb != get && op.verb != mayLose }

// changed is true of a write that is known to have left the key with no earlier value.
func (op *operation) changed() bool {
	return op.isWrite() && !op.failed() && op.reply != occupied
}

// precedes is true where every order must have op first.
func (op *operation) precedes(other *operation) bool {
	return op.returned < other.called || op.client == other.client && op.called <= other.called && op.number() < other.number()
}

func (op *operation) number() int {
	number, _ := strconv.Atoi(op.value)
	return number
}

func (op *operation) String() string {
	if op.verb == mayLose {
		return fmt.Sprintf("%.4f %s", op.called.Seconds(), mayLose)
	}
	return fmt.Sprintf("%.4f to %.4f %s: %s %s %s: %q", op.called.Seconds(), min(op.returned.Seconds(), 9999), op.client.router.name, op.verb, op.key, op.value, op.reply)
}

// history has each key's operations, in the order of their calls.
type history struct {
	byKey map[string][]*operation
	count int
	// isClosed stops the clients, and isReadOnly their writes.
	isClosed, isReadOnly bool
}

func (h *history) begin(by *client, verb, key string, at time.Duration) *operation {
	h.count++
	op := &operation{client: by, verb: verb, key: key, value: strconv.Itoa(h.count), called: at, returned: never}
	h.byKey[key] = append(h.byKey[key], op)
	return op
}

func (h *history) end(op *operation, reply string, at time.Duration) {
	op.reply, op.returned = reply, at
}

func (h *history) allowLossOf(key string, at time.Duration) {
	h.byKey[key] = append(h.byKey[key], &operation{verb: mayLose, key: key, called: at, returned: at})
}

func (h *history) allowLoss(at time.Duration, of func(hash uint64) bool) {
	for _, key := range keys {
		if of(table.Hash([]byte(key))) {
			h.allowLossOf(key, at)
		}
	}
}

// excerpt lists the operations around one.
func excerpt(ops []*operation, around time.Duration) string {
	at := max(0, slices.IndexFunc(ops, func(op *operation) bool { return op.called >= around }))
	var lines []string
	for _, op := range ops[max(0, at-10):min(len(ops), at+4)] {
		lines = append(lines, "\n    "+op.String())
	}
	return strings.Join(lines, "")
}
