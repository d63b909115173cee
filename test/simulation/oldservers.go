package simulation

import (
	"fmt"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/hashing"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/table"
)

// oldWorld is the servers that a script imports from, and the clients that still use them.
type oldWorld struct {
	world   *world
	servers map[string]*memcached
	listed  table.OldServers
	home    hashing.Home
	client  *client
	// goal is the spec's, or nil. Old clients write only while they may, which a user learns from the status.
	goal        *table.ImportGoal
	mayWrite    bool
	lostMembers []lostMember
}

// lostMember has lost all its copies, which alone knew of the writes that had failed at an old server.
type lostMember struct {
	at    time.Duration
	share table.Share
}

// hasForgotten may be asked of nil.
func (o *oldWorld) hasForgotten(write, read *operation) bool {
	return o != nil && slices.ContainsFunc(o.lostMembers, func(lost lostMember) bool {
		return write.returned < lost.at && lost.at < read.returned && lost.share.Contains(table.Hash([]byte(write.key)))
	})
}

func (w *world) startOldWorld() {
	o := &oldWorld{world: w, servers: map[string]*memcached{}, listed: table.OldServers{Addresses: []string{"old0", "old1"}, Client: "gomemcache"}, mayWrite: true}
	o.home, o.goal, w.old = hashing.New(o.listed.Client, o.listed.Addresses), &table.ImportGoal{OldServers: o.listed}, o
	for _, name := range o.listed.Addresses {
		o.servers[name] = &memcached{process: w.newProcess(name, &node{name: name}), items: map[string]item{}}
		for _, key := range keys {
			if o.serverOf(key) != o.servers[name] {
				// No client would find it there.
				o.servers[name].store(key, "stray", 0)
			}
		}
	}
	o.client = &client{router: &router{process: w.newProcess("old client", &node{name: "old clients"})}}
	o.client.router.every(40*time.Millisecond, o.use)
}

func (o *oldWorld) serverOf(key string) *memcached {
	return o.servers[o.listed.Addresses[o.home([]byte(key))]]
}

// use has an old client make a request. It keeps away from a key whose failed write may yet land.
func (o *oldWorld) use() {
	w := o.world
	key, verb := keys[w.random.IntN(len(keys))], []string{get, get, set, add, appendTo, deleteItem}[w.random.IntN(6)]
	if o.goal == nil || w.history.isClosed || !o.serverOf(key).isRunning() || o.hasFailedWrite(key) || verb != get && !o.mayWrite {
		return
	}
	asked := call{operation: w.history.begin(o.client, verb, key, w.now)}
	w.history.end(asked.operation, o.serverOf(key).execute(asked.command()), w.now)
	w.log("an old client has %s: %q", asked.command(), asked.reply)
}

func (o *oldWorld) hasFailedWrite(key string) bool {
	return slices.ContainsFunc(o.world.history.byKey[key], func(op *operation) bool {
		return op.isWrite() && op.failed() && (op.returned != never || op.client.router.isDead())
	})
}

func (o *oldWorld) describe(into *routed.Cluster) {
	if into.Import = o.goal; o.goal != nil && !o.goal.Copies && into.Table != nil && into.IsForwarding() {
		o.mayWrite = true
	}
}

// noteEnd lets the keys be lost that only an old server had when the import ended.
func (o *oldWorld) noteEnd() {
	w := o.world
	isBlocked := slices.ContainsFunc(w.cluster.pods, func(p *pod) bool { return p.report != nil && p.report.Import != nil && p.report.Import.Blocked })
	for _, key := range keys {
		isUnderWay := slices.ContainsFunc(w.history.byKey[key], func(op *operation) bool { return op.isWrite() && op.failed() })
		if w.Promise == NothingStale && (isBlocked || isUnderWay) {
			w.history.allowLossOf(key, w.now)
		}
	}
}

func (o *oldWorld) do(step Step) {
	w := o.world
	server := o.servers[o.listed.Addresses[step.Number%len(o.servers)]]
	switch step.Action {
	case "forward", "copy":
		if o.goal != nil {
			o.goal = &table.ImportGoal{OldServers: o.listed, Copies: step.Action == "copy"}
			o.mayWrite = o.mayWrite && !o.goal.Copies
		}
	case "end":
		// An end before Copy leaves the cache empty.
		if w.runUntil(recoveryLimit/4, func() bool {
			return o.goal == nil || o.goal.Copies && w.operator.tables[len(w.operator.tables)-1].IsCopying()
		}) {
			o.goal = nil
		}
	case "stall":
		w.freeze(step.For, server.process)
	case "cut":
		if a := w.findCopy("primary", step.Number); a != nil {
			w.cut(step.For, server.process, a.process)
		}
	case "restart":
		for _, conn := range server.clients {
			conn.close()
		}
		clear(server.items)
		for _, key := range keys {
			if o.serverOf(key) == server {
				w.history.allowLossOf(key, w.now)
			}
		}
	default:
		w.fail("the script has the unknown action %q", step.Action)
	}
}

// readEveryKey counts what the old servers hold as read, since a user may go back to them.
func (o *oldWorld) readEveryKey(reader *client) {
	w := o.world
	for _, key := range keys {
		read := call{operation: w.history.begin(reader, get, key, w.now)}
		read.reply, read.returned, read.isFinal = o.serverOf(key).execute(read.command()), w.now, true
	}
}

// oldLink is a replica.OldLink.
type oldLink struct {
	dialer
	agent    *agent
	known    *replica.OldServer
	server   *memcached
	listings int
}

func (a *agent) Import(known *replica.OldServer) replica.OldLink {
	l := &oldLink{agent: a, known: known, server: a.world.old.servers[known.Address]}
	l.dialer = dialer{
		from: a.process, find: func() *process { return l.server.process },
		accept: func(theirs *socket) { l.server.clients = append(l.server.clients, theirs) },
		opened: func(*socket) { a.handle(func() { a.replica.OldOpened(known, false) }) },
		closed: func() { a.handle(func() { a.replica.OldClosed(known) }) },
	}
	l.dial()
	return l
}

// ask gives the connection up where a partition keeps a command for longer than the kernel would try.
func (l *oldLink) ask(what string, command func() replica.Answer) {
	a, conn, hasArrived := l.agent, l.socket, false
	conn.out.send(func() {
		hasArrived = true
		answer := command()
		a.world.log("%s runs for %s: %s: %q %s", l.server.name, a.name, what, answer.Reply, answer.Item.Value)
		conn.in.send(func() { a.handle(func() { a.replica.OldAnswered(l.known, &answer) }) })
	})
	var check func()
	check = func() {
		switch {
		case hasArrived || conn.out.closed:
		case a.reaches(l.server.process):
			a.world.after(100*time.Millisecond, check)
		default:
			conn.out.closed = true
			(&pipe{from: a.process, to: a.process}).send(conn.ended)
		}
	}
	a.world.after(replica.SendLimit, check)
}

func (l *oldLink) Execute(command, _ []byte) {
	text := string(command)
	l.ask(text, func() replica.Answer {
		reply := l.server.execute(text)
		return replica.Answer{Reply: []byte(reply), IsMiss: reply == absent}
	})
}

func (l *oldLink) Fetch(key []byte) {
	name := string(key)
	l.ask("fetch "+name, func() replica.Answer { return replica.Answer{Item: l.server.fetch(name)} })
}

func (l *oldLink) Delete(key []byte) { l.Execute(fmt.Appendf(nil, "%s %s 0 0", deleteItem, key), nil) }
func (l *oldLink) Use([]byte)        { l.Ping() }
func (l *oldLink) Stop()             { l.stop() }

func (l *oldLink) Ping() {
	l.ask("ping", func() replica.Answer { return replica.Answer{Reply: []byte(done)} })
}

// Flush is never delayed here.
func (l *oldLink) Flush(time.Duration) {
	l.ask(flushAll, func() replica.Answer {
		clear(l.server.items)
		return replica.Answer{}
	})
}

func (l *oldLink) List(wanted func(key []byte) bool) {
	askBesideTheLoop(wanted)
	l.listings++
	a, number := l.agent, l.listings
	(&pipe{from: a.process, to: l.server.process}).send(func() {
		keys := listing(slices.DeleteFunc(l.server.keys(), func(key string) bool { return !wanted([]byte(key)) }))
		a.world.after(a.world.between(0, 300*time.Millisecond), func() {
			(&pipe{from: l.server.process, to: a.process}).send(func() {
				if number == l.listings && !l.stopped {
					a.handle(func() { a.replica.OldListed(l.known, &keys) })
				}
			})
		})
	})
}
