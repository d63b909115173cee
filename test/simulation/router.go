package simulation

import (
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/router/route"
	"github.com/example/memcached-operator/internal/table"
)

const (
	clientsPerRouter = 2
	// maxPendingBytes is a few keys, so that a long failure overflows it.
	maxPendingBytes = 1200
)

// router is the host of a real route.Router, with its clients.
type router struct {
	*process
	run   table.Run
	route *route.Router

	control  control
	reported contract.RouterReport
	// report is what the operator has heard, and heard when it last did.
	report *contract.RouterReport
	heard  time.Duration
	// wasHarmed is set once the script has done something to it or its node.
	wasHarmed bool
}

func (w *world) startRouter(on *node) *router {
	w.cluster.runs++
	r := &router{run: table.Run(w.cluster.runs)}
	r.process = w.newProcess(fmt.Sprint("router", r.run), on)
	options := route.Options{Connect: r.connect, MaxPendingBytes: 1 << 20}
	// An overflow cannot flush an old server.
	if w.Full && w.old == nil {
		options.MaxPendingBytes = maxPendingBytes
	}
	options.TookUp = func(next *table.Table) { w.log("%s takes up table %d", r.name, next.Epoch) }
	r.route = route.New(options, r.clock())
	r.route.SetPlace(on.name, on.zone)
	r.control = w.operator.call(r.process, func(next *table.Table) {
		r.route.At(r.clock())
		r.route.SetTable(next)
	})
	r.every(route.Tick, func() {
		r.route.At(r.clock())
		r.route.Advance()
		if report := r.route.Report(); r.control.isBeatDue() || report.Epoch != r.reported.Epoch || !slices.Equal(report.Unreached, r.reported.Unreached) {
			r.reported = report
			r.control.send(func() { r.report, r.heard = &report, w.now })
		}
	})
	for range clientsPerRouter {
		(&client{router: r}).think()
	}
	return r
}

func (r *router) isReady() bool {
	return r.route.Table().Placement.Count() > 0
}

func (r *router) exit() {
	for _, target := range r.route.Targets() {
		target.Link().Stop()
	}
	r.dead = true
}

// link is a route.Link.
type link struct {
	router           *router
	target           *route.Target
	to               *agent
	agent, memcached dialer
}

func (r *router) connect(target *route.Target) route.Link {
	to := r.world.cluster.agents[target.Run]
	l := &link{router: r, target: target, to: to}
	tell := func(event func(*route.Target)) {
		r.route.At(r.clock())
		event(target)
	}
	l.agent = dialer{
		from: r.process, find: to.listener,
		accept: func(theirs *socket) { to.accept(replica.Link{Run: r.run, Role: replica.Router}, theirs) },
		opened: func(ours *socket) {
			ours.receive = l.receive
			tell(r.route.AgentOpened)
		},
		closed: func() { tell(r.route.AgentClosed) },
	}
	l.memcached = dialer{
		from: r.process,
		find: func() *process {
			if to.isDead() {
				return nil
			}
			return to.memcached.process
		},
		accept: func(theirs *socket) { to.memcached.clients = append(to.memcached.clients, theirs) },
		opened: func(*socket) { tell(r.route.MemcachedOpened) },
		closed: func() { tell(r.route.MemcachedClosed) },
	}
	l.agent.dial()
	l.memcached.dial()
	return l
}

func (l *link) receive(message peer.Message) {
	r := l.router
	if r.world.trace != nil {
		r.world.log("%s gets from %s: %s", r.name, l.to.name, describe(message))
	}
	r.route.At(r.clock())
	if err := r.route.Receive(l.target, message); err != nil {
		r.world.fail("%s refused a message: %v", r.name, err)
	}
}

func (l *link) Send(message peer.Message) { l.agent.socket.write(message) }
func (l *link) CloseAgent()               { l.agent.hangUp() }
func (l *link) CloseMemcached()           { l.memcached.hangUp() }

func (l *link) Stop() {
	if l.agent.socket != nil {
		l.agent.socket.lingers = true
	}
	l.agent.stop()
	l.memcached.stop()
}

func (l *link) Forward(c route.Call, request *peer.Request) {
	request.Command = []byte(c.(*call).command())
	l.Send(request)
}

func (l *link) Read(c route.Call) {
	asked, ours, r := c.(*call), l.memcached.socket, l.router
	ours.out.send(func() {
		reply, outcome := l.to.memcached.execute(asked.command()), route.Hit
		if reply == absent {
			outcome = route.Miss
		}
		ours.in.send(func() {
			r.route.At(r.clock())
			if r.route.ReadAnswered(l.target, outcome) {
				asked.servedBy = l.to.name
				asked.end(reply)
			}
		})
	})
}

// client asks, waits for its replies, and thinks. At times it sends several requests for one key at once.
type client struct {
	router   *router
	inFlight int
}

func (c *client) think() {
	w := c.router.world
	pause := w.between(0, 200*time.Millisecond)
	if w.now < w.busyUntil || w.chance(3) {
		pause = w.between(0, 8*time.Millisecond)
	}
	w.after(pause, c.ask)
}

func (c *client) ask() {
	r, w := c.router, c.router.world
	if r.isDead() || w.history.isClosed {
		return
	}
	if !r.isRunning() || !r.isReady() {
		w.after(50*time.Millisecond, c.ask)
		return
	}
	key := keys[w.random.IntN(len(keys))]
	// A write never follows a read of its key that is in flight, so a read ends the batch.
	c.inFlight++
	for wrote := false; ; wrote = true {
		verb := []string{get, get, get, get, set, set, add, appendTo, appendTo, deleteItem}[w.random.IntN(10)]
		if w.history.isReadOnly {
			verb = get
		}
		c.start(verb, key, wrote)
		if verb == get || !w.chance(4) {
			break
		}
	}
	c.ended()
}

func (c *client) ended() {
	if c.inFlight--; c.inFlight == 0 {
		c.think()
	}
}

func (c *client) start(verb, key string, inOrder bool) *call {
	r, w := c.router, c.router.world
	next := &call{operation: w.history.begin(c, verb, key, w.now)}
	if w.Full && verb == set && w.chance(8) {
		next.ttl = 1 + w.random.IntN(3)
		w.history.allowLossOf(key, w.now)
	}
	next.request = route.Request{Call: next, Op: peer.Write, Key: []byte(key), Hash: table.Hash([]byte(key)), Replaces: next.replaces()}
	if next.followsWrite = inOrder; verb == get && !inOrder {
		next.request.Op = peer.Read
	}
	c.inFlight++
	w.log("%s begins %s", r.name, next.command())
	r.route.At(r.clock())
	r.route.Start(&next.request)
	return next
}

// call is a route.Call.
type call struct {
	*operation
	request  route.Request
	servedBy string
}

func (c *call) command() string {
	return c.verb + " " + c.key + " " + c.value + " " + strconv.Itoa(c.ttl)
}

func (c *call) Finish(result *peer.Result) { c.end(string(result.Reply)) }
func (c *call) Fail()                      { c.end("") }

func (c *call) end(reply string) {
	r := c.client.router
	r.world.log("%s ends %s: %q %s", r.name, c.command(), reply, c.servedBy)
	if c.returned != never {
		r.world.fail("%s ended a request twice", r.name)
	}
	r.world.history.end(c.operation, reply, r.world.now)
	// The router has no more right to this memory.
	clear(c.request.Key)
	c.client.ended()
}

// flush is the route.Call of one.
type flush struct {
	client *client
	parts  []*operation
	delay  time.Duration
	epoch  int64
	// began and answered are when its client sent it, and had the reply.
	began, answered time.Duration
}

func (r *router) flush(delay time.Duration) {
	w := r.world
	f := &flush{client: &client{router: r}, delay: delay, epoch: r.route.Table().Epoch, began: w.now, answered: never}
	w.flushes = append(w.flushes, f)
	for _, key := range keys {
		f.parts = append(f.parts, w.history.begin(f.client, flushAll, key, w.now+peer.Trimmed(delay)))
	}
	if w.old != nil {
		// Each member flushes the old servers, under each table.
		for range maxLosses {
			w.history.allowLoss(w.now, func(uint64) bool { return true })
		}
	}
	r.route.At(r.clock())
	r.route.Flush(f, delay)
}

func (f *flush) Finish(*peer.Result) { f.end(done) }
func (f *flush) Fail()               { f.end("") }

func (f *flush) end(reply string) {
	w := f.client.router.world
	w.log("the flush ends: %q", reply)
	f.answered = w.now
	returned := w.now
	if f.delay > 0 {
		// Each pod that is told of it counts the rest from when it hears.
		returned += peer.Padded(f.delay) + 4*w.MaxDelay + 200*time.Millisecond
	}
	for _, part := range f.parts {
		w.history.end(part, reply, returned)
	}
	// Until it has ended, it may run again under each new table.
	w.after(returned-w.now, func() {
		if f.delay > 0 && slices.ContainsFunc(w.flushes, func(other *flush) bool { return other != f && other.answered > f.began }) {
			// As in memcached, a flush that runs later takes its place.
			for _, part := range f.parts {
				part.verb = mayLose
			}
		}
		for _, since := range w.operator.tables {
			if since.Epoch > f.epoch {
				w.history.allowLoss(f.parts[0].called, func(uint64) bool { return true })
			}
		}
	})
}
