package router_test

import (
	"context"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/contents"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

var _ = DescribeTable("Moves lose nothing and fail no request, with two routers,", func(flushes bool) {
	current := cache.StartMembers(newest, 2)
	cache.Serve(current, router, cache.NewRouter())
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
		// Members that shrank and grew again would show any key that they kept.
		for _, size := range []int{3, 1, 2, 2} {
			next := slices.Clone(current[:min(size, len(current))])
			if size == len(current) {
				next = nil
			}
			next = append(next, cache.StartMembers(property.Pick(random, realmemcached.Programs()...), size-len(next))...)
			cache.BeginMove(next...)
			time.Sleep(time.Duration(20+random.IntN(200)) * time.Millisecond)
			Expect(cache.EndMove()).To(And(HaveField("Dropped()", BeZero()), HaveField("TurnedBack", false)))
			for _, pod := range current {
				if !slices.Contains(next, pod) {
					Expect(pod.Terminate().Wait(time.Minute).ExitCode()).To(BeZero())
				}
			}
			current = next
		}
		if !flushes {
			Expect(counters.Check()).To(Succeed())
			Expect(plain.Count(addresses[0], "still", 0, 5000, 100)).To(Equal(5000))
		}
		recorded := recording.Stop()
		Expect(recorded.Acknowledged()).To(BeNumerically(">", 200))
		Expect(recorded.CheckAllAnswered()).To(Succeed())
		Expect(recorded.CheckNothingLost()).To(Succeed())
	})
	for _, pod := range cache.Routers {
		Expect(pod.Metric("memcached_router_errors_total")).To(BeZero())
	}
}, Entry("and keep every counter, lock and undisturbed item", false), Entry("and with flushes", true))

var _ = realmemcached.DescribeEach("A move", func(program string) {
	It("undoes no change, by whatever command or flag, and at whatever step", func() {
		cache.Serve(cache.StartMembers(program, 1), router)
		changes := contents.PrepareChanges(router.Address(), 40)
		plain.Fill(router.Address(), "item", 100_000, 10)
		changes.Make()
		cache.BeginMove(cache.StartMembers(program, 1)...)
		for range 10 {
			changes.Make()
		}
		for cache.Step().Waiting != "" && changes.Make() {
			continue
		}
		cache.EndMove()
		changes.Check()
	})
})

var _ = Describe("In the middle of a move", func() {
	const items = 200_000

	It("the new home dies, and nothing is lost", func() {
		serve(1)
		old, next := cache.Member(0), cache.StartMembers(newest, 1)[0]
		plain.Fill(router.Address(), "item", items, 10)
		counters := history.StartCounters(plain, time.Millisecond, router.Address())
		cache.BeginMove(next)
		awaitArrivals(next)
		next.Crash()
		Expect(cache.Step().Moved).To(And(HaveField("TurnedBack", true), HaveField("Result()", contract.Warm)))
		Expect(cache.Member(0)).To(BeIdenticalTo(old))

		By("starting again when it is back")
		Expect(cache.MoveTo(next.Start()).Items).To(BeNumerically(">=", items))
		Expect(counters.Check()).To(Succeed())
		Expect(plain.Count(router.Address(), "item", 0, items, 10)).To(Equal(items))
	})

	It("the new home stands still, and clients neither wait for it nor make the old one hold their writes", func() {
		serve(1)
		old, next := cache.Member(0), cache.StartMembers(newest, 1)[0]
		plain.Fill(router.Address(), "item", items, 10)
		cache.BeginMove(next)
		awaitArrivals(next)
		thaw := next.FreezeAgent()
		for range 5 {
			plain.Fill(router.Address(), "large", 300, 100_000)
		}
		thaw()
		Expect(router.Metric("memcached_router_errors_total")).To(BeZero())
		expectWithinAllowance(old)
		cache.EndMove()
		Expect(plain.Count(router.Address(), "large", 0, 300, 100_000)).To(Equal(300))
		Expect(plain.Count(router.Address(), "item", 0, items, 10)).To(Equal(items))
	})

	It("a member crashes in a shrink, and only its items go", func() {
		members := cache.StartMembers(newest, 3)
		cache.Serve(members, router)
		plain.Fill(router.Address(), "item", items, 10)
		crashed := itemsOf(members[1])
		cache.BeginMove(members[:2]...)
		Eventually(itemsOf).WithArguments(members[0]).Should(BeNumerically(">", items/3+2000))
		members[1].Crash()
		Expect(cache.Step().Moved).To(HaveField("Lost", []int{1}))
		cache.MoveTo(members[0], members[1].Start())
		Expect(plain.Count(router.Address(), "item", 0, items, 10)).To(Equal(items - crashed))
	})

	It("a router stands still for good, and the move goes on", func() {
		cache.Serve(cache.StartMembers(newest, 1), router, cache.NewRouter())
		plain.Fill(router.Address(), "item", 1000, 10)
		defer cache.Routers[1].Freeze()()
		cache.Want(append([]*routerpod.Pod{cache.Member(0)}, cache.StartMembers(newest, 1)...)...)
		Eventually(func() string { return cache.Step().Waiting }).Should(BeEmpty())
		Expect(cache.Table().Placement.Size).To(Equal(2))
		Expect(plain.Count(router.Address(), "item", 0, 1000, 10)).To(Equal(1000))
	})
})

var _ = Describe("A member", func() {
	var member *routerpod.Pod

	BeforeEach(func() {
		serve(1)
		member = cache.Member(0)
	})

	It("serves after SIGTERM until a table drops it", func() {
		member.Terminate()
		Eventually(member.Report).Should(HaveField("Terminating", true))
		Expect(plain.Ask(router.Address(), set("a", "1"))).To(Equal("STORED"))
		cache.BeginMove(cache.StartMembers(newest, 1)...)
		Consistently(member.ExitCode, "300ms").Should(Equal(-1))
		cache.EndMove()
		Expect(member.Wait(time.Minute).ExitCode()).To(BeZero())
		Expect(connect(router.Address()).say("get a")).To(Equal(hit("a", "1")))
	})

	It("ends at once if it is dismissed, or is in no table", func() {
		member.Terminate()
		member.Order(func(orders *contract.Orders) { orders.Dismissed = true })
		Expect(member.Wait(time.Minute).ExitCode()).To(BeZero())
		Expect(cache.StartMembers(newest, 1)[0].Terminate().Wait(time.Minute).ExitCode()).To(BeZero())
	})
})

var _ = It("A delayed flush reaches the successor of a member that has crashed", func() {
	cache.Serve(cache.StartMembers(newest, 1), router)
	c, successor := connect(router.Address()), cache.StartMembers(newest, 1)
	Expect(c.say("flush_all 6")).To(Equal([]string{"OK"}))
	cache.Member(0).Crash()
	cache.MoveTo(successor...)
	Eventually(c.say).WithArguments(set("key", "1")).Should(Equal([]string{"STORED"}))
	Expect(c.say("mg key")).To(Equal([]string{"HD"}))
	Eventually(c.say).WithArguments("mg key").Should(Equal([]string{"EN"}))
})

var _ = It("A member on a short notice hands over its most recently used items, and ends in time", func() {
	const items, hot, notice = 400_000, 2000, 3 * time.Second
	serve(1)
	old, next := cache.Member(0), cache.StartMembers(newest, 1)[0]
	plain.Fill(router.Address(), "cold", items, 10)
	// memcached tells ages in whole seconds.
	time.Sleep(2 * time.Second)
	plain.Fill(router.Address(), "hot", hot, 10)

	old.Order(func(orders *contract.Orders) { orders.Notice = time.Hour })
	old.Terminate()
	cache.BeginMove(next)
	Eventually(itemsOf).WithPolling(time.Millisecond).WithArguments(next).Should(BeNumerically(">", 2*hot))
	// The time runs out while the new home stands still, however fast the machine is.
	thaw := next.FreezeAgent()
	old.Order(func(orders *contract.Orders) { orders.Notice = notice })
	time.Sleep(notice)
	thaw()
	outcome := cache.EndMove()
	Expect(old.Wait(time.Minute).ExitCode()).To(BeZero())
	Expect(outcome).To(And(HaveField("TooLate", BeNumerically(">", 0)), HaveField("TurnedBack", false)))
	Expect(plain.Count(router.Address(), "hot", 0, hot, 10)).To(Equal(hot))
})

var _ = It("An adopted member takes the keys of another that has no successor", func() {
	const items = 5000
	pods := cache.StartMembers(newest, 3)
	staying, leaving, host := pods[0], pods[1], pods[2]
	host.Adopt(staying, leaving)
	cache.Serve(pods[:2], router)
	plain.Fill(router.Address(), "item", items, 10)
	Expect(itemsOf(staying)).To(BeNumerically("<", items))

	cache.BeginMove(staying)
	Expect(cache.EndMove()).To(HaveField("TurnedBack", false))
	Expect(itemsOf(staying)).To(BeNumerically(">=", items))
	Expect(plain.Count(router.Address(), "item", 0, items, 10)).To(Equal(items))
})

var _ = It("An adopted member on a short notice hands over its most recently used items, and no longer than that", func() {
	const items, hot, notice = 400_000, 2000, 3 * time.Second
	pods := cache.StartMembers(newest, 3)
	old, host, next := pods[0], pods[1], pods[2]
	host.Adopt(old)
	cache.Serve(pods[:1], router)
	plain.Fill(router.Address(), "cold", items, 10)
	time.Sleep(2 * time.Second)
	plain.Fill(router.Address(), "hot", hot, 10)

	tell := func(notice time.Duration) {
		host.Order(func(orders *contract.Orders) { orders.AdopteeNotices = map[string]time.Duration{old.UID(): notice} })
	}
	tell(time.Hour)
	cache.BeginMove(next)
	Eventually(itemsOf).WithPolling(time.Millisecond).WithArguments(next).Should(BeNumerically(">", 2*hot))
	thaw := next.FreezeAgent()
	tell(notice)
	time.Sleep(notice)
	thaw()
	Expect(cache.EndMove()).To(And(HaveField("TooLate", BeNumerically(">", 0)), HaveField("TurnedBack", false)))
	Expect(plain.Count(router.Address(), "hot", 0, hot, 10)).To(Equal(hot))
})

var _ = It("A new router is ready only once it has a table, and has given its members time to admit it", func() {
	router.Router.ReadyPort = router.Router.Port + 2
	probe := func(ctx context.Context) (int, error) {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, "http://"+router.At(router.Router.ReadyPort)+contract.ReadyPath, nil)
		Expect(err).NotTo(HaveOccurred())
		reply, err := http.DefaultClient.Do(request)
		if err != nil {
			return 0, err
		}
		return reply.StatusCode, reply.Body.Close()
	}
	cache.MoveTo(cache.StartMembers(newest, 1)...)
	router.Start()
	Expect(probe(context.Background())).To(Equal(http.StatusServiceUnavailable))
	thaw := cache.Member(0).FreezeAgent()
	router.Give(cache.Table())
	Consistently(probe, "1500ms").WithArguments(context.Background()).Should(Equal(http.StatusServiceUnavailable))
	thaw()
	Eventually(probe).WithArguments(context.Background()).Should(Equal(http.StatusOK))
	Expect(plain.Ask(router.Address(), set("a", "1"))).To(Equal("STORED"))
})
