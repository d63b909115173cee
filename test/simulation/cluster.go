package simulation

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/table"
)

// nodeLostAfter is when Kubernetes gives up the pods of a dead node. Scripts cut none off for so long.
const nodeLostAfter = 25 * time.Second

// cluster is as much of Kubernetes as the planner depends on: it keeps a number of pods running.
type cluster struct {
	world        *world
	size, copies int
	// quotas counts the faults under which a pod is made only once another has ended.
	quotas int

	pods       []*pod
	agents     map[table.Run]*agent
	runs, made int
}

type pod struct {
	name    string
	node    *node
	agent   *agent
	created time.Duration

	terminating  bool
	leavingSince time.Duration
	lost         bool

	// report is what the operator has heard, and heard when it last did.
	report *contract.ReplicaReport
	heard  time.Duration
	// shown is its table, once it has answered the operator's call for that.
	shown   *table.Table
	isAsked bool
}

func (c *cluster) live() []*pod {
	return slices.DeleteFunc(slices.Clone(c.pods), func(p *pod) bool { return p.terminating || p.lost })
}

// reconcile is the Deployment's controller, the scheduler and the kubelets.
func (c *cluster) reconcile() {
	w, live := c.world, c.live()
	switch wanted := c.size * c.copies; {
	case len(live) > wanted:
		victim := live[len(live)-1]
		if w.chance(2) {
			victim = live[w.random.IntN(len(live))]
		}
		c.evict(victim)
	case len(live) < wanted && (c.quotas == 0 || len(c.pods) < wanted):
		c.made++
		created := &pod{name: fmt.Sprint("pod", c.made), node: c.emptiestNode(live), created: w.now}
		c.pods = append(c.pods, created)
		c.startAfter(created, w.between(50*time.Millisecond, time.Second))
		c.reconcile()
	}
}

// emptiestNode prefers the emptiest zone among equals. It knows nothing of members, and at times errs.
func (c *cluster) emptiestNode(live []*pod) (emptiest *node) {
	least := math.MaxInt
	for _, n := range c.world.nodes {
		crowding := c.world.random.IntN(2) + 1000*n.cordoned
		for _, p := range live {
			if p.node == n {
				crowding += 20
			} else if p.node.zone == n.zone {
				crowding += 2
			}
		}
		if c.world.now > time.Second && c.world.chance(16) {
			crowding += 30
		}
		if !n.dead && crowding < least {
			emptiest, least = n, crowding
		}
	}
	return emptiest
}

func (c *cluster) startAfter(p *pod, delay time.Duration) {
	c.world.after(delay, func() {
		if p.terminating {
			c.end(p)
		} else if !p.node.dead && slices.Contains(c.pods, p) {
			p.agent, p.shown, p.isAsked = c.world.startAgent(p), nil, false
			c.world.log("%s starts %s on %s", p.name, p.agent.name, p.node.name)
		}
	})
}

func (c *cluster) evict(p *pod) {
	if !p.terminating {
		c.world.log("%s is evicted", p.name)
		p.terminating, p.leavingSince = true, c.world.now
	}
}

// end stops a pod, and has Kubernetes forget it.
func (c *cluster) end(p *pod) {
	c.world.log("%s ends", p.name)
	if p.agent != nil {
		p.agent.exit()
	}
	c.forget(p)
}

func (c *cluster) forget(p *pod) {
	c.pods = slices.DeleteFunc(c.pods, func(other *pod) bool { return other == p })
}

func (c *cluster) crashNode(n *node) {
	n.dead = true
	c.world.after(nodeLostAfter, func() {
		for _, p := range c.pods {
			p.lost = p.lost || p.node == n
		}
	})
}

func (c *cluster) describe(into *routed.Cluster) {
	w := c.world
	into.Size, into.Copies, into.SpreadDelay = c.size, c.copies, w.operator.spreadDelay
	for _, n := range w.nodes {
		if !n.dead && n.cordoned == 0 && n.cut == 0 && c.quotas == 0 {
			into.Nodes = append(into.Nodes, routed.Place{Node: n.name, Zone: n.zone})
		}
	}
	for _, p := range c.pods {
		server := routed.Server{Pod: p.name, Name: p.name, IP: "10.0.0.1", Place: routed.Place{Node: p.node.name, Zone: p.node.zone}, Enlisted: p.agent != nil}
		if w.now-p.heard < hearingTimeout {
			server.Report = p.report
		}
		switch {
		case p.lost:
			server.Fate = routed.Lost
		case p.terminating:
			server.Fate, server.LeavingSince = routed.Leaving, wallClock(p.leavingSince)
			if w.Seed%4 == 3 {
				// Only the planner hears of it, so every promise still holds.
				server.Notice = []time.Duration{10, 30, 30, 120}[p.leavingSince/time.Millisecond%4] * time.Second
			}
		case p.agent == nil:
			into.StartingSince = wallClock(p.created)
		}
		into.Servers = append(into.Servers, server)
	}
}

func wallClock(at time.Duration) time.Time {
	return time.Unix(1, 0).Add(at)
}
