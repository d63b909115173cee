// Package replica is the rules of one run of memcached behind routers: it orders the writes of the keys
// that it is the primary of, streams their effects to followers, follows other primaries, and grants
// leases and permits. docs/design.md numbers the rules that the comments here cite.
//
// It has no socket, goroutine or clock. Its host calls At and then passes an event in, calls Advance after
// each batch of events and at least every Tick, and carries out what the replica asks of it.
package replica

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// Tick is the longest that the host may leave between calls of Advance.
	Tick = 50 * time.Millisecond
	// beatPeriod is how often leases are asked for on a stream. It is short of a Tick, so that none is missed.
	beatPeriod = Tick * 9 / 10
	// redialAfter is how long a link that this run dialled may be silent. TCP would take longer to get past a partition.
	redialAfter = 3 * time.Second
)

// Role is how a link came about.
type Role uint8

const (
	// Router has dialled this run.
	Router Role = iota
	// Caller is an agent that has dialled this run, to follow it or to have it as a witness.
	Caller
	// Callee is one that this run has dialled.
	Callee
)

// Link names a connection. There is one of each name at a time.
type Link struct {
	Run  table.Run
	Role Role
}

// Host is the replica's way to the world. No method may call back into the replica, or keep an argument's memory.
type Host interface {
	Send(Link, peer.Message)
	// Close ends a link, and passes in nothing more of it.
	Close(Link)

	// These go to memcached on one connection, and each is answered by one call of Complete, in order.
	Execute(command, data []byte)
	Fetch(key []byte)
	Store(key []byte, item *peer.Item)
	Delete(key []byte)
	// Use counts as a client's read of the item, and changes nothing else.
	Use(key []byte)
	FlushAll()
	Noop()

	// List gives up any earlier listing, and is answered by Listed.
	List(Listing)

	// Import is called for each old server that a table brings.
	Import(*OldServer) OldLink
}

// Options are a replica's settings.
type Options struct {
	Run table.Run
	// Tokens goes with each reply, for the router to turn CAS values into tokens.
	Tokens uint64
	// MoveTimeout is how long a fill may take, before the rest is left out.
	MoveTimeout time.Duration
	// HasItems is true of a memcached that others have filled.
	HasItems bool
	// LacksCAS is true of one that cannot be told an item's CAS value.
	LacksCAS bool
}

// Replica is the state of one run.
type Replica struct {
	Options
	host Host
	// now is above 0, so that 0 can stand for never.
	now, nextBeat time.Duration
	// woke is when this process last went on after it had stood still.
	woke  time.Duration
	links []*link

	table *table.Table
	// member is -1 while the table lacks this run.
	member    int
	self      table.Copy
	isPrimary bool
	// holds is the Since of the place whose items memcached has, or 0. It lasts while the run is absent.
	holds int64
	// resumes is set where it has come back to its place with those items.
	resumes bool

	pipeline
	requests
	permits
	leases
	witnessing
	importing
	replies replyMemory
	// forgetting counts the times that those are about to be dropped.
	forgetting int
	purge      *purge
	walk       *walk

	followers []*follower
	absentees []*absentee
	sources   []*source
	// lastEntry numbers the entries of all streams. logBytes is the size of those that are not acknowledged.
	lastEntry uint64
	logBytes  int
	// unsure are keys whose writes under an earlier primary may not have reached every copy, as of unsureEpoch.
	unsure      [][]byte
	unsureEpoch int64
	needsRepair bool

	// flushAt is when a delayed flush is due.
	flushAt      time.Duration
	overflowedAt time.Duration
	progress     contract.Progress
	// fillBy is when a pod that is ending must have handed its items over.
	fillBy         time.Duration
	capacity, used int64
	knowsRoom      bool

	// These are used again for each message, so that a write allocates nothing.
	encoder peer.Encoder
	entry   peer.Entry
	frame   peer.Frame
	result  peer.Result
}

type link struct {
	Link
	// epoch is the latest that the other side is known to have.
	epoch int64
	heard time.Duration
}

// New returns a replica that has no table yet.
func New(options Options, host Host, now time.Duration) *Replica {
	return &Replica{
		Options: options, host: host, now: now, table: &table.Table{}, member: -1,
		pipeline: pipeline{answered: now}, replies: newReplyMemory(), requests: requests{heldKeys: map[uint64]int{}},
		importing: importing{unsettled: map[string]*unsettledKey{}},
	}
}

// At sets the time, which must have been read after the next event came about.
func (r *Replica) At(now time.Duration) {
	if now-r.now > stallAfter || r.ops.Len() > 0 && now-r.answered > stallAfter {
		r.stalled = true
	}
	if gap := now - r.now; gap > frozenAfter {
		r.woke = now
		r.excuseSilence(gap)
	}
	r.now = now
}

// Table is the one in use, which has epoch 0 before the first.
func (r *Replica) Table() *table.Table { return r.table }

// Holds reports whether memcached has every item of a share, and none that is void.
func (r *Replica) Holds(share table.Share) bool {
	return r.isPrimary && r.member == share.Member && r.table.Placement.Equal(share.Placement) && r.purge == nil
}

// NeedsRoom reports whether a move is waiting for SetRoom.
func (r *Replica) NeedsRoom() bool { return !r.knowsRoom && r.IsFilling() }

// SetRoom tells how much memory memcached has for items, or 0 if it has a disk too, and how much of it is taken.
func (r *Replica) SetRoom(capacity, used int64) {
	r.capacity, r.used, r.knowsRoom = capacity, used, true
	r.followAll()
}

// FillBy has fills end by a time, since the pod will.
func (r *Replica) FillBy(deadline time.Duration) { r.fillBy = deadline }

// Callees are the runs that the host is to keep a link to.
func (r *Replica) Callees() (callees []table.Copy) {
	add := func(c table.Copy) {
		if c.Run != 0 && !slices.ContainsFunc(callees, func(other table.Copy) bool { return other.Run == c.Run }) {
			callees = append(callees, c)
		}
	}
	for _, s := range r.sources {
		add(s.Primary)
	}
	for _, witness := range r.askedWitnesses() {
		_, c := r.table.Find(witness)
		add(c)
	}
	return callees
}

// Opened tells of a new link.
func (r *Replica) Opened(name Link) {
	r.Closed(name)
	opened := &link{Link: name, heard: r.now}
	r.links = append(r.links, opened)
	r.shareTable(opened)
	switch name.Role {
	case Router:
		r.welcomeReader(name.Run)
	case Callee:
		r.follow(name.Run)
		r.nextBeat, r.nextWitnessRequest = 0, 0
	case Caller:
	}
}

// Closed tells that a link has ended.
func (r *Replica) Closed(name Link) {
	r.links = slices.DeleteFunc(r.links, func(l *link) bool { return l.Link == name })
	for _, f := range r.followers {
		f.connected = f.connected && f.link != name
	}
}

func (r *Replica) hangUp(name Link) {
	r.Closed(name)
	r.host.Close(name)
}

func (r *Replica) findLink(name Link) *link {
	for _, l := range r.links {
		if l.Link == name {
			return l
		}
	}
	return nil
}

// send drops a message whose link is down.
func (r *Replica) send(to Link, message peer.Message) {
	if r.findLink(to) != nil {
		r.host.Send(to, message)
	}
}

func (r *Replica) shareTable(with *link) {
	if with.epoch < r.table.Epoch {
		with.epoch = r.table.Epoch
		r.host.Send(with.Link, peer.NewTable(r.table))
	}
}

// Receive takes a message. After an error, the host must close the link.
func (r *Replica) Receive(from Link, message peer.Message) error {
	sender := r.findLink(from)
	if sender == nil {
		return peer.ErrMalformed
	}
	if _, isTable := message.(*peer.Table); !isTable && isFromRouter(message) != (from.Role == Router) {
		return peer.ErrMalformed
	}
	sender.heard = r.now
	switch m := message.(type) {
	case *peer.Table:
		return r.receiveTable(sender, m)
	case *peer.Request:
		r.receiveRequest(from, m)
	case *peer.Ping:
		r.receivePing(from.Run, m)
	case *peer.Used:
		r.useKeys(m.Keys)
	case *peer.Goodbye:
		r.dismissReader(from)
	case *peer.WitnessRequest:
		r.grantAsWitness(from, m)
	case *peer.WitnessGrant:
		r.receiveWitnessGrant(from.Run, m)
	case *peer.Follow:
		r.receiveFollow(from, m)
	case *peer.Entry:
		r.receiveEntry(from, m)
	case *peer.Ack:
		r.receiveAck(from, m)
	case *peer.LeaseRequest:
		r.grantLease(from, m)
	case *peer.LeaseGrant:
		r.receiveLease(from, m)
	case *peer.Release:
		r.receiveRelease(from, m)
	default:
		return peer.ErrMalformed
	}
	return nil
}

func (r *Replica) receiveTable(sender *link, message *peer.Table) error {
	sender.epoch = max(sender.epoch, message.Epoch)
	if message.Epoch <= r.table.Epoch {
		return nil
	}
	next, err := table.Decode(message.Encoded)
	if err == nil {
		r.SetTable(next)
	}
	return err
}

func isFromRouter(message peer.Message) bool {
	switch message.(type) {
	case *peer.Request, *peer.Ping, *peer.Used, *peer.Goodbye:
		return true
	}
	return false
}

// Advance does all that the events so far, and the time, have made possible.
func (r *Replica) Advance() {
	if r.now >= r.nextBeat {
		r.nextBeat = r.now + beatPeriod
		r.beat()
	}
	r.recoverFromStall()
	r.endStreams()
	r.repair()
	r.flushIfDue()
	r.sendForwarded()
	r.startHeld()
	r.advanceWalk()
	r.advanceCopy()
	for _, f := range r.followers {
		r.advanceFollower(f)
	}
	for _, s := range r.sources {
		r.acknowledge(s)
	}
	r.answerWaiting()
}

func (r *Replica) beat() {
	if r.ops.Len() == 0 && (r.hasCopies() || r.now-r.answered >= time.Second) {
		// Only a question shows that memcached has stopped.
		r.after(func() {})
	}
	for _, l := range slices.Clone(r.links) {
		if l.Role == Callee && r.now-l.heard > redialAfter {
			r.hangUp(l.Link)
		}
	}
	r.checkOldServers()
	r.settleKeys()
	r.requestLeases()
	r.requestWitnessLeases()
	r.replies.forgetBefore(r.now - replyLifetime)
	r.forgetReaders()
	if r.waiting.Len() == 0 {
		r.waiting = fifo.Queue[waitingResult]{}
	}
}
