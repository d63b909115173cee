package simulation

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/table"
)

const (
	beatPeriod = time.Second
	// hearingTimeout is how long the operator goes by the last report of a pod that has gone silent.
	hearingTimeout = 5 * time.Second
)

// operator runs the real planner on what it has heard, and stores each table by a conditional write.
type operator struct {
	*process
	// stored is what the API server has. Every table that it ever had is in tables.
	stored *table.Table
	tables []*table.Table
	orders []func(*table.Table)
	// isDue is set while a plan is about to be made.
	isDue       bool
	waiting     string
	spreadDelay time.Duration
}

// control is a pod's end of the operator's connection to it.
type control struct {
	in, out *pipe
	sent    time.Duration
}

func (o *operator) call(to *process, takeUp func(*table.Table)) control {
	orders := &pipe{from: o.process, to: to}
	give := func(next *table.Table) { orders.send(func() { takeUp(next) }) }
	standby := &o.world.standby
	standby.listeners = append(standby.listeners, listener{&pipe{from: standby.process, to: to}, takeUp})
	if o.orders = append(o.orders, give); o.stored != nil {
		give(o.stored)
	}
	return control{in: orders, out: &pipe{from: to, to: o.process}}
}

func (c *control) isBeatDue() bool {
	return c.sent == 0 || c.out.from.world.now-c.sent >= beatPeriod
}

func (c *control) send(note func()) {
	w := c.out.from.world
	c.sent = w.now
	c.out.send(func() {
		note()
		w.operator.planSoon()
	})
}

func (o *operator) planSoon() {
	if !o.isDue {
		o.isDue = true
		o.world.after(o.world.between(0, 20*time.Millisecond), o.plan)
	}
}

func (o *operator) plan() {
	w := o.world
	if o.isDue = false; !o.isRunning() {
		return
	}
	facts := routed.Cluster{Now: wallClock(w.now), Table: o.stored}
	w.cluster.describe(&facts)
	isLost := o.stored == nil || o.stored != o.tables[len(o.tables)-1]
	for i, p := range slices.Clone(w.cluster.pods) {
		if report := facts.Servers[i].Report; report != nil && report.Hung {
			w.after(time.Second, func() { w.cluster.end(p) })
		}
		if !isLost {
			p.shown, p.isAsked = nil, false
		} else if o.askForTable(p); p.shown == nil {
			facts.Servers[i].Report = nil
		} else if p.shown.Epoch > 0 && (facts.Reported == nil || p.shown.Epoch > facts.Reported.Epoch) {
			facts.Reported = p.shown
		}
	}
	if isLost {
		facts.Table = nil
	}
	for _, r := range w.routers {
		if r.report != nil && w.now-r.heard < hearingTimeout {
			facts.Routers = append(facts.Routers, *r.report)
		}
	}
	if w.old != nil {
		w.old.describe(&facts)
	}
	decision := routed.Decide(facts)
	if at := slices.IndexFunc(w.cluster.pods, func(p *pod) bool { return decision.Evict != nil && p.name == decision.Evict.Pod }); at >= 0 {
		w.cluster.evict(w.cluster.pods[at])
	}
	o.waiting = decision.Waiting
	o.write(decision)
}

// write stores a decision's table, unless another has been stored meanwhile.
func (o *operator) write(decision routed.Decision) {
	w, basis := o.world, o.stored
	if decision.Table == nil {
		return
	}
	w.after(w.between(time.Millisecond, 10*time.Millisecond)+w.latency(o.process, o.process), func() {
		if o.stored == basis {
			o.store(decision)
		}
	})
}

// askForTable goes behind every table that the pod has been sent.
func (o *operator) askForTable(p *pod) {
	if a := p.agent; a != nil && !a.isDead() && !p.isAsked {
		p.isAsked = true
		a.control.in.send(func() {
			shown := a.replica.Table()
			a.control.send(func() {
				if p.isAsked {
					p.shown = shown
				}
			})
		})
	}
}

func (o *operator) store(decision routed.Decision) {
	w := o.world
	next, err := table.Decode(decision.Table.Encode())
	if err != nil {
		w.fail("the planner made a table that no pod can follow: %v: %s", err, decision.Table.Encode())
		return
	}
	w.log("TABLE %s %s", next.Encode(), decision.Why)
	if len(o.tables) > 0 {
		last := o.tables[len(o.tables)-1]
		if o.noteLosses(last, next); last.Import != nil && next.Import == nil {
			w.old.noteEnd()
		}
		if next.Failovers > last.Failovers && slices.ContainsFunc(last.Members, func(m table.Member) bool { return len(m.Absent) > 0 }) {
			w.hasLostAbsentee = true
		}
	}
	for index, member := range next.Members {
		for i, c := range member.Copies {
			if next.Move == nil && slices.ContainsFunc(member.Copies[:i], func(other table.Copy) bool { return other.Node == c.Node }) {
				w.fail("two copies of member %d share %s", index, c.Node)
			}
		}
	}
	w.standby.pass(next)
	o.stored, o.tables, w.busyUntil = next, append(o.tables, next), w.now+40*time.Millisecond
	for _, give := range o.orders {
		give(next)
	}
	o.planSoon()
}

// noteLosses lets a member's keys be lost once its last copy is given up, which must not have been healthy.
func (o *operator) noteLosses(before, after *table.Table) {
	w := o.world
	for index, member := range before.Members {
		if !before.Placement.Has(index) || after.Completed != before.Completed || slices.ContainsFunc(member.Copies, func(c table.Copy) bool {
			_, now := after.Find(c.Run)
			return !c.Filling && now.Run != 0
		}) {
			continue
		}
		if last := w.cluster.agents[member.Copies[0].Run]; !last.wasHarmed || w.Promise >= NothingLost {
			w.fail("the planner gave up the items of member %d, in %s", index, last.name)
		}
		if after.Import == nil {
			w.history.allowLoss(w.now, table.Share{Placement: before.Placement, Member: index}.Contains)
		} else {
			w.old.lostMembers = append(w.old.lostMembers, lostMember{w.now, table.Share{Placement: before.Placement, Member: index}})
		}
	}
}

// isSettled is true of a table that has a running pod for every member, and no other.
func (o *operator) isSettled() bool {
	t, cluster := o.stored, &o.world.cluster
	if t == nil || t != o.tables[len(o.tables)-1] || t.Move != nil || t.Placement.Count() != cluster.size || t.Placement.Size != cluster.size {
		return false
	}
	if old := o.world.old; old != nil && ((old.goal == nil) != (t.Import == nil) || old.goal != nil && old.goal.Copies != t.Import.Copied) {
		return false
	}
	return !slices.ContainsFunc(t.Members, func(member table.Member) bool {
		return slices.ContainsFunc(member.Copies, func(c table.Copy) bool {
			a := cluster.agents[c.Run]
			return c.Fence != nil || !a.isRunning() || a.pod.terminating || !slices.Contains(cluster.pods, a.pod) || a.replica.Table().Epoch != t.Epoch
		})
	})
}
