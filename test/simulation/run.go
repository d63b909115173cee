package simulation

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/table"
)

const (
	workers, zones, routers = 4, 3, 2
	// momentTimeout is how long a step waits for its moment, which may never come.
	momentTimeout = 3 * time.Second
	// recoveryLimit is how long after its last fault the cache may take to come to rest.
	recoveryLimit = 2 * time.Minute
)

// soundDelay is the most that a message takes while the cache starts, and comes to rest. A slower network is a fault.
const soundDelay = 40 * time.Millisecond

// Run plays a script, and returns the first breach of a promise. It tells trace, if that is not nil, all that happens.
func Run(script Script, trace io.Writer) (breach error) {
	defer func() {
		if cause := recover(); cause != nil && trace == nil {
			breach = fmt.Errorf("a panic: %v", cause)
		} else if cause != nil {
			panic(cause)
		}
	}()
	w := newWorld(script, trace)
	w.MaxDelay = min(script.MaxDelay, soundDelay)
	if !w.runUntil(recoveryLimit, w.isWhole) {
		return errors.Join(w.breach, fmt.Errorf("the cache never started: %s", w.operator.waiting))
	}
	w.MaxDelay = script.MaxDelay
	w.runUntil(300*time.Millisecond, nil)
	var faultsEnd time.Duration
	for _, step := range script.Steps {
		w.awaitMoment(step.When)
		w.runUntil(step.Delay, nil)
		w.do(step)
		faultsEnd = max(faultsEnd, w.now+step.For)
	}
	w.runUntil(faultsEnd-w.now+time.Second, nil)
	if err := w.comeToRest(); w.breach != nil || err != nil {
		return errors.Join(w.breach, err)
	}
	return w.check()
}

// isWhole is true of a settled cache in which each member has its copies.
func (w *world) isWhole() bool {
	return w.operator.isSettled() && !slices.ContainsFunc(w.operator.stored.Members, func(m table.Member) bool { return len(m.Copies) < w.cluster.copies })
}

func newWorld(script Script, trace io.Writer) *world {
	w := &world{Script: script, random: rand.New(rand.NewPCG(script.Seed, 2)), trace: trace, history: history{byKey: map[string][]*operation{}}}
	for i := range workers {
		w.nodes = append(w.nodes, &node{name: fmt.Sprint("node", i), zone: fmt.Sprint("zone", i%zones)})
	}
	w.cluster = cluster{world: w, size: script.Size, copies: script.Copies, agents: map[table.Run]*agent{}}
	if script.imports() {
		w.startOldWorld()
	}
	controlPlane := &node{name: "control-plane"}
	w.operator.process, w.operator.spreadDelay = w.newProcess("operator", controlPlane), w.between(0, 2*time.Second)
	w.standby = standby{process: w.newProcess("standby", controlPlane), heard: map[string]heardReport{}}
	w.operator.every(500*time.Millisecond, w.operator.planSoon)
	w.standby.every(500*time.Millisecond, w.standby.plan)
	for i := range routers {
		w.routers = append(w.routers, w.startRouter(w.nodes[i]))
	}
	w.newProcess("kubernetes", controlPlane).every(200*time.Millisecond, func() {
		w.cluster.reconcile()
		for i, r := range w.routers {
			if spare := w.nodes[w.random.IntN(workers)]; r.isDead() && !spare.dead {
				w.routers[i] = w.startRouter(spare)
				w.routers[i].wasHarmed = spare.cut > 0
			}
		}
		if w.Full && w.chance(4) {
			w.evictItem()
		}
	})
	return w
}

func (w *world) awaitMoment(when string) {
	if when == "after" {
		return
	}
	began := w.operator.tables[len(w.operator.tables)-1]
	w.lastWriter = nil
	w.runUntil(momentTimeout, func() bool {
		switch latest := w.operator.tables[len(w.operator.tables)-1]; when {
		case "asking":
			return !w.routers[0].route.IsIdle()
		case "writing":
			return w.lastWriter != nil
		case "filling":
			return latest.Move != nil
		case "joining":
			return latest.Move != nil && latest.Move.Joining
		case "completed":
			return latest.Completed != began.Completed
		default:
			return latest != began
		}
	})
}

// comeToRest waits for a settled table and for the last request, and then reads every key through every router.
func (w *world) comeToRest() error {
	isAtRest := func() bool {
		return w.operator.isSettled() && !slices.ContainsFunc(w.routers, func(r *router) bool {
			report := r.route.Report()
			return r.isDead() || report.Epoch != w.operator.stored.Epoch || len(report.Unreached) > 0 || w.history.isClosed && !r.route.IsIdle()
		})
	}
	slowest := w.MaxDelay
	w.MaxDelay = min(slowest, soundDelay)
	for _, isClosed := range []bool{false, true} {
		w.history.isClosed = isClosed
		w.runUntil(300*time.Millisecond+slowest, nil)
		for end := w.now + recoveryLimit; !isAtRest(); w.runUntil(100*time.Millisecond, nil) {
			if w.now > end || w.breach != nil {
				return fmt.Errorf("the cache never came to rest: %s", w.operator.waiting)
			}
		}
	}
	for _, r := range w.routers {
		reader := &client{router: r}
		for _, key := range keys {
			for tries := 0; tries < 20 && w.breach == nil; tries++ {
				read := reader.start(get, key, false)
				w.runUntil(recoveryLimit, func() bool { return reader.inFlight == 0 })
				if read.isFinal = !read.failed() || tries == 19; read.isFinal {
					break
				}
				w.runUntil(200*time.Millisecond, nil)
			}
		}
	}
	if w.readEveryCopy(); w.operator.stored.Import != nil {
		w.old.readEveryKey(&client{router: w.routers[0]})
	}
	return nil
}

// readEveryCopy counts what each copy in sync holds as read, since some router might be nearest to it.
func (w *world) readEveryCopy() {
	final, reader := w.operator.stored, &client{router: w.routers[0]}
	for _, key := range keys {
		for _, c := range final.Members[final.Placement.Home(table.Hash([]byte(key)))].Copies {
			if a := w.cluster.agents[c.Run]; a.isReadable() {
				if found, exists := a.memcached.lookUp(key); exists {
					read := w.history.begin(reader, get, key, w.now)
					read.reply, read.returned, read.isFinal = found.value, w.now, true
				}
			}
		}
	}
}
