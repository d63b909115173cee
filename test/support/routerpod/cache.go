package routerpod

import (
	"cmp"
	"fmt"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// Cache is the pods of a routed cache, and its table.
type Cache struct {
	Keys contract.Keys
	// TLS is for the members that are made from now on.
	TLS bool

	Routers []*Pod
	// Members and Next are nil where vacant.
	Members, Next []*Pod
	Table         contract.Table
}

// NewCache returns a cache with keys of its own, and no pods.
func NewCache() *Cache {
	return &Cache{Keys: agentpod.NewCache().Keys}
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
	c.Members, c.Routers = members, routers
	for _, router := range routers {
		router.Start()
	}
	c.Publish(contract.Settled)
	for _, router := range routers {
		Eventually(realmemcached.Connect).WithArguments(router.Address()).Should(Succeed())
	}
}

// NextTable makes the table of the next epoch, and gives it to no pod.
func (c *Cache) NextTable(phase contract.Phase) contract.Table {
	before := c.Table
	c.Table = contract.Table{Epoch: before.Epoch + 1, Phase: phase, Members: entries(c.Members), Next: entries(c.Next)}
	if phase != contract.Settled {
		c.Table.Began = cmp.Or(before.Began, c.Table.Epoch)
	}
	return c.Table
}

func entries(pods []*Pod) (listed []contract.Pod) {
	for _, pod := range pods {
		if listed = append(listed, contract.Pod{}); pod != nil {
			listed[len(listed)-1] = contract.Pod{UID: pod.UID(), IP: pod.Config.Host}
		}
	}
	return listed
}

// Publish gives the next table to its members, and then to the routers.
func (c *Cache) Publish(phase contract.Phase) {
	GinkgoHelper()
	table := c.NextTable(phase)
	for _, pod := range present(slices.Concat(c.Members, c.Next, c.Routers)) {
		pod.Give(table)
	}
}

// BeginMove goes through the phases in which the routers learn of the next members.
func (c *Cache) BeginMove(next ...*Pod) {
	GinkgoHelper()
	c.Next = next
	c.Publish(contract.Announce)
	c.Publish(contract.Move)
}

// StartMovers tells the old members that every router is in Move.
func (c *Cache) StartMovers() {
	for _, member := range present(c.Members) {
		member.Order(func(orders *contract.Orders) { orders.RoutersEpoch = c.Table.Epoch })
	}
}

// Clear starts the movers, waits until the keys have left and the leases are gone, and adds up the reports.
func (c *Cache) Clear() (tally contract.Tally) {
	GinkgoHelper()
	c.StartMovers()
	for _, member := range present(c.Members) {
		Eventually(member.Report).Should(HaveField("Cleared", c.Table.Epoch))
	}
	for _, member := range present(c.Next) {
		member.Order(func(orders *contract.Orders) { orders.ClearedEpoch = c.Table.Epoch })
		Eventually(member.Report).Should(HaveField("Sealed", c.Table.Epoch))
	}
	for _, member := range present(slices.Concat(c.Members, c.Next)) {
		tally.Add(member.Report().Move.Tally)
	}
	return tally
}

// EndMove clears the old members, and settles on the next.
func (c *Cache) EndMove() contract.Tally {
	GinkgoHelper()
	tally := c.Clear()
	c.Members, c.Next = c.Next, nil
	c.Publish(contract.Settled)
	return tally
}

// MoveTo goes through every phase.
func (c *Cache) MoveTo(next ...*Pod) contract.Tally {
	GinkgoHelper()
	c.BeginMove(next...)
	return c.EndMove()
}

// present has each pod once.
func present(pods []*Pod) (each []*Pod) {
	for _, pod := range pods {
		if pod != nil && !slices.Contains(each, pod) {
			each = append(each, pod)
		}
	}
	return each
}

// KeyAt returns a key that starts with a prefix, and whose home is a member's index among so many.
func KeyAt(prefix string, index, members int) string {
	for i := 0; ; i++ {
		if key := fmt.Sprint(prefix, i); contract.Home(contract.HashKey([]byte(key)), members) == index {
			return key
		}
	}
}
