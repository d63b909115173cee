package router_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// stagger gives the next table to one router, runs between, and then gives it to the other pods.
func stagger(phase contract.Phase, between func()) {
	GinkgoHelper()
	// Members would pass it on to every router at once.
	table := cache.NextTable(phase)
	cache.Routers[0].Give(table)
	between()
	for _, pod := range slices.Concat(cache.Routers, cache.Members, cache.Next) {
		pod.Give(table)
	}
}

var _ = Describe("A move", func() {
	It("stores nothing for a vacant member in Announce, which a router that is still Settled could not delete", func() {
		cache.Serve([]*routerpod.Pod{nil}, router)
		cache.Next = cache.StartMembers(newest, 1)
		cache.Publish(contract.Announce)
		Expect(connect(router.Address()).say(set("a", "1"), "get a")).To(Equal([]string{unavailable, "END"}))
		cache.Publish(contract.Move)
		Expect(connect(router.Address()).say(set("a", "1"), "get a")).To(Equal(append([]string{"STORED"}, hit("a", "1")...)))
	})

	It("never gives a replaced value and fails no request, with two routers a phase apart", func() {
		cache.Serve(cache.StartMembers(newest, 2), router, cache.NewRouter())
		var turn atomic.Uint32
		addresses := []string{cache.Routers[0].Address(), cache.Routers[1].Address()}
		property.CheckSlow(1, 10, func(random *rand.Rand) {
			recording := history.Workload{Seed: random.Uint64(), Address: func() string { return addresses[turn.Add(1)%2] }}.Start()
			pause := func() { time.Sleep(time.Duration(50+random.IntN(150)) * time.Millisecond) }
			// Members that shrank and grew again would show any key that they kept.
			for _, size := range []int{3, 1, 2, 2} {
				next := slices.Clone(cache.Members[:min(size, len(cache.Members))])
				if size == len(cache.Members) {
					next = nil
				}
				next = append(next, cache.StartMembers(newest, size-len(next))...)
				cache.Next = next
				stagger(contract.Announce, pause)
				stagger(contract.Move, pause)
				pause()
				cache.Clear()
				old := cache.Members
				cache.Members, cache.Next = next, nil
				stagger(contract.Settled, pause)
				for _, pod := range old {
					if !slices.Contains(next, pod) {
						pod.Crash()
					}
				}
			}
			recorded := recording.Stop()
			Expect(recorded.Acknowledged()).To(And(BeNumerically(">", 500), Equal(len(recorded))))
			Expect(recorded.CheckNothingStale()).To(Succeed())
		})
		for _, pod := range cache.Routers {
			Expect(pod.Metric("memcached_router_errors_total")).To(BeZero())
		}
	})

	Context("with one router in Announce and one in Move", func() {
		var announcing, moving conversation

		BeforeEach(func() {
			cache.Serve(cache.StartMembers(newest, 1), router, cache.NewRouter())
			cache.Next = cache.StartMembers(newest, 1)
			cache.Publish(contract.Announce)
			router.Give(cache.NextTable(contract.Move))
			moving, announcing = connect(router.Address()), connect(cache.Routers[1].Address())
		})

		It("lets only one of two adds succeed, and loses no increment that makes a counter", func() {
			for i := range 300 {
				request := fmt.Sprintf("add lock%d 0 0 1\r\n1\r\nma counter%d N0 J1 v\r\nmn\r\n", i, i)
				announcing.send(request)
				moving.send(request)
				Expect(slices.Concat(announcing.hear(), moving.hear())).To(ConsistOf("STORED", "NOT_STORED", "VA 1", "VA 1", "1", "2"))
			}
		})

		It("leaves nothing at the new home to show once the old has lost its item", func() {
			Expect(moving.say(set("a", "first"), set("b", "first"))).To(HaveEach("STORED"))
			Expect(announcing.say("get a", set("a", "second"))).To(Equal(append(hit("a", "first"), "STORED")))
			Expect(moving.say("get a")).To(Equal(hit("a", "second")))
			old := cache.Members[0]
			Expect(old.Access().Ask(old.Address(), "delete a")).To(Equal("DELETED"))
			Expect(moving.say("get a")).To(Equal(miss))
			Expect(announcing.say(set("c", "1"), "flush_all", "get b c")).To(Equal([]string{"STORED", "OK", "END"}))
		})

		It("reads no new home while the old is down, and goes on to it once the old is vacant", func() {
			moving.say(set("a", "1"), set("b", "1"))
			cache.Members[0].Crash()
			Expect(moving.say("get a", set("b", "2"))).To(Equal([]string{"END", unavailable}))
			cache.Members[0] = nil
			cache.Publish(contract.Move)
			Expect(moving.say("get a b")).To(Equal(hit("a", "1")))
		})
	})
})

var _ = realmemcached.DescribeEach("A member in a move", func(program string) {
	It("clears exactly the keys that leave, once every router is in Move", func() {
		const items = 60_000
		cache.Serve(cache.StartMembers(program, 1), router)
		member, staying := cache.Members[0], 0
		plain.Fill(router.Address(), "item%", items, 1)
		for i := range items {
			staying += 1 - contract.Home(contract.HashKey(fmt.Append(nil, "item%", i)), 2)
		}
		c := connect(router.Address())
		for _, key := range []string{routerpod.KeyAt("a b\r\n\x00\xff", 1, 2), routerpod.KeyAt(strings.Repeat("\xfe", 245), 1, 2)} {
			Expect(c.call(packet{Opcode: 1, Extras: strings.Repeat("\x00", 8), Key: key}).Status).To(BeZero())
		}

		cache.Next = append(cache.Members, cache.StartMembers(program, 1)...)
		cache.Publish(contract.Announce)
		member.Order(func(orders *contract.Orders) { orders.RoutersEpoch = cache.Table.Epoch })
		cache.Publish(contract.Move)
		Consistently(member.Report, 100*time.Millisecond).Should(HaveField("Cleared", BeZero()))
		access := member.Access()
		Expect(access.Stat(member.Address(), "curr_items")).To(BeEquivalentTo(items + 2))
		cache.Clear()
		Expect(access.Stat(member.Address(), "curr_items")).To(BeEquivalentTo(staying))
		Expect(plain.Count(router.Address(), "item%", 0, items, 1)).To(Equal(staying))
	})
})

var _ = Describe("A member", func() {
	var member *routerpod.Pod

	BeforeEach(func() {
		serve(1)
		member = cache.Members[0]
	})

	It("keeps its table through a restart in each phase, and still clears", func() {
		cache.Next = cache.StartMembers(newest, 1)
		for _, phase := range []contract.Phase{contract.Announce, contract.Move} {
			cache.Publish(phase)
			member.Crash()
			member.Order(func(orders *contract.Orders) { orders.Table = nil })
			Expect(member.Start().Greeting().Table).To(HaveValue(Equal(cache.Table)))
		}
		cache.Clear()
	})

	It("serves after SIGTERM until a table drops it", func() {
		member.Terminate()
		Eventually(member.Report).Should(HaveField("Terminating", true))
		Expect(plain.Ask(router.Address(), set("a", "1"))).To(Equal("STORED"))
		cache.MoveTo(cache.StartMembers(newest, 1)...)
		Expect(member.ExitCode()).To(Equal(-1))
		member.Order(func(orders *contract.Orders) { orders.Table = &cache.Table })
		Expect(member.Wait().ExitCode()).To(BeZero())
		Expect(realmemcached.Connect(member.Address())).NotTo(Succeed())
	})

	It("ends at once if it is dismissed, or is in no table", func() {
		member.Terminate()
		member.Order(func(orders *contract.Orders) { orders.Dismissed = true })
		Expect(member.Wait().ExitCode()).To(BeZero())
		Expect(cache.StartMembers(newest, 1)[0].Terminate().Wait().ExitCode()).To(BeZero())
	})
})
