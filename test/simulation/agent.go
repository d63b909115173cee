package simulation

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// agent is the host of a real replica, for one run of the model memcached.
type agent struct {
	*process
	pod       *pod
	replica   *replica.Replica
	memcached *memcached
	// toMemcached and fromMemcached are its pipeline.
	toMemcached, fromMemcached *pipe

	sockets map[replica.Link]*socket
	dialers map[table.Run]*dialer
	// listings counts them, since only the last is answered.
	listings   int
	lastPermit time.Duration

	control   control
	toStandby *pipe
	reported  contract.ReplicaReport
	// wasHarmed is set once the script has done something to it that may cost it its place.
	wasHarmed bool
}

func (w *world) startAgent(in *pod) *agent {
	w.cluster.runs++
	run := table.Run(w.cluster.runs)
	a := &agent{process: w.newProcess(fmt.Sprint("run", run), in.node), pod: in, sockets: map[replica.Link]*socket{}, dialers: map[table.Run]*dialer{}}
	a.wasHarmed = in.node.cut > 0
	a.memcached = &memcached{process: w.newProcess(a.name+"/memcached", in.node), items: map[string]item{}}
	a.toMemcached, a.fromMemcached = &pipe{from: a.process, to: a.memcached.process}, &pipe{from: a.memcached.process, to: a.process}
	a.replica = replica.New(replica.Options{Run: run, MoveTimeout: contract.DefaultMoveTimeout}, a, a.clock())
	a.control = w.operator.call(a.process, func(next *table.Table) { a.handle(func() { a.replica.SetTable(next) }) })
	a.toStandby, w.cluster.agents[run] = &pipe{from: a.process, to: w.standby.process}, a
	a.every(replica.Tick, func() {
		a.handle(func() {})
		a.tick()
	})
	return a
}

// handle passes an event to the replica.
func (a *agent) handle(event func()) {
	before := a.replica.Table()
	a.replica.At(a.clock())
	if event(); a.replica.NeedsRoom() {
		a.replica.SetRoom(0, 0)
	}
	a.replica.Advance()
	if now := a.replica.Table(); now != before {
		a.world.log("%s takes up table %d", a.name, now.Epoch)
		a.syncDialers()
		a.report()
	}
}

func (a *agent) tick() {
	a.syncDialers()
	a.report()
	if a.pod.terminating && !a.replica.IsNeeded() {
		a.world.cluster.end(a.pod)
	}
}

func (a *agent) report() {
	report := a.replica.Report()
	if current := a.replica.Table(); current.Inspector == report.Run {
		// The script has the old clients stop before it asks for Copy.
		report.Inspection = &contract.Inspection{Since: current.Inspected().Since, Passed: true, Quiet: true}
	}
	if a.control.isBeatDue() || !reflect.DeepEqual(&report, &a.reported) {
		a.reported = report
		a.control.send(func() { a.pod.report, a.pod.heard = &report, a.world.now })
		a.toStandby.send(func() { a.world.standby.hear(a.pod.name, report) })
	}
}

func (a *agent) syncDialers() {
	callees := a.replica.Callees()
	if len(callees) == len(a.dialers) && !slices.ContainsFunc(callees, func(c table.Copy) bool { return a.dialers[c.Run] == nil }) {
		return
	}
	for _, run := range slices.Sorted(maps.Keys(a.dialers)) {
		// An ended stream keeps its link for as long as the replica names it.
		if !slices.ContainsFunc(callees, func(c table.Copy) bool { return c.Run == run }) {
			name := replica.Link{Run: run, Role: replica.Callee}
			a.dialers[run].stop()
			delete(a.dialers, run)
			delete(a.sockets, name)
			a.replica.Closed(name)
		}
	}
	for _, callee := range callees {
		if a.dialers[callee.Run] != nil {
			continue
		}
		name, other := replica.Link{Run: callee.Run, Role: replica.Callee}, a.world.cluster.agents[callee.Run]
		a.dialers[callee.Run] = &dialer{
			from: a.process, find: other.listener,
			accept: func(theirs *socket) { other.accept(replica.Link{Run: a.replica.Run, Role: replica.Caller}, theirs) },
			opened: func(ours *socket) { a.open(name, ours) },
			closed: func() { a.lose(name) },
		}
		a.dialers[callee.Run].dial()
	}
}

// isReadable is true while it grants permits.
func (a *agent) isReadable() bool { return a.lastPermit > 0 }

func (a *agent) listener() *process {
	if a.isDead() {
		return nil
	}
	return a.process
}

func (a *agent) accept(name replica.Link, s *socket) {
	a.sockets[name].close()
	s.ended = func() { a.lose(name) }
	a.open(name, s)
}

func (a *agent) open(name replica.Link, s *socket) {
	a.sockets[name] = s
	s.receive = func(message peer.Message) {
		if a.world.trace != nil {
			a.world.log("%s gets from %s: %s", a.name, s.in.from.name, describe(message))
		}
		if request, isRequest := message.(*peer.Request); isRequest && request.Overflow {
			a.world.history.allowLoss(a.world.now, request.Share.Contains)
		}
		a.handle(func() {
			if err := a.replica.Receive(name, message); err != nil {
				a.world.fail("%s refused a message: %v", a.name, err)
			}
		})
	}
	a.handle(func() { a.replica.Opened(name) })
}

func (a *agent) lose(name replica.Link) {
	delete(a.sockets, name)
	a.handle(func() { a.replica.Closed(name) })
}

func (a *agent) links() []replica.Link {
	return slices.SortedFunc(maps.Keys(a.sockets), func(x, y replica.Link) int { return cmp.Or(cmp.Compare(x.Run, y.Run), cmp.Compare(x.Role, y.Role)) })
}

// exit ends the agent and its memcached. Their kernel closes their connections.
func (a *agent) exit() {
	for _, name := range a.links() {
		a.sockets[name].close()
	}
	for _, client := range a.memcached.clients {
		client.close()
	}
	if in := a.pod; !a.isDead() {
		a.control.send(func() { in.report = nil })
		a.toStandby.send(func() { delete(a.world.standby.heard, in.name) })
	}
	a.dead, a.memcached.dead = true, true
}

func (a *agent) Send(to replica.Link, message peer.Message) {
	switch m := message.(type) {
	case *peer.Frame:
		a.world.lastWriter = a
	case *peer.Pong:
		a.lastPermit = m.Permit
	case *peer.Recall:
		a.lastPermit = 0
	}
	a.sockets[to].write(message)
}

func (a *agent) Close(name replica.Link) {
	if name.Role == replica.Callee {
		a.dialers[name.Run].hangUp()
	}
	a.sockets[name].close()
	delete(a.sockets, name)
}

func (a *agent) ask(command func() replica.Answer) {
	a.toMemcached.send(func() {
		answer := command()
		a.fromMemcached.send(func() { a.handle(func() { a.replica.Complete(&answer) }) })
	})
}

func (a *agent) Execute(command, _ []byte) {
	text := string(command)
	a.ask(func() replica.Answer { return replica.Answer{Reply: []byte(a.memcached.execute(text))} })
}

// isShortOfMemory costs the key at a follower, as an eviction does.
func (a *agent) isShortOfMemory(key string) bool {
	if !a.world.Full || !a.world.chance(30) {
		return false
	}
	a.world.history.allowLossOf(key, a.world.now)
	return true
}

func (a *agent) Fetch(key []byte) {
	name := string(key)
	a.ask(func() replica.Answer {
		if a.isShortOfMemory(name) {
			return replica.Answer{NoMemory: true}
		}
		return replica.Answer{Item: a.memcached.fetch(name)}
	})
}

func (a *agent) Store(key []byte, stored *peer.Item) {
	name, value, ttl := string(key), string(stored.Value), stored.TTL
	a.ask(func() replica.Answer {
		if a.isShortOfMemory(name) {
			delete(a.memcached.items, name)
			return replica.Answer{NoMemory: true}
		}
		a.memcached.store(name, value, ttl)
		return replica.Answer{}
	})
}

func (a *agent) Delete(key []byte) {
	name := string(key)
	a.ask(func() replica.Answer {
		delete(a.memcached.items, name)
		return replica.Answer{Reply: []byte(done)}
	})
}

func (a *agent) Use([]byte) { a.Noop() }

func (a *agent) FlushAll() {
	a.ask(func() replica.Answer {
		a.memcached.flush()
		return replica.Answer{}
	})
}

func (a *agent) Noop() {
	a.ask(func() replica.Answer { return replica.Answer{Reply: []byte(done)} })
}

func (a *agent) List(asked replica.Listing) {
	askBesideTheLoop(func(key []byte) bool { return asked.Wanted(table.Hash(key)) })
	a.listings++
	if asked.TimeLeft != 0 {
		a.world.fills++
	}
	number := a.listings
	(&pipe{from: a.process, to: a.memcached.process}).send(func() {
		keys := a.memcached.list(asked)
		a.world.after(a.world.between(0, []time.Duration{time.Millisecond, 300 * time.Millisecond}[a.world.random.IntN(2)]), func() {
			(&pipe{from: a.memcached.process, to: a.process}).send(func() {
				if number == a.listings {
					a.handle(func() { a.replica.Listed(keys) })
				}
			})
		})
	})
}

// askBesideTheLoop calls a listing's filter from another goroutine, as the real agent does. The answers are not
// used: the race detector then finds a filter that reads what the replica goes on to change.
func askBesideTheLoop(isWanted func(key []byte) bool) {
	go func() {
		for _, key := range keys {
			isWanted([]byte(key))
		}
	}()
}

func describe(message peer.Message) string {
	switch m := message.(type) {
	case *peer.Table:
		return fmt.Sprint("table ", m.Epoch)
	case *peer.Request:
		return fmt.Sprintf("request %d.%d op %d %s %q epoch %d floor %d", m.Number, m.Attempt, m.Op, m.Key, m.Command, m.Epoch, m.Floor)
	case *peer.Result:
		return fmt.Sprintf("result %d.%d %s", m.Number, m.Attempt, m.Reply)
	case *peer.Entry:
		return fmt.Sprintf("entry %d kind %d term %d %s=%s mark %d committed %d", m.Number, m.Kind, m.Term, m.Key, m.Item.Value, m.Mark, m.Committed)
	}
	return fmt.Sprintf("%T%+v", message, message)
}
