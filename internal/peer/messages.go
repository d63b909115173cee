// Package peer is what routers and agents say to an agent, and hear from it.
//
// A link is one connection, so its messages keep their order, and none is lost unless all later ones are.
// Each side sends its table first, and every later one before it acts on that.
package peer

import (
	"time"

	"github.com/example/memcached-operator/internal/table"
)

// Protocol names the exchange in the TLS handshake.
const Protocol = "memcached-peer/1"

// Padded lengthens a duration that another pod measures, so that it is over there too. That holds while no
// clock runs over 2% faster than another. What time they show does not matter.
func Padded(duration time.Duration) time.Duration {
	return duration + duration/32
}

// Trimmed shortens a duration, so that it is over in the given time, whichever pod measures it.
func Trimmed(duration time.Duration) time.Duration {
	return duration - duration/32
}

// Message is a pointer to one of this file's types, or a Frame. A decoded one shares the memory of its input.
type Message interface {
	kind() kind
	fields(*codec)
}

// Hello opens a link.
type Hello struct {
	From, To table.Run
	IsRouter bool
}

// Welcome answers it, with a contract.Greeting in JSON.
type Welcome struct {
	Greeting []byte
}

// Table passes a table on.
type Table struct {
	// Epoch saves decoding one that is no news.
	Epoch   int64
	Encoded []byte
}

// NewTable returns the message for a table.
func NewTable(t *table.Table) *Table {
	return &Table{Epoch: t.Epoch, Encoded: t.Encode()}
}

// Op is what a router asks of a primary.
type Op uint8

const (
	// Read and Write run a client's command.
	Read Op = iota
	Write
	// Delete removes the key of a write that failed, unless that write was applied after all.
	Delete
	// Flush removes the keys of a share.
	Flush
)

// Request goes from a router to a primary.
type Request struct {
	Op Op
	// Epoch is the router's. An agent drops the requests of an earlier one than its own, and a router sends
	// each unanswered request again when it takes up a table. So none overtakes another.
	Epoch int64
	// Number is the same, and Attempt one more, each time that the request is sent. Floor is the lowest
	// number that the router may still send to this primary.
	Number, Attempt, Floor uint64
	// Repeat is set where an earlier attempt may have been applied.
	Repeat bool
	// Replaces is set on a write whose client takes the old value to be gone, whatever the reply.
	Replaces bool
	// Deadline, on the agent's clock, is the earliest that the router may give up.
	Deadline time.Duration

	Key []byte
	// Command is a line for memcached, and Data what follows it. A Write with neither only has the key's state streamed.
	Command, Data []byte

	Share table.Share
	Delay time.Duration
	// Overflow marks a flush that stands for more deletes than the router could remember.
	Overflow bool
}

// Result answers a Request.
type Result struct {
	Number, Attempt uint64
	// Reply is memcached's, and Tokens the instance of the memcached that gave it.
	Reply  []byte
	Tokens uint64
}

// NoReply is the Reply to a request that an old server has not answered. The agent sees to what is left to do.
const NoReply = "-"

// Ping asks for a permit. It also says that the router has done what the Recall of Round asked.
type Ping struct {
	// Sent is on the router's clock.
	Sent         time.Duration
	Round, Floor uint64
}

// Pong answers a Ping, once memcached has answered too.
type Pong struct {
	Sent time.Duration
	// Permit is how long after Sent the router may read memcached by the table of Epoch. It may be 0.
	Permit time.Duration
	Epoch  int64
	// Clock is the agent's.
	Clock time.Duration
}

// Recall has a router give up its permit, send its pending deletes, and then send a Ping.
type Recall struct {
	Round   uint64
	Clock   time.Duration
	Stalled bool
}

// Used tells a copy of keys that a router's clients have read at another, so that it does not evict them.
type Used struct {
	Keys [][]byte
}

// Goodbye ends a router's link, and hands back its permit.
type Goodbye struct{}

// WitnessRequest asks a witness for a lease.
type WitnessRequest struct {
	Sent time.Duration
	// Witnessed is the epoch that chose the witnesses on whose leases the sender serves.
	Witnessed int64
}

// WitnessGrant answers it.
type WitnessGrant struct {
	Sent time.Duration
}

// Follow asks a primary for its stream, on each new link and after each new table.
type Follow struct {
	Term, Epoch int64
	// Capacity is the follower's memory for items, or 0 if it has a disk too. Used is how much of it is taken.
	Capacity, Used int64
	// Unsure are keys whose writes, under an earlier primary, may not have reached every copy.
	Unsure [][]byte
	// Resumes is set by one that returns, and still has its items.
	Resumes bool
}

// EntryKind is what an Entry does at a follower.
type EntryKind uint8

const (
	// Start voids what the follower has of the stream's keys.
	Start EntryKind = iota
	// Effect gives a key's state after a write.
	Effect
	// Fill gives the state of a listed key.
	Fill
	// Repair gives the state of an unsure key, with Replies in place of all that the follower has for it.
	Repair
	// Flushed voids the stream's keys that are in Share.
	Flushed
	// FlushDue tells of a flush that comes after Delay, or that none does where that is 0.
	FlushDue
	// Synced follows all that the follower lacked as of Epoch.
	Synced
)

// Entry is one step of a stream. A follower applies them in the order of their numbers.
type Entry struct {
	Kind EntryKind
	Term int64
	// Every follower in sync has applied the entries up to Committed.
	Number, Committed uint64

	Key  []byte
	Item Item
	Mark Mark
	// Cold marks a Fill whose item is on the primary's disk.
	Cold bool
	// Replies are those of the writes that led to this state. Floor is from the last one's Request.
	Replies []Reply
	Floor   uint64

	Share table.Share
	Delay time.Duration
	// Epoch is, with a Key, that of the primary's table.
	Epoch int64
}

// Mark is what a key still needs of its old server, in an import. Each takes in those before it.
type Mark uint8

const (
	// Settled needs nothing.
	Settled Mark = iota
	// Uncopied must be read there again.
	Uncopied
	// Unsure has a write that may still be on its way there.
	Unsure
	// Replaced must be deleted there, since that write's client takes the old value to be gone.
	Replaced
)

// Item is a key's state.
type Item struct {
	Present bool
	Flags   uint64
	// TTL is the seconds that are left, rounded up, or 0 for no limit.
	TTL uint64
	// Token is the CAS token as clients see it, or 0 for none.
	Token uint64
	// Stale and Claimed are the meta protocol's marks: the value is out of date, and a client has won the right to renew it.
	Stale, Claimed bool
	// InBase64 is set where it was stored under a key in base64, and so returns its key in that way.
	InBase64 bool
	Value    []byte
}

// Reply is what a write was answered, kept so that a repeat of it changes nothing.
type Reply struct {
	Router table.Run
	Number uint64
	// Primary is the run that the router's floors for this write go to.
	Primary      table.Run
	Hash, Tokens uint64
	// Text is empty where an earlier one is to be forgotten.
	Text []byte
}

// Ack tells a primary how far its follower has come.
type Ack struct {
	Term    int64
	Applied uint64
	// Purging is set while the follower is still removing void items, and so wants no fill.
	Purging bool
	// Refused are keys for whose items it had no memory just then.
	Refused [][]byte
}

// LeaseRequest goes both ways on a stream, all the time.
type LeaseRequest struct {
	Term         int64
	Sent, Wanted time.Duration
	Committed    uint64
}

// LeaseGrant answers it. Lease runs from Sent, and may be 0.
type LeaseGrant struct {
	Term        int64
	Sent, Lease time.Duration
}

// Release hands back the lease of a stream that has ended, with all that was granted on the strength of it.
type Release struct {
	Term int64
}

// Frame is messages that are encoded already.
type Frame []byte
