// Package proxy is the router's data path. One goroutine owns every client, member and request, so
// nothing here has a lock, and each turn of its loop sends a member all that clients asked of it in one
// write. The exported methods are for other goroutines.
package proxy

import (
	"context"
	"log/slog"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router/link"
	"github.com/example/memcached-operator/internal/router/socket"
)

const (
	tickPeriod = 50 * time.Millisecond
	// batchBytes is how much is gathered for members before it is sent, while it is still in the processor's cache.
	batchBytes = 256 << 10
	// freezeLimit is how long the process may stand still before it doubts its table.
	freezeLimit = 3 * time.Second
)

// Options are a proxy's settings, and its ties to the rest of the router.
type Options struct {
	BufferBytes, MaxValueBytes int

	Dial func(ctx context.Context, member contract.Pod, lost context.CancelCauseFunc) (*link.Link, error)
	// AskForTable returns once a member's table has reached SetTable, or the member has proved out of reach.
	AskForTable func(member contract.Pod)
	// Accepts checks a login. It is nil where clients need none.
	Accepts func(username, password []byte) bool
	// Closed is called for each client that Adopt was given, once it is gone.
	Closed func()
	// TookUp is told an epoch once every request in flight is of that table.
	TookUp func(epoch int64)
	Log    *slog.Logger
}

// Proxy passes clients' requests to members.
type Proxy struct {
	Options
	poller *socket.Poller
	pool   pool

	// now is the time since started, as of this turn of the loop.
	started time.Time
	now     time.Duration

	clients map[*client]struct{}
	// members has those of the present table, the next, and any under which requests are in flight.
	members map[contract.Pod]*member
	tables
	checks

	// dueClients and dueMembers have work to do in this turn, and unreadClients in the next.
	dueClients, unreadClients []*client
	dueMembers                []*member
	// unflushed is about how many bytes dueMembers were given.
	unflushed int
	// parked wait for memory.
	parked      []*client
	parkedBytes int
	spareCalls  []*call

	// ending is set once clients are told to leave. lastNewcomer is when one last made its first request.
	ending       bool
	lastNewcomer time.Duration

	counts counts
	// scratch takes what is read, and replyRoom the replies that the router makes itself.
	scratch   [256 << 10]byte
	replyRoom [1 << 10]byte
}

// New returns a proxy that has no table yet.
func New(options Options) (*Proxy, error) {
	poller, err := socket.NewPoller()
	return &Proxy{
		Options: options, poller: poller, started: time.Now(),
		clients: map[*client]struct{}{}, members: map[contract.Pod]*member{},
	}, err
}

// Run serves for as long as the process lasts.
func (p *Proxy) Run() error {
	go func() {
		for tick := p.tick; ; time.Sleep(tickPeriod) {
			p.await(tick)
		}
	}()
	for {
		if err := p.poller.Wait(len(p.unreadClients) == 0); err != nil {
			return err
		}
		last := p.now
		if p.now = time.Since(p.started); p.now-last > freezeLimit {
			p.dropLinks()
		}
		p.resumeUnread()
		p.poller.Dispatch()
		p.finishTurn()
	}
}

// finishTurn does the work that events left. Each kind can make more of the other.
func (p *Proxy) finishTurn() {
	for p.unpark(); len(p.dueMembers)+len(p.dueClients) > 0; p.unpark() {
		p.flushMembers()
		for i := 0; i < len(p.dueClients); i++ {
			if p.dueClients[i].advance(); p.unflushed > batchBytes {
				p.flushMembers()
			}
		}
		p.dueClients = emptied(p.dueClients)
	}
}

// after runs a function in the loop, once a time has passed.
func (p *Proxy) after(pause time.Duration, then func()) {
	time.AfterFunc(pause, func() { p.poller.Post(then) })
}

func (p *Proxy) flushMembers() {
	for i := 0; i < len(p.dueMembers); i++ {
		p.dueMembers[i].flush()
	}
	p.dueMembers, p.unflushed = emptied(p.dueMembers), 0
}

func (p *Proxy) resumeUnread() {
	for _, c := range p.unreadClients {
		c.readable, c.deferred = true, false
		c.schedule()
	}
	p.unreadClients = emptied(p.unreadClients)
}

func (p *Proxy) tick() {
	for _, m := range p.members {
		m.checkHealth()
	}
	p.noteSilence()
	p.shed()
}

// await runs a function in the loop, and returns when it has.
func (p *Proxy) await(function func()) {
	done := make(chan struct{})
	p.poller.Post(func() {
		function()
		close(done)
	})
	<-done
}

func emptied[T *client | *member](list []T) []T {
	clear(list)
	return list[:0]
}
