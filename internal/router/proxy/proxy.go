// Package proxy is the router's data path: the sockets, the clock and the clients around package route. One
// goroutine owns every client, member and request, so nothing here has a lock, and each turn of its loop
// sends a member all that clients asked of it in one write. The exported methods are for other goroutines.
package proxy

import (
	"context"
	"io"
	"log/slog"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/router/route"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/table"
)

const (
	// batchBytes is how much is gathered for members before it is sent, while it is still in the processor's cache.
	batchBytes = 256 << 10
	// maxPendingBytes is the memory for the keys of failed writes.
	maxPendingBytes = 8 << 20
	maxSpareBytes   = 8 << 20
)

// Dialer connects to a run of the table. Its methods run beside the loop.
type Dialer interface {
	DialAgent(context.Context, table.Copy) (*socket.Socket, contract.Greeting, error)
	DialMemcached(context.Context, contract.Greeting) (*socket.Socket, error)
}

// Options are a proxy's settings, and its ties to the rest of the router. The loop calls the functions.
type Options struct {
	BufferBytes, MaxValueBytes int
	// HasTLS is set where the cache port has a certificate.
	HasTLS bool

	Dialer Dialer
	// List writes a whole listing but for its last line, or fails. It runs beside the loop.
	List func(wire.Listing, io.Writer) error
	// Accepts checks for the cache's own login. It is nil where clients need none.
	Accepts func(username, password []byte) bool
	// IsHalfRight tells a mistaken login from an ordinary value.
	IsHalfRight func(username, password []byte) bool
	// Closed is called for each client that Adopt was given, once it is gone.
	Closed func()
	// TookUp is told of each table, and Report of each change to what the operator plans by.
	TookUp func(*table.Table)
	Report func(contract.RouterReport)
	// Ready is called once there is a table, and each of its members is either connected or down.
	Ready func()
	Log   *slog.Logger
}

// Proxy passes clients' requests to members.
type Proxy struct {
	Options
	poller *socket.Poller
	pool   socket.Pool
	route  *route.Router

	// now is the time since started, as of the last read of a socket.
	started time.Time
	now     time.Duration

	clients map[*client]struct{}
	// dueClients and unflushed have work to do in this turn, and unreadClients in the next.
	dueClients, unreadClients []*client
	unflushed                 []*connection
	// unflushedBytes is about how much those were given.
	unflushedBytes int
	spareCalls     []*call
	parking
	departures
	// arrivingBytes is for the large replies that are coming, and reservedBytes for the postponed reads that have been resumed.
	arrivingBytes, reservedBytes int
	// starved are the clients whose postponed reads wait for memory. listings counts those in progress.
	starved  fifo.Queue[*client]
	listings int

	// isDraining is set once clients are told to leave. lastNewcomer is when one last made its first request.
	isDraining   bool
	lastNewcomer time.Duration

	reporting
	sampling
	settings table.Settings
	counts   counts

	// rights are those of the users, by name.
	users   contract.Users
	rights  map[string]*wire.Rights
	refused map[wire.Refusal]uint64

	encoder    peer.Encoder
	decoder    peer.Decoder
	agentReply wire.Reply
	// scratch takes what is read, and lineRoom a line that the router makes itself.
	scratch  [256 << 10]byte
	lineRoom [2 << 10]byte
}

// New returns a proxy that has no table yet.
func New(options Options) (*Proxy, error) {
	poller, err := socket.NewPoller()
	p := &Proxy{Options: options, poller: poller, pool: socket.Pool{MaxSpareBytes: maxSpareBytes}, started: time.Now(), clients: map[*client]struct{}{}}
	p.refused = map[wire.Refusal]uint64{}
	p.route = route.New(route.Options{Connect: p.newMember, TookUp: p.tookUp, MaxPendingBytes: maxPendingBytes}, time.Nanosecond)
	return p, err
}

// Run serves for as long as the process lasts.
func (p *Proxy) Run() error {
	p.poller.Every(route.Tick, p.tick)
	for {
		if err := p.poller.Wait(len(p.unreadClients) == 0); err != nil {
			return err
		}
		p.readClock()
		p.resumeUnread()
		p.poller.Dispatch()
		p.finishTurn()
	}
}

// SetTable has the proxy take up a table, if it is newer than its own.
func (p *Proxy) SetTable(next *table.Table) {
	p.poller.Await(func() {
		p.readClock()
		p.route.SetTable(next)
	})
}

// SetPlace tells the proxy where it runs, so that it reads the nearest copies.
func (p *Proxy) SetPlace(node, zone string) {
	p.poller.Await(func() { p.route.SetPlace(node, zone) })
}

// readClock must follow each read from a member, since the process may have stood still at any point before it.
func (p *Proxy) readClock() {
	p.now = time.Since(p.started)
	p.route.At(p.now)
}

// finishTurn does the work that events left. Each kind can make more of the other.
func (p *Proxy) finishTurn() {
	for p.shareMemory(); len(p.unflushed)+len(p.dueClients) > 0; p.shareMemory() {
		p.flushMembers()
		for i := 0; i < len(p.dueClients); i++ {
			if p.dueClients[i].advance(); p.unflushedBytes > batchBytes {
				p.flushMembers()
			}
		}
		p.dueClients = emptied(p.dueClients)
	}
}

// shareMemory gives what has come free to those that wait.
func (p *Proxy) shareMemory() {
	p.resumePostponed()
	p.unpark()
}

func (p *Proxy) flushMembers() {
	for i := 0; i < len(p.unflushed); i++ {
		p.unflushed[i].flush()
	}
	p.unflushed, p.unflushedBytes = emptied(p.unflushed), 0
}

func (p *Proxy) resumeUnread() {
	for _, c := range p.unreadClients {
		c.reading = readNow
		c.schedule()
	}
	p.unreadClients = emptied(p.unreadClients)
}

func (p *Proxy) tick() {
	for _, target := range p.route.Targets() {
		memberOf(target).poll()
	}
	p.readClock()
	p.route.Advance()
	p.sampler.Advance(p.now)
	p.shed()
	p.wakeSuccessors()
	p.report()
}

func (p *Proxy) tookUp(next *table.Table) {
	p.Log.Info("Taking up a table", "epoch", next.Epoch, "members", next.Placement.Count(), "moving", next.Move != nil)
	p.counts.noteMove(next.LastMove)
	p.counts.noteFailovers(next.Failovers)
	if next.Settings != p.settings {
		p.settings, p.counted = next.Settings, 0
		for c := range p.clients {
			c.followSettings()
		}
	}
	p.TookUp(next)
	p.report()
}

func emptied[T *client | *connection](list []T) []T {
	clear(list)
	return list[:0]
}
