package router_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/contents"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

func itemsOf(member *routerpod.Pod) int {
	GinkgoHelper()
	return int(member.Access().Stat(member.Address(), "curr_items"))
}

func newMember(program string, change func(*routerpod.Pod)) *routerpod.Pod {
	GinkgoHelper()
	member := cache.NewMember(program)
	change(member)
	return member.Start()
}

func withMemory(mib int64) func(*routerpod.Pod) {
	return func(member *routerpod.Pod) { member.Settings.MemoryMiB = mib }
}

// fillInTwoAges stores items of 1 kB, and others once memcached's clock has moved on.
func fillInTwoAges(older, newer int) {
	GinkgoHelper()
	plain.Fill(router.Address(), "older", older, 1000)
	time.Sleep(2100 * time.Millisecond)
	plain.Fill(router.Address(), "newer", newer, 1000)
}

// awaitArrivals returns once a move is under way.
func awaitArrivals(member *routerpod.Pod) {
	GinkgoHelper()
	c := connectTo(member)
	Eventually(c.say).WithPolling(time.Millisecond).WithArguments("stats").ShouldNot(ContainElement(MatchRegexp(`curr_items \d{1,3}$`)))
}

// expectWithinAllowance is for the agent as it is shipped. The race detector takes several times the memory.
func expectWithinAllowance(member *routerpod.Pod) {
	GinkgoHelper()
	if routerpod.Program == shipped {
		Expect(member.PeakResidentMiB()).To(BeNumerically("<", contract.AgentMiB+agentProgramMiB))
	}
}

// agentProgramMiB is the pages of the program's file, which the kernel can drop.
const agentProgramMiB = 10

func withExtstore(member *routerpod.Pod) {
	member.Settings.Extstore = &memcached.Extstore{Path: member.Volume("disk") + "/items", VolumeBytes: 512 * memcached.MiB}
}

var _ = realmemcached.DescribeEach("A fill", func(program string) {
	It("carries exactly the keys that leave, and takes none from the old home until the move has ended", func() {
		const items = 60_000
		cache.Serve(cache.StartMembers(program, 1), router)
		member, staying := cache.Member(0), 0
		plain.Fill(router.Address(), "item%", items, 1)
		for i := range items {
			staying += 1 - table.Placement{Size: 2}.Home(table.Hash(fmt.Append(nil, "item%", i)))
		}
		c := connect(router.Address())
		odd := []string{routerpod.KeyAt("a b\r\n\x00\xff", 1, 2), routerpod.KeyAt(strings.Repeat("\xfe", 245), 1, 2)}
		for _, key := range odd {
			Expect(c.call(packet{Opcode: 1, Extras: strings.Repeat("\x00", 8), Key: key, Value: "odd"}).Status).To(BeZero())
		}

		added := cache.StartMembers(program, 1)[0]
		cache.BeginMove(member, added)
		Eventually(itemsOf).WithArguments(added).Should(Equal(items + 2 - staying))
		Expect(itemsOf(member)).To(Equal(items + 2))
		Expect(cache.EndMove()).To(And(HaveField("Items", int64(items+2-staying)), HaveField("Dropped()", BeZero())))
		Eventually(itemsOf).WithArguments(member).Should(Equal(staying))
		Expect(plain.Count(router.Address(), "item%", 0, items, 1)).To(Equal(items))
		for _, key := range odd {
			Expect(c.call(packet{Key: key}).Value).To(Equal("odd"))
		}
	})

	It("keeps values, flags and TTLs on the way to each other release, and CAS tokens where that can be told them", func() {
		cache.TLS = true
		cache.Serve(cache.StartMembers(program, 1), router)
		c, large, year := connect(router.Address()), realmemcached.Value("large", 900_000), 365*24*3600
		c.say(set("large", large), set("empty", ""), "set flagged 4294967295 1000 4\r\na\r\nb",
			fmt.Sprintf("set dated 0 %d 1\r\n1", time.Now().Unix()+int64(year)))
		ttl := func(key string) (seconds int) {
			Expect(fmt.Sscanf(c.say("mg " + key + " t")[0], "HD t%d", &seconds)).To(Equal(1))
			return seconds
		}
		for _, other := range realmemcached.Programs() {
			token := strings.TrimPrefix(c.say("mg empty c")[0], "HD c")
			Expect(cache.MoveTo(cache.StartMembers(other, 1)...).Items).To(BeEquivalentTo(4))
			swapped := "EXISTS"
			if cache.Member(0).Replica().TooOld == "" {
				swapped = "STORED"
			}
			Expect(c.say("cas empty 0 0 0 "+token+"\r\n", "get large empty flagged")).To(Equal(
				[]string{swapped, "VALUE large 0 900000", large, "VALUE empty 0 0", "", "VALUE flagged 4294967295 4", "a\r\nb", "END"}))
			Expect([]int{ttl("empty"), ttl("flagged"), ttl("dated")}).To(HaveExactElements(-1, BeNumerically("~", 990, 25), BeNumerically("~", year, 30)))
			cache.MoveTo(cache.StartMembers(program, 1)...)
		}
	})

	It("carries more than memory holds, from and to extstore", func() {
		small := func(member *routerpod.Pod) {
			withExtstore(member)
			member.Settings.MemoryMiB = 32
		}
		old := newMember(program, func(member *routerpod.Pod) {
			withExtstore(member)
			member.Settings.MemoryMiB, member.Settings.ExtraArgs = 128, []string{"--extended=ext_item_age=1"}
		})
		cache.Serve([]*routerpod.Pod{old}, router)
		const items = 6000
		plain.Fill(router.Address(), "item", items, 10_000)
		Eventually(old.Access().Stat).WithArguments(old.Address(), "extstore_objects_used").Should(BeNumerically(">", items/2))
		// memcached does not count an item at the instant that it writes it out.
		Eventually(itemsOf).WithArguments(old).Should(Equal(items))
		Expect(cache.MoveTo(newMember(program, small))).To(And(HaveField("Items", int64(items)), HaveField("Dropped()", BeZero())))
		Expect(plain.Count(router.Address(), "item", 0, items, 10_000)).To(Equal(items))
	})

	It("from extstore keeps memcached from moving pages meanwhile, since that evicts large values", func() {
		cache.Serve([]*routerpod.Pod{newMember(program, withExtstore)}, router)
		plain.Fill(router.Address(), "item", 100_000, 10)
		old, next := cache.Member(0), newMember(program, withExtstore)
		settings := connectTo(old)
		cache.BeginMove(next)
		awaitArrivals(next)
		thaw := next.FreezeAgent()
		Expect(settings.say("stats settings")).To(ContainElement("STAT slab_automove 0"))
		thaw()
		cache.EndMove()
		Eventually(settings.say).WithArguments("stats settings").Should(ContainElement("STAT slab_automove 1"))
	})

	DescribeTable("keeps every large value whole, where small ones have taken the memory to read it back", func(mixed contents.Mixed) {
		cache.Serve([]*routerpod.Pod{newMember(program, withExtstore)}, router)
		mixed.Store(router.Address())
		listed := mixed.Listed(router.Address())
		Expect(len(listed)).To(BeNumerically(">", mixed.Large/2))
		old := cache.Member(0)
		cache.MoveTo(newMember(program, withExtstore))
		Expect(mixed.Listed(router.Address())).To(ContainElements(listed))
		large, _ := mixed.Read(router.Address())
		// memcached itself may evict one value to read another back.
		Expect(large).To(BeNumerically(">", len(listed)/2))
		Expect(router.Metric("memcached_router_errors_total")).To(BeZero())
		expectWithinAllowance(old)
		expectWithinAllowance(cache.Member(0))
	},
		Entry("up to 500 kB", contents.Mixed{Large: 300, LeastBytes: 100_000, MostBytes: 500_000, Small: 260_000}),
		Entry("up to 1 MB", contents.Mixed{Large: 120, LeastBytes: 500_000, MostBytes: 1_000_000, Small: 160_000}),
	)
})

var _ = Describe("A fill", func() {
	DescribeTable("keeps the most recently used items where not all fit", func(members int, next func() *routerpod.Pod) {
		cache.Serve(cache.StartMembers(newest, members), router)
		fillInTwoAges(30_000*members, 10_000)
		tally := cache.MoveTo(next())
		Expect(plain.Count(router.Address(), "newer", 0, 10_000, 1000)).To(Equal(10_000))
		kept := plain.Count(router.Address(), "older", 0, 30_000*members, 1000)
		Expect(kept).To(And(BeNumerically(">", 5000), BeNumerically("~", 30_000*members-int(tally.Dropped()), 300)))
		Expect(tally.NoRoom).To(BeNumerically(">", 0))
	},
		Entry("in a smaller member", 1, func() *routerpod.Pod { return newMember(newest, withMemory(24)) }),
		Entry("in fewer members", 2, func() *routerpod.Pod { return cache.Member(0) }),
	)

	It("drops an item that is too large for its new home, and says so", func() {
		serve(1)
		c := connect(router.Address())
		c.say(set("large", strings.Repeat("x", 900_000)), set("small", "1"))
		tally := cache.MoveTo(newMember(newest, func(member *routerpod.Pod) { member.Settings.MaxItemBytes = 512 << 10 }))
		Expect(tally.Tally).To(Equal(contract.Tally{Items: 1, Bytes: 6, NoRoom: 1}))
		Expect(c.say("get large small")).To(Equal(hit("small", "1")))
	})

	It("says what holds it up, and leaves out the rest when its time is over", func() {
		cache.Serve([]*routerpod.Pod{newMember(newest, func(member *routerpod.Pod) { member.Config.Routed.MoveTimeout = time.Second })}, router)
		plain.Fill(router.Address(), "item", 1000, 10)
		old := connectTo(cache.Member(0))
		Expect(old.say("lru_crawler disable")).To(Equal([]string{"OK"}))
		cache.BeginMove(cache.StartMembers(newest, 1)...)
		Eventually(func() string { return cache.Step().Waiting }).Should(ContainSubstring("cannot move its items yet: memcached refuses a dump"))
		time.Sleep(time.Second)
		Expect(old.say("lru_crawler enable")).To(Equal([]string{"OK"}))
		Expect(cache.EndMove().Tally).To(Equal(contract.Tally{TooLate: 1000}))
	})
})
