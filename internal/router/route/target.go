package route

import (
	"cmp"
	"time"

	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

const (
	pingPeriod = 200 * time.Millisecond
	// inUseFor is how long after a read a copy is taken to be in use.
	inUseFor = 10 * time.Second
	// DefaultTimeout is how long a member with one copy may owe an answer and say nothing. With more,
	// failoverTimeout leaves time for a promotion, and a read tries another copy after readTimeout.
	DefaultTimeout  = 700 * time.Millisecond
	failoverTimeout = 2500 * time.Millisecond
	readTimeout     = 250 * time.Millisecond
	// redialAfter is how long a link may be silent. TCP would take longer to get past a partition.
	redialAfter = 2 * time.Second
)

// Target is a run of the table, as this router sees it.
type Target struct {
	table.Copy
	link Link
	// share is its member's keys, by the last table that had it.
	share table.Share
	// hasStandIn is true where its member has another copy in sync.
	hasStandIn bool

	// linked is set while its agent is connected, and epoch is the latest that the agent is known to have.
	linked bool
	epoch  int64
	// round is that of the last recall, which every link begins with. greeted is set once that has come.
	round   uint64
	greeted bool
	clock   clock
	// pinged is when the last ping was sent, and awaitsPong is set until that is answered.
	pinged     time.Duration
	awaitsPong bool

	// heard is when it last showed that its memcached answers, or was asked with nothing outstanding.
	// linkHeard is the same for its agent alone.
	heard, linkHeard time.Duration
	// While it is silent or stuck, new requests fail at once. A stuck one answers pings, and holds requests.
	silent, stuck bool

	// permitEnd is when the permit runs out. permit counts the breaks in it.
	permitEnd time.Duration
	permit    uint64
	// readable is set while its memcached is connected. reads await a reply there, oldest first.
	readable  bool
	reads     fifo.Queue[*Request]
	readHeard time.Duration

	queue
	pending
	used usedKeys
}

// Link is what Connect returned.
func (t *Target) Link() Link { return t.link }

// IsUp reports whether requests are being sent to it.
func (t *Target) IsUp() bool { return t.sending && !t.IsDown() }

// IsDown reports whether requests for it fail at once. One that is being dialled is neither up nor down.
func (t *Target) IsDown() bool { return t.silent || t.stuck || t.Fence != nil }

func (r *Router) timeout() time.Duration {
	return cmp.Or(r.table.Timeout, DefaultTimeout)
}

func (t *Target) dropPermit() {
	t.permitEnd = 0
	t.permit++
}

// clock is the least that an agent's clock can show, from what it showed at a time of the router's.
type clock struct {
	shown, at time.Duration
}

func (c clock) atLeast(at time.Duration) time.Duration {
	return c.shown + peer.Trimmed(at-c.at)
}

func (c *clock) note(shown, at time.Duration) {
	if c.at == 0 || shown >= c.atLeast(at) {
		*c = clock{shown, at}
	}
}

// AgentOpened tells of a new connection to a target's agent.
func (r *Router) AgentOpened(t *Target) {
	r.AgentClosed(t)
	t.linked, t.linkHeard, t.epoch = true, r.now, 0
	r.shareTable(t)
}

// AgentClosed tells that it has ended.
func (r *Router) AgentClosed(t *Target) {
	if t.linked && !t.owesAnswer() {
		t.heard = r.now
	}
	t.linked, t.greeted, t.sending, t.awaitsPong = false, false, false, false
	t.dropPermit()
}

// AgentProgressed tells that a long message is on its way to the agent, or from it.
func (r *Router) AgentProgressed(t *Target) {
	if t.linkHeard = r.now; !t.silent {
		t.heard = r.now
	}
}

func (r *Router) shareTable(t *Target) {
	if t.linked && t.epoch < r.table.Epoch {
		t.epoch = r.table.Epoch
		t.link.Send(peer.NewTable(r.table))
	}
}

// Receive takes a message of a target's agent. After an error, the host must close that connection.
func (r *Router) Receive(t *Target, message peer.Message) error {
	t.linkHeard = r.now
	switch m := message.(type) {
	case *peer.Result:
		t.stuck = false
		r.hear(t)
		r.receiveResult(t, m)
	case *peer.Pong:
		r.receivePong(t, m)
	case *peer.Recall:
		t.dropPermit()
		t.clock.note(m.Clock, r.now)
		if t.round, t.greeted = m.Round, true; !m.Stalled {
			t.stuck = false
			r.hear(t)
		}
		r.ping(t)
	case *peer.Table:
		if t.epoch = max(t.epoch, m.Epoch); m.Epoch <= r.table.Epoch {
			return nil
		}
		next, err := table.Decode(m.Encoded)
		if err != nil {
			return err
		}
		r.SetTable(next)
	default:
		return peer.ErrMalformed
	}
	return nil
}

func (r *Router) hear(t *Target) {
	t.heard, t.silent = r.now, false
	r.resume(t)
}

func (r *Router) receivePong(t *Target, pong *peer.Pong) {
	t.clock.note(pong.Clock, r.now)
	t.awaitsPong = t.awaitsPong && pong.Sent < t.pinged
	t.stuck = t.stuck && pong.Permit == 0
	r.hear(t)
	// A permit is for the keys that the agent's table gives its run, so it is of no use under another.
	if pong.Permit > 0 && pong.Epoch == r.table.Epoch {
		if t.permitEnd <= r.now {
			t.dropPermit()
		}
		t.permitEnd = max(t.permitEnd, pong.Sent+pong.Permit)
	}
}

func (t *Target) owesAnswer() bool {
	return t.awaitsPong || t.awaited > 0 || !t.greeted
}

// expectAnswer starts the wait for one, unless that has begun.
func (r *Router) expectAnswer(t *Target) {
	if !t.owesAnswer() {
		t.heard, t.linkHeard = r.now, r.now
	}
}

func (r *Router) ping(t *Target) {
	if t.greeted {
		r.expectAnswer(t)
		t.pinged, t.awaitsPong = r.now, true
		t.link.Send(&peer.Ping{Sent: r.now, Round: t.round, Floor: r.floor(t)})
	}
}

func (r *Router) checkHealth(t *Target) {
	period := pingPeriod
	if t.hasStandIn && r.now-t.readHeard < inUseFor {
		// Its permits are as short as the leases between copies.
		period /= 2
	}
	if !t.awaitsPong && r.now-t.pinged >= period {
		r.ping(t)
	}
	if t.linked && t.owesAnswer() && r.now-t.linkHeard > redialAfter {
		t.link.CloseAgent()
		r.AgentClosed(t)
	}
	silence, patience := r.timeout(), r.timeout()
	if t.hasStandIn {
		silence, patience = max(silence, failoverTimeout), readTimeout
	}
	fallsSilent := !t.silent && t.owesAnswer() && r.now-t.heard > silence
	t.silent = t.silent || fallsSilent
	if t.readable && (fallsSilent || t.reads.Len() > 0 && r.now-t.readHeard > patience) {
		t.link.CloseMemcached()
		r.MemcachedClosed(t)
	}
}
