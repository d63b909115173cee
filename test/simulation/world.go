// Package simulation runs the real rules of routers, agents and the planner together, under one seeded
// scheduler, with a model of memcached, the network and Kubernetes. A Script says what goes wrong, and Run
// checks what the clients saw against the promises in docs/router.md.
package simulation

import (
	"container/heap"
	"fmt"
	"io"
	"math/rand/v2"
	"time"
)

// maxClockSkew is how much faster or slower than true time a clock may run. Two may differ by twice as much.
const maxClockSkew = 0.01

// world is one run. Nothing in it depends on anything but the script.
type world struct {
	Script
	random *rand.Rand
	now    time.Duration
	events events
	// trace is nil unless the run is to be told.
	trace io.Writer

	nodes    []*node
	blocked  []*pipe
	cluster  cluster
	routers  []*router
	operator operator
	standby  standby
	history  history
	// old is nil unless the script imports.
	old *oldWorld
	// busyUntil has clients hurry, so that requests are in flight when it matters.
	busyUntil time.Duration
	// heals are the times at which a node that was cut off is back.
	heals []time.Duration
	// lastWriter is the primary that last sent an entry.
	lastWriter *agent
	flushes    []*flush
	// fills counts the listings that were made to fill a follower.
	fills int
	// hasLostAbsentee is set once a primary has failed while it alone knew what another copy had missed.
	hasLostAbsentee bool
	// breach is the first that was seen while running.
	breach error
}

type event struct {
	at       time.Duration
	sequence int
	run      func()
}

type events struct {
	queue []*event
	count int
}

func (e *events) Len() int      { return len(e.queue) }
func (e *events) Swap(i, j int) { e.queue[i], e.queue[j] = e.queue[j], e.queue[i] }
func (e *events) Push(next any) { e.queue = append(e.queue, next.(*event)) }

func (e *events) Less(i, j int) bool {
	a, b := e.queue[i], e.queue[j]
	return a.at < b.at || a.at == b.at && a.sequence < b.sequence
}

func (e *events) Pop() any {
	last := e.queue[len(e.queue)-1]
	e.queue = e.queue[:len(e.queue)-1]
	return last
}

func (w *world) after(delay time.Duration, run func()) {
	w.events.count++
	heap.Push(&w.events, &event{w.now + delay, w.events.count, run})
}

// runUntil reports whether the condition came about within the limit.
func (w *world) runUntil(limit time.Duration, holds func() bool) bool {
	end := w.now + limit
	for w.breach == nil && w.events.queue[0].at <= end {
		if holds != nil && holds() {
			return true
		}
		next := heap.Pop(&w.events).(*event)
		// Each event has an instant of its own, so that the history shows which came first.
		w.now = max(w.now+1, next.at)
		next.run()
	}
	w.now = max(w.now, end)
	return false
}

func (w *world) between(least, most time.Duration) time.Duration {
	return least + time.Duration(w.random.Int64N(int64(most-least)+1))
}

func (w *world) chance(oneIn int) bool { return w.random.IntN(oneIn) == 0 }

func (w *world) fail(format string, args ...any) {
	if w.breach == nil {
		w.breach = fmt.Errorf("at %v, "+format, append([]any{w.now}, args...)...)
	}
}

func (w *world) log(format string, args ...any) {
	if w.trace != nil {
		_, _ = fmt.Fprintf(w.trace, "%10.4f "+format+"\n", append([]any{w.now.Seconds()}, args...)...)
	}
}

type node struct {
	name, zone string
	dead       bool
	// cordoned counts the drains that keep new pods from it.
	cordoned int
	// cut counts the partitions that have it alone on one side.
	cut int
}

// process is anything that runs on a node.
type process struct {
	world *world
	name  string
	node  *node
	dead  bool
	// frozen counts the stalls that it is in.
	frozen int
	// cutFrom counts, for each process that it cannot reach, the faults that say so.
	cutFrom map[*process]int

	offset time.Duration
	rate   float64
}

func (w *world) newProcess(name string, on *node) *process {
	return &process{
		world: w, name: name, node: on, offset: w.between(time.Second, time.Hour), cutFrom: map[*process]int{},
		rate: 1 + maxClockSkew*float64(w.random.IntN(3)-1),
	}
}

func (p *process) clock() time.Duration {
	return p.offset + time.Duration(float64(p.world.now)*p.rate)
}

func (p *process) isDead() bool    { return p.dead || p.node.dead }
func (p *process) isRunning() bool { return !p.isDead() && p.frozen == 0 }

func (p *process) reaches(other *process) bool {
	isCut := len(p.cutFrom) > 0 && p.cutFrom[other] > 0 || len(other.cutFrom) > 0 && other.cutFrom[p] > 0
	return !isCut && (p.node == other.node || p.node.cut == 0 && other.node.cut == 0)
}

// every calls a function while the process runs, until it is dead.
func (p *process) every(period time.Duration, run func()) {
	var tick func()
	tick = func() {
		if p.isRunning() {
			run()
		}
		if !p.isDead() {
			p.world.after(period, tick)
		}
	}
	p.world.after(p.world.between(0, period), tick)
}
