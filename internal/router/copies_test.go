package router_test

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

var _ = Describe("A member with a copy in each of two zones", func() {
	// The router is in the follower's zone, and nearPrimary in the primary's.
	var primary, follower, nearPrimary *routerpod.Pod
	var c conversation

	BeforeEach(func() {
		cache.Copies = 2
		primary, follower, nearPrimary = cache.NewMember(newest), cache.NewMember(newest), cache.NewRouter()
		primary.Zone, nearPrimary.Zone, follower.Zone, router.Zone = "north", "north", "south", "south"
		cache.Serve([]*routerpod.Pod{primary.Start(), follower.Start()}, router, nearPrimary)
		Expect(cache.Member(0)).To(BeIdenticalTo(primary))
		c = connect(router.Address())
		// Until the follower has its first lease, it gives no permit.
		Eventually(func() float64 {
			c.say(set("first", "1"))
			c.say("get first")
			return router.Metric(`memcached_router_hit_bytes_total{zone="same"}`)
		}).ShouldNot(BeZero())
	})
	awaitCopies := func(count int) {
		GinkgoHelper()
		Eventually(router.Metric).WithPolling(50 * time.Millisecond).WithArguments("memcached_router_member_copies").Should(BeEquivalentTo(count))
	}

	It("is read in the client's own zone, and mends what that copy has evicted", func() {
		plain.Fill(router.Address(), "item", 1000, 100)
		for _, reader := range []*routerpod.Pod{router, nearPrimary} {
			before := reader.Metric(`memcached_router_hit_bytes_total{zone="other"}`)
			Expect(plain.Count(reader.Address(), "item", 0, 1000, 100)).To(Equal(1000))
			Expect(reader.Metric(`memcached_router_hit_bytes_total{zone="same"}`)).To(BeNumerically(">", 100_000))
			Expect(reader.Metric(`memcached_router_hit_bytes_total{zone="other"}`)).To(Equal(before))
		}
		atFollower := connectTo(follower)
		Expect(atFollower.say("delete item7")).To(Equal([]string{"DELETED"}))
		Expect(c.say("get item7")).To(Equal(hit("item7", realmemcached.Value("item7", 100))))
		Eventually(atFollower.say).WithArguments("mg item7").Should(Equal([]string{"HD"}))
	})

	It("tells each copy what the other's clients read, and leaves a client the right to renew a stale item", func() {
		c.say(set("read", "1"), set("unread", "1"), set("stale", "1"), "md stale I")
		token := strings.Fields(connectTo(primary).say("me stale")[0])[4]
		c.say("mg unread v u", "get read", "get stale")
		Eventually(connectTo(primary).say).WithArguments("me read").Should(ConsistOf(ContainSubstring("fetch=yes")))
		Expect(connectTo(primary).say("me unread")).To(ConsistOf(ContainSubstring("fetch=no")))
		Expect(connectTo(primary).say("me stale")).To(ConsistOf(ContainSubstring(token)))
		Expect(connect(nearPrimary.Address()).say("mg stale")).To(ConsistOf(ContainSubstring(" W")))
	})

	It("gives an item one CAS token, which keeps its meaning through a failover", func() {
		c.say(set("kept", "1"), set("changed", "1"), "ms own 1 E77\r\n1")
		kept, changed := tokenOf(c, "kept"), tokenOf(c, "changed")
		Expect(tokenOf(connect(nearPrimary.Address()), "kept")).To(Equal(kept))
		cache.Operate()
		primary.Crash()
		Expect(c.say(set("changed", "2"), fmt.Sprintf("cas changed 0 0 1 %d\r\n3", changed), fmt.Sprintf("cas kept 0 0 1 %d\r\n3", kept), "mg own c")).To(
			Equal([]string{"STORED", "EXISTS", "STORED", "HD c77"}))
		Expect(router.Metric("memcached_router_failovers_total")).To(BeEquivalentTo(1))
	})

	DescribeTable("fails no request and loses nothing, and has both again, after", func(fail func() (undo func()), isRefilled bool) {
		const items = 5000
		plain.Fill(router.Address(), "item", items, 100)
		cache.Operate()
		addresses := []string{router.Address(), nearPrimary.Address()}
		var turn atomic.Uint32
		recording := history.Workload{Routed: true, Copies: true, PaddingBytes: 20_000, Address: func() string { return addresses[turn.Add(1)%2] }}.Start()
		counters := history.StartCounters(plain, 5*time.Millisecond, addresses...)
		undo := fail()
		awaitCopies(1)
		Expect(c.say("delete item0", set("item1", "new"))).To(Equal([]string{"DELETED", "STORED"}))
		undo()
		awaitCopies(2)
		wasSentAll := cache.Table().LastMove.Items >= items-1
		Expect(wasSentAll).To(Equal(isRefilled), "%v", cache.Table().LastMove)

		recorded := recording.Stop()
		Expect(counters.Check()).To(Succeed())
		Expect(recorded.CheckAllAnswered()).To(Succeed())
		Expect(recorded.CheckNothingLost()).To(Succeed())
		for _, pod := range []*routerpod.Pod{primary, follower} {
			Expect(connectTo(pod).say("get item0", "get item1")).To(Equal(slices.Concat(miss, hit("item1", "new"))))
			Expect(pod.Access().Count(pod.Address(), "item", 2, items, 100)).To(Equal(items - 2))
		}
	},
		Entry("the primary's crash", func() func() { primary.Crash(); return func() { primary.Start() } }, true),
		Entry("the follower's crash", func() func() { follower.Crash(); return func() { follower.Start() } }, true),
		Entry("a stall of the primary's memcached", func() func() { return primary.Freeze() }, false),
		Entry("a stall of the primary's agent", func() func() { return primary.FreezeAgent() }, false),
		Entry("a stall of the follower's memcached", func() func() { return follower.Freeze() }, false),
		Entry("a stall of the follower's agent", func() func() { return follower.FreezeAgent() }, false),
	)
})
