package simulation

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/table"
)

// do carries a step out. One whose target is not there does nothing.
func (w *world) do(step Step) {
	w.log("STEP %s %s %d for %v", step.Action, step.Target, step.Number, step.For)
	w.busyUntil = w.now + 40*time.Millisecond
	switch step.Target {
	case "cache":
		w.changeCache(step)
	case "table":
		if tables := w.operator.tables; step.Action == "revert" {
			w.operator.stored = tables[max(0, len(tables)-1-step.Number)]
		} else {
			w.operator.stored = nil
		}
	case "operator":
		w.freeze(step.For, w.operator.process)
	case "old":
		w.old.do(step)
	case "router":
		w.harmRouter(step)
	default:
		if target := w.findCopy(step.Target, step.Number); target != nil {
			w.log("that is %s", target.name)
			w.harmCopy(step, target)
		}
	}
}

// during adds to a counter for a time.
func (w *world) during(lasts time.Duration, change func(by int), recovery time.Duration) {
	change(1)
	w.after(lasts, func() {
		change(-1)
		w.busyUntil = w.now + 40*time.Millisecond
		w.unblock(recovery)
	})
}

func (w *world) freeze(lasts time.Duration, processes ...*process) {
	w.during(lasts, func(by int) {
		for _, p := range processes {
			p.frozen += by
		}
	}, 5*time.Millisecond)
}

// retransmission is how long TCP may take to notice that a partition has healed.
const retransmission = 400 * time.Millisecond

func (w *world) cut(lasts time.Duration, one *process, others ...*process) {
	w.during(lasts, func(by int) {
		for _, other := range others {
			one.cutFrom[other] += by
		}
	}, retransmission)
}

func (w *world) changeCache(step Step) {
	switch step.Action {
	case "resize":
		w.cluster.size = step.Number
	case "copies":
		w.cluster.copies = step.Number
	case "quota":
		w.during(step.For, func(by int) { w.cluster.quotas += by }, 0)
	case "stop-writes":
		w.history.isReadOnly = true
	case "count-fills":
		w.fills = 0
	case "expect-no-fill":
		if w.fills > 0 && !w.hasLostAbsentee {
			w.fail("a copy that was away briefly was filled again")
		}
	case "await-rest":
		w.runUntil(recoveryLimit, w.isWhole)
	case "wait":
	default:
		w.fail("the script has the unknown action %q", step.Action)
	}
}

func (w *world) harmRouter(step Step) {
	r := w.routers[step.Number]
	switch step.Action {
	case "flush":
		if r.isRunning() && r.isReady() {
			r.flush(step.For)
		}
	case "freeze":
		r.wasHarmed = true
		w.freeze(step.For, r.process)
	case "crash":
		r.exit()
	default:
		w.fail("the script has the unknown action %q", step.Action)
	}
}

// findCopy counts among the latest table's primaries, followers in sync, or the copies that its move brings in.
// The writer is the primary that last sent an entry.
func (w *world) findCopy(role string, number int) *agent {
	if role == "writer" && w.lastWriter != nil && !w.lastWriter.isDead() {
		return w.lastWriter
	}
	var found []table.Run
	for _, member := range w.operator.tables[len(w.operator.tables)-1].Members {
		for i, c := range member.Copies {
			if c.Filling && role == "taker" || !c.Filling && (i == 0 && role == "primary" || i > 0 && role == "follower") {
				found = append(found, c.Run)
			}
		}
	}
	if len(found) == 0 || w.cluster.agents[found[number%len(found)]].isDead() {
		return nil
	}
	return w.cluster.agents[found[number%len(found)]]
}

func (w *world) harmCopy(step Step, a *agent) {
	// A taker that dies in the instant of its promotion is a primary that dies, which is no planned change.
	if move := w.operator.tables[len(w.operator.tables)-1].Move; step.Action == "crash" && w.Promise >= NothingLost && step.Target == "taker" && move.Joining {
		return
	}
	a.wasHarmed = a.wasHarmed || !slices.Contains([]string{"evict", "drain", "reset", "empty"}, step.Action)
	switch step.Action {
	case "evict":
		w.cluster.evict(a.pod)
	case "drain":
		w.during(step.For, func(by int) { a.node.cordoned += by }, 0)
		for _, p := range w.cluster.pods {
			if p.node == a.node {
				w.cluster.evict(p)
			}
		}
	case "reset":
		for _, name := range a.links() {
			if w.chance(2) {
				a.sockets[name].reset()
			}
		}
	case "empty":
		clear(a.memcached.items)
	case "stall":
		w.freeze(step.For, a.memcached.process)
	case "freeze":
		w.freeze(step.For, a.process)
	case "hang":
		w.freeze(step.For, a.process, a.memcached.process)
	case "crash":
		a.exit()
		w.cluster.startAfter(a.pod, step.For)
	case "crash-node":
		if slices.ContainsFunc(w.nodes, func(n *node) bool { return n.dead }) {
			return
		}
		w.harmNode(a.node)
		w.cluster.crashNode(a.node)
	default:
		w.partition(step, a)
	}
}

func (w *world) partition(step Step, a *agent) {
	switch step.Action {
	case "cut-node":
		w.harmNode(a.node)
		w.heals = append(w.heals, w.now+step.For)
		w.during(step.For, func(by int) { a.node.cut += by }, retransmission)
	case "cut-peers":
		for _, p := range w.cluster.pods {
			if p.agent != nil && p.agent != a {
				p.agent.wasHarmed = true
				w.cut(step.For, a.process, p.agent.process)
			}
		}
	case "cut-routers":
		w.cut(step.For, w.routers[step.Number%len(w.routers)].process, a.process, a.memcached.process)
	case "isolate":
		// It is left with one router, and only its peers can tell either of them of a table.
		near := w.routers[0].process
		w.cut(step.For, w.operator.process, a.process, near)
		w.cut(step.For, w.standby.process, a.process, near)
		w.cut(step.For, a.process, w.routers[1].process)
		for _, p := range w.cluster.pods {
			if p.agent != nil && p.agent != a {
				w.cut(step.For, near, p.agent.process)
			}
		}
	case "delay-reads":
		for _, r := range w.routers {
			w.cut(step.For, r.process, a.memcached.process)
		}
	case "cut-operator":
		w.cut(step.For, a.process, w.operator.process)
	default:
		w.fail("the script has the unknown action %q", step.Action)
	}
}

func (w *world) harmNode(n *node) {
	for _, a := range w.cluster.agents {
		a.wasHarmed = a.wasHarmed || a.node == n
	}
	for _, r := range w.routers {
		r.wasHarmed = r.wasHarmed || r.node == n
	}
}

// evictItem takes one from one copy, as a full memcached does.
func (w *world) evictItem() {
	if p := w.cluster.pods; len(p) > 0 && !w.history.isClosed {
		if a, key := p[w.random.IntN(len(p))].agent, keys[w.random.IntN(len(keys))]; a != nil && a.memcached.items[key].value != "" {
			delete(a.memcached.items, key)
			w.history.allowLossOf(key, w.now)
		}
	}
}
