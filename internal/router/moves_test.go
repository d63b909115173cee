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
	It("stores nothing for a vacant member until it has ended, since the member's pod may be running", func() {
		cache.Serve([]*routerpod.Pod{nil}, router)
		cache.Next = cache.StartMembers(newest, 1)
		for _, phase := range []contract.Phase{contract.Announce, contract.Move} {
			cache.Publish(phase)
			Expect(connect(router.Address()).say(set("a", "1"), "get a")).To(Equal([]string{unavailable, "END"}))
		}
		cache.EndMove()
		Expect(connect(router.Address()).say(set("a", "1"), "get a")).To(Equal(append([]string{"STORED"}, hit("a", "1")...)))
	})

	DescribeTable("gives no replaced value and fails no request, with two routers a phase apart,", func(flushes bool) {
		cache.Serve(cache.StartMembers(newest, 2), router, cache.NewRouter())
		var turn atomic.Uint32
		addresses := []string{cache.Routers[0].Address(), cache.Routers[1].Address()}
		plain.Fill(addresses[0], "still", 5000, 100)
		property.CheckSlow(1, 50, func(random *rand.Rand) {
			recording := history.Workload{
				Seed: random.Uint64(), Routed: true, Flushes: flushes, Address: func() string { return addresses[turn.Add(1)%2] },
			}.Start()
			var counters *history.Counters
			if !flushes {
				counters = history.StartCounters(plain, 0, addresses...)
			}
			pause := func() { time.Sleep(time.Duration(20+random.IntN(100)) * time.Millisecond) }
			// Members that shrank and grew again would show any key that they kept.
			for _, size := range []int{3, 1, 2, 2} {
				next := slices.Clone(cache.Members[:min(size, len(cache.Members))])
				if size == len(cache.Members) {
					next = nil
				}
				next = append(next, cache.StartMembers(property.Pick(random, realmemcached.Programs()...), size-len(next))...)
				cache.Next = next
				stagger(contract.Announce, pause)
				stagger(contract.Move, pause)
				pause()
				Expect(cache.Clear().Dropped()).To(BeZero())
				old := cache.Members
				cache.Members, cache.Next = next, nil
				stagger(contract.Settled, pause)
				for _, pod := range old {
					if !slices.Contains(next, pod) {
						pod.Crash()
					}
				}
			}
			if !flushes {
				Expect(counters.Check()).To(Succeed())
				Expect(plain.Count(addresses[0], "still", 0, 5000, 100)).To(Equal(5000))
			}
			recorded := recording.Stop()
			Expect(recorded.Acknowledged()).To(BeNumerically(">", 200))
			Expect(recorded.CheckAllAnswered()).To(Succeed())
			Expect(recorded.CheckNothingStale()).To(Succeed())
		})
		for _, pod := range cache.Routers {
			Expect(pod.Metric("memcached_router_errors_total")).To(BeZero())
		}
	}, Entry("and keeps every counter, lock and undisturbed item", false), Entry("and with flushes", true))

	It("would give one with a mover that takes no lease, as the check shows", func() {
		cache.Serve(cache.StartMembers(newest, 1), router)
		cache.Next = cache.StartMembers(newest, 1)
		load := history.StartOverwrites(plain, router.Address())
		cache.Publish(contract.Announce)
		Eventually(load.Tally).Should(HaveField("Hits", BeNumerically(">", 100)))
		cache.Publish(contract.Move)
		from, to := connectTo(cache.Members[0]), connectTo(cache.Next[0])
		var stores []string
		for key := range 64 {
			name := fmt.Sprint("overwritten:", key)
			if read := from.say("get "+name, "delete "+name); len(read) > 2 {
				stores = append(stores, fmt.Sprintf("add %s 0 0 %d\r\n%s", name, len(read[1]), read[1]))
			}
		}
		Eventually(func() []string {
			to.say(stores...)
			return load.Tally().Stale
		}).ShouldNot(BeEmpty())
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

		It("answers a multiget whose keys are at either home, or at none", func() {
			moving.say(set("new", "1"))
			announcing.say(set("old", "2"))
			Expect(moving.say("get none new absent old gone")).To(Equal(slices.Concat(hit("new", "1")[:2], hit("old", "2"))))
		})

		It("keeps the old home's item of a key that is at both", func() {
			moving.say(set("a", "new"))
			connectTo(cache.Members[0]).say(set("a", "old"))
			cache.Publish(contract.Move)
			cache.EndMove()
			Expect(moving.say("get a")).To(Equal(hit("a", "old")))
		})

		It("deletes what a change at the old home shadows", func() {
			moving.say(set("a", "new"))
			connectTo(cache.Members[0]).say(set("a", "1"))
			Expect(moving.say("incr a 1")).To(Equal([]string{"2"}))
			Expect(connectTo(cache.Next[0]).say("get a")).To(Equal(miss))
		})

		It("reads no new home while the old is down, and keeps what it has once the old is vacant", func() {
			moving.say(set("a", "1"), set("b", "1"))
			cache.Members[0].Crash()
			Expect(moving.say("get a", set("b", "2"))).To(Equal([]string{"END", unavailable}))
			cache.Members[0] = nil
			cache.Publish(contract.Move)
			cache.EndMove()
			Expect(moving.say("get a b")).To(Equal(hit("a", "1")))
		})
	})

	It("does not bring back the value of a write that had failed at the old home", func() {
		serve(1)
		c, old := connect(router.Address()), cache.Members[0]
		c.say(set("a", "1"), set("b", "1"))
		cache.Next = cache.StartMembers(newest, 1)
		thaw := old.Freeze()
		defer thaw()
		Expect(c.say("delete a")).To(Equal([]string{unavailable}))
		cache.BeginMove(cache.Next...)
		// As the mover does, if only this router cannot reach the old home.
		connectTo(cache.Next[0]).say(set("a", "1"), set("b", "1"))
		cache.Members, cache.Next = cache.Next, nil
		cache.Publish(contract.Settled)
		Expect(c.say("get a b")).To(Equal(hit("b", "1")))
	})
})

var _ = Describe("A lease", func() {
	var c, newHome conversation
	lease := fmt.Sprintf("ms a 0 F%d c\r\n", contract.LeaseFlags)

	BeforeEach(func() {
		serve(1)
		cache.BeginMove(cache.StartMembers(newest, 1)...)
		c, newHome = connect(router.Address()), connectTo(cache.Next[0])
	})

	DescribeTable("is waited for, and is no item if none comes", func(request string, withItem, without []string) {
		token := strings.TrimPrefix(newHome.say(lease)[0], "HD c")
		c.send(request + "\r\nmn\r\n")
		Eventually(func() int64 { return cache.Next[0].Access().Stat(cache.Next[0].Address(), "cmd_get") }).Should(BeNumerically(">", 1))
		Expect(newHome.say("ms a 1 C" + token + "\r\n7")).To(Equal([]string{"HD"}))
		Expect(c.hear()).To(Equal(withItem))

		newHome.say(lease)
		Expect(c.say(request)).To(Equal(without))
	},
		Entry(nil, "get a", hit("a", "7"), miss),
		Entry(nil, "mg a v", []string{"VA 1", "7"}, []string{"EN"}),
		Entry(nil, "incr a 1", []string{"8"}, []string{"NOT_FOUND"}),
		Entry(nil, "append a 0 0 1\r\n1", []string{"STORED"}, []string{"NOT_STORED"}),
		Entry(nil, "add a 0 0 1\r\n1", []string{"NOT_STORED"}, []string{"STORED"}),
		Entry(nil, "delete a", []string{"DELETED"}, []string{"NOT_FOUND"}),
		Entry(nil, "ma a N0 J1 v", []string{"VA 1", "8"}, []string{"VA 1", "1"}),
	)

	It("costs a touch nothing where the new home is down", func() {
		oldHome := connectTo(cache.Members[0])
		oldHome.say(set("a", "1"))
		cache.Next[0].Crash()
		Expect(c.say("touch a 1000", "get a")).To(Equal(append([]string{"TOUCHED"}, hit("a", "1")...)))
	})

	It("passes on a touch that came after the item was read", func() {
		connectTo(cache.Members[0]).say(set("a", "1"))
		token := strings.TrimPrefix(newHome.say(lease)[0], "HD c")
		c.send("touch a 1000\r\nmn\r\n")
		Eventually(func() int64 { return cache.Next[0].Access().Stat(cache.Next[0].Address(), "cmd_get") }).Should(BeNumerically(">", 1))
		newHome.say("ms a 1 C" + token + "\r\n1")
		Expect(c.hear()).To(Equal([]string{"TOUCHED"}))
		Expect(newHome.say("mg a t")).To(ConsistOf(MatchRegexp(`t(1000|99.)$`)))
	})
})
