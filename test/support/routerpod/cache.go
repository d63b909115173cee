package routerpod

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// Cache is the pods of a routed cache. The real planner makes its tables, but only when the spec has it take a step.
type Cache struct {
	Keys contract.Keys
	// TLS is for the members that are made from now on.
	TLS bool
	table.Settings

	// Routers are those that are given tables.
	Routers []*Pod

	mutex sync.Mutex
	table *table.Table
	goal  *table.ImportGoal
	// facts are those of the last step.
	facts routed.Cluster
	// wanted are the pods that should be members, in order. servers has those that have been, too.
	wanted, servers []*Pod
}

// NewCache returns a cache with keys of its own, and no pods.
func NewCache() *Cache {
	return &Cache{Keys: agentpod.NewCache().Keys, Settings: table.Settings{Copies: 1}}
}

// StartMembers starts so many pods, which are in no table yet.
func (c *Cache) StartMembers(memcachedProgram string, count int) (pods []*Pod) {
	GinkgoHelper()
	for range count {
		pods = append(pods, c.NewMember(memcachedProgram).Start())
	}
	return pods
}

// Serve starts the routers, and settles them on the members.
func (c *Cache) Serve(members []*Pod, routers ...*Pod) {
	GinkgoHelper()
	c.MoveTo(members...)
	c.Routers = routers
	for _, router := range routers {
		router.Start().Give(c.Table())
		Eventually(realmemcached.Connect).WithArguments(router.Address()).Should(Succeed())
		Eventually(router.Report).Should(HaveField("Router.Unreached", BeEmpty()))
	}
}

// Table is the latest.
func (c *Cache) Table() *table.Table {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.table
}

// Member is the primary of one, or nil where it is vacant.
func (c *Cache) Member(index int) *Pod {
	if current := c.Table(); current.Placement.Has(index) {
		return c.servers[slices.IndexFunc(c.servers, func(pod *Pod) bool { return pod.UID() == current.Primary(index).Pod })]
	}
	return nil
}

// Want says which pods should be the members. Any other that is one counts as terminating.
func (c *Cache) Want(members ...*Pod) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.wanted = members
	c.servers = append(slices.Clone(members), slices.DeleteFunc(c.servers, func(pod *Pod) bool { return slices.Contains(members, pod) })...)
}

// Change alters the settings while the cache is being operated.
func (c *Cache) Change(settings func(*table.Settings)) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	settings(&c.Settings)
}

// Import says which import there should be, or with nil that there should be none.
func (c *Cache) Import(goal *table.ImportGoal) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.goal = goal
}

// Facts are what the planner last decided from.
func (c *Cache) Facts() *routed.Cluster {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return new(c.facts)
}

// Step has the planner decide once, and sends any new table to every pod.
func (c *Cache) Step() routed.Decision {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	facts := routed.Cluster{Now: time.Now(), Size: len(c.wanted) / c.Copies, Settings: c.Settings, Table: c.table, Import: c.goal}
	for _, pod := range c.servers {
		server := routed.Server{Pod: pod.UID(), Name: pod.UID(), IP: pod.Speaker().Config.Host, Enlisted: true, LeavingSince: facts.Now}
		server.Node, server.Zone = pod.Config.Host, pod.Zone
		if replica := pod.Replica(); pod.hasEnded() {
			server.Fate = routed.Ended
		} else if replica.Run != 0 {
			server.Report = &replica
		}
		if !slices.Contains(c.wanted, pod) {
			server.Fate = max(server.Fate, routed.Leaving)
		}
		facts.Servers = append(facts.Servers, server)
	}
	for _, router := range c.Routers {
		if report := router.Report().Router; report != nil {
			facts.Routers = append(facts.Routers, *report)
		}
	}
	c.facts = facts
	decision := routed.Decide(facts)
	if decision.Table != nil {
		c.table = decision.Table
		for _, pod := range slices.Concat(c.servers, c.Routers) {
			pod.Speaker().Order(func(orders *contract.Orders) { orders.Table = c.table.Encode() })
		}
	}
	return decision
}

// Operate takes steps as the operator would, until the spec ends.
func (c *Cache) Operate() {
	ctx, stop := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(5 * time.Millisecond) {
			c.Step()
		}
	})
	DeferCleanup(func() {
		stop()
		running.Wait()
	})
}

// BeginMove returns once the move to these members has begun. Its items are sent, and it ends with EndMove.
func (c *Cache) BeginMove(next ...*Pod) {
	GinkgoHelper()
	c.Want(next...)
	Eventually(func() *table.Move {
		c.Step()
		return c.Table().Move
	}).ShouldNot(BeNil())
}

// EndMove takes steps until the table is as it should be and every router has it, and returns how the last move went.
func (c *Cache) EndMove() (outcome contract.MoveOutcome) {
	GinkgoHelper()
	Eventually(func() string { return cmp.Or(c.Step().Waiting, c.restarting()) }).WithPolling(time.Millisecond).Should(BeEmpty())
	for _, router := range c.Routers {
		router.Give(c.Table())
	}
	if last := c.Table().LastMove; last != nil {
		outcome = *last
	}
	return outcome
}

// restarting names a pod of the table whose new run had no table at the last step. The planner has yet to judge that one.
func (c *Cache) restarting() string {
	for _, server := range c.Facts().Servers {
		if index, _ := c.Table().FindPod(server.Pod); index >= 0 && server.Report != nil && server.Report.Epoch == 0 {
			return server.Name + " is starting again"
		}
	}
	return ""
}

// MoveTo makes these pods the members.
func (c *Cache) MoveTo(next ...*Pod) contract.MoveOutcome {
	GinkgoHelper()
	c.Want(next...)
	return c.EndMove()
}

// KeyAt returns a key that starts with a prefix, and whose home is a member's index among so many.
func KeyAt(prefix string, index, members int) string {
	for i := 0; ; i++ {
		if key := fmt.Sprint(prefix, i); (table.Placement{Size: members}).Home(table.Hash([]byte(key))) == index {
			return key
		}
	}
}
