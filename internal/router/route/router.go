// Package route is the rules of a router: which copy gets a request, and what a failure becomes. A router
// has no authority. It reads memcached under an agent's permit, and leaves all else to a key's primary.
//
// It has no socket, goroutine or clock. Its host calls At and then passes an event in, calls Advance at
// least every Tick, and carries out what the router asks of it.
package route

import (
	"cmp"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// Tick is the longest that the host may leave between calls of Advance.
	Tick = 50 * time.Millisecond
	// frozenAfter is a gap between events which shows that the router itself stood still.
	frozenAfter = 500 * time.Millisecond
)

// Link is the host's two connections to a copy: one to its agent, and one to its memcached. The host keeps
// them open. No method may call back into the router, or keep a message's memory.
type Link interface {
	Send(peer.Message)
	// Forward adds a call's command to a request, and sends it to the agent.
	Forward(Call, *peer.Request)
	// Read sends a call's command to memcached.
	Read(Call)
	// CloseAgent and CloseMemcached end a connection, and pass in nothing more of it. Stop ends both for good,
	// and lets what has been sent to the agent arrive.
	CloseAgent()
	CloseMemcached()
	Stop()
}

// Options are a router's settings.
type Options struct {
	// Connect is called for each run that a table brings.
	Connect func(*Target) Link
	// TookUp is told of each table.
	TookUp func(*table.Table)
	// MaxPendingBytes is the memory for the keys of failed writes.
	MaxPendingBytes int
}

// Router is the state of one.
type Router struct {
	Options
	now   time.Duration
	table *table.Table
	// node and zone are the router's own, where it knows them.
	node, zone string
	// targets has the table's runs, and members those of them that are in sync, by index.
	targets []*Target
	members []member
	// nowhere is always down, and stands for the primary while the table has no member. Other routers may have
	// a later table, so what fails here meanwhile is still owed.
	nowhere *Target

	lastNumber   uint64
	pendingBytes int
	lastFlush    lastFlush
	// message is used again for each request, so that none allocates.
	message peer.Request
	hints   hints
}

type member struct {
	primary *Target
	// copies has the nearest first.
	copies []*Target
}

// New returns a router that has no table yet. Times must be above 0.
func New(options Options, now time.Duration) *Router {
	return &Router{Options: options, now: now, table: &table.Table{}, nowhere: &Target{silent: true, share: table.Share{Placement: table.Placement{Size: 1}}}}
}

// At sets the time, which must have been read after the next event came about.
func (r *Router) At(now time.Duration) {
	if now-r.now > frozenAfter {
		// The answers may be waiting to be read, so the silence was no member's fault.
		for _, t := range r.targets {
			t.heard, t.linkHeard, t.readHeard, t.progressed = now, now, now, now
		}
	}
	r.now = now
}

// Table is the one in use, which has epoch 0 before the first.
func (r *Router) Table() *table.Table { return r.table }

// Primary is that of a member, or nil where it is vacant.
func (r *Router) Primary(index int) *Target {
	if index < 0 || index >= len(r.members) {
		return nil
	}
	return r.members[index].primary
}

// Targets are the table's runs. The slice must not be changed.
func (r *Router) Targets() []*Target { return r.targets }

// Advance does what the time has made due.
func (r *Router) Advance() {
	for _, t := range r.targets {
		r.checkHealth(t)
		r.giveUpOverdue(t)
		r.sendHints(t)
	}
}

// SetPlace tells the router where it runs. It reads at the nearest copy.
func (r *Router) SetPlace(node, zone string) {
	r.node, r.zone = node, zone
	for _, m := range r.members {
		r.sortCopies(m)
	}
}

// SetTable takes up a table, if it is newer than the one in use.
func (r *Router) SetTable(next *table.Table) {
	if next.Epoch <= r.table.Epoch {
		return
	}
	before, targets := r.table.Epoch, r.targets
	hasLoss := next.LastLoss > before
	r.table = next
	r.resolveTargets()

	// An agent drops what was sent by an earlier table, so each unanswered request is sent again, in order.
	var reads []*Request
	unanswered := r.takeUnanswered(r.nowhere)
	for _, t := range targets {
		isGone := !slices.Contains(r.targets, t)
		if isGone && hasLoss {
			r.giveUpSentWrites(t)
		}
		unanswered = append(unanswered, r.takeUnanswered(t)...)
		if isGone {
			// Its successor takes no write until this router's permit is back.
			if t.linked {
				r.shareTable(t)
				t.link.Send(&peer.Goodbye{})
			}
			t.link.Stop()
			reads = append(reads, t.takeReads()...)
		}
	}
	slices.SortStableFunc(unanswered, func(a, b *Request) int { return cmp.Compare(a.number, b.number) })
	for _, t := range r.targets {
		t.sending, t.stuck = false, false
		t.dropPermit()
	}
	for _, request := range unanswered {
		r.requeue(request)
	}
	r.repeatDelayedFlush(before)
	for _, t := range r.targets {
		r.shareTable(t)
		r.resume(t)
		r.ping(t)
	}
	for _, read := range reads {
		r.dispatch(read)
	}
	r.TookUp(next)
}

func (r *Router) resolveTargets() {
	known := map[table.Run]*Target{}
	for _, t := range r.targets {
		known[t.Run] = t
	}
	r.targets, r.members = nil, make([]member, len(r.table.Members))
	for index, listed := range r.table.Members {
		m := &r.members[index]
		for _, c := range listed.Copies {
			t := known[c.Run]
			if t == nil {
				t = &Target{Copy: c, heard: r.now}
				t.link = r.Connect(t)
			}
			t.Copy, t.hasStandIn, r.targets = c, false, append(r.targets, t)
			t.share = table.Share{Placement: r.table.Placement, Member: index}
			if !c.Filling {
				m.copies = append(m.copies, t)
			}
		}
		for _, t := range m.copies {
			t.hasStandIn = len(m.copies) > 1
		}
		if r.table.Placement.Has(index) {
			m.primary = m.copies[0]
		}
		r.sortCopies(*m)
	}
}

// sortCopies has the primary first among equals, since its miss needs no second question.
func (r *Router) sortCopies(m member) {
	distance := func(t *Target) (distance int) {
		switch {
		case r.node != "" && t.Node == r.node:
		case r.IsInZone(t):
			distance = 2
		default:
			distance = 4
		}
		if t != m.primary {
			distance++
		}
		return distance
	}
	slices.SortStableFunc(m.copies, func(a, b *Target) int { return cmp.Compare(distance(a), distance(b)) })
}

// IsInZone reports whether a target is known to be in the router's zone.
func (r *Router) IsInZone(t *Target) bool { return r.zone != "" && t.Zone == r.zone }

// Report is what the operator plans by.
func (r *Router) Report() contract.RouterReport {
	report := contract.RouterReport{Epoch: r.table.Epoch}
	for _, t := range r.targets {
		if !t.IsUp() || !t.readable {
			report.Unreached = append(report.Unreached, t.Run)
		}
	}
	return report
}
