package router_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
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
	cache.StartMovers()
	c := connectTo(member)
	Eventually(c.say).WithPolling(time.Millisecond).WithArguments("stats").ShouldNot(ContainElement(MatchRegexp(`curr_items \d{1,3}$`)))
}

var _ = realmemcached.DescribeEach("The mover", func(program string) {
	It("carries exactly the keys that leave, once every router is in Move", func() {
		const items = 60_000
		cache.Serve(cache.StartMembers(program, 1), router)
		member, staying := cache.Members[0], 0
		plain.Fill(router.Address(), "item%", items, 1)
		for i := range items {
			staying += 1 - contract.Home(contract.HashKey(fmt.Append(nil, "item%", i)), 2)
		}
		c := connect(router.Address())
		odd := []string{routerpod.KeyAt("a b\r\n\x00\xff", 1, 2), routerpod.KeyAt(strings.Repeat("\xfe", 245), 1, 2)}
		for _, key := range odd {
			Expect(c.call(packet{Opcode: 1, Extras: strings.Repeat("\x00", 8), Key: key, Value: "odd"}).Status).To(BeZero())
		}

		cache.Next = append(cache.Members, cache.StartMembers(program, 1)...)
		cache.Publish(contract.Announce)
		cache.StartMovers()
		cache.Publish(contract.Move)
		Consistently(member.Report, 100*time.Millisecond).Should(HaveField("Cleared", BeZero()))
		Expect(itemsOf(member)).To(Equal(items + 2))
		Expect(cache.EndMove()).To(And(HaveField("Items", int64(items+2-staying)), HaveField("Dropped()", BeZero())))
		Expect([]int{itemsOf(member), itemsOf(cache.Members[1])}).To(Equal([]int{staying, items + 2 - staying}))
		Expect(plain.Count(router.Address(), "item%", 0, items, 1)).To(Equal(items))
		for _, key := range odd {
			Expect(c.call(packet{Key: key}).Value).To(Equal("odd"))
		}
	})

	It("keeps values, flags and TTLs, and honours no old CAS token, on the way to each other release", func() {
		cache.TLS = true
		cache.Serve(cache.StartMembers(program, 1), router)
		c, large, year := connect(router.Address()), realmemcached.Value("large", 900_000), 365*24*3600
		c.say(set("large", large), set("empty", ""), set("invalid", "1"), "md invalid I", "set flagged 4294967295 1000 4\r\na\r\nb",
			fmt.Sprintf("set dated 0 %d 1\r\n1", time.Now().Unix()+int64(year)))
		ttl := func(key string) (seconds int) {
			Expect(fmt.Sscanf(c.say("mg " + key + " t")[0], "HD t%d", &seconds)).To(Equal(1))
			return seconds
		}
		for _, other := range realmemcached.Programs() {
			token := strings.TrimPrefix(c.say("mg empty c")[0], "HD c")
			Expect(cache.MoveTo(cache.StartMembers(other, 1)...).Items).To(BeEquivalentTo(4))
			Expect(c.say("cas empty 0 0 1 "+token+"\r\n1", "get large empty flagged invalid")).To(Equal(
				[]string{"EXISTS", "VALUE large 0 900000", large, "VALUE empty 0 0", "", "VALUE flagged 4294967295 4", "a\r\nb", "END"}))
			Expect([]int{ttl("empty"), ttl("flagged"), ttl("dated")}).To(HaveExactElements(-1, BeNumerically("~", 985, 20), BeNumerically("~", year, 30)))
			cache.MoveTo(cache.StartMembers(program, 1)...)
		}
	})

	It("carries more than memory holds, from and to extstore", func() {
		withExtstore := func(member *routerpod.Pod) {
			member.Settings.MemoryMiB = 32
			member.Settings.Extstore = &memcached.Extstore{Path: member.Volume("disk") + "/items", VolumeBytes: 512 * memcached.MiB}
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
		Expect(cache.MoveTo(newMember(program, withExtstore))).To(And(HaveField("Items", int64(items)), HaveField("Dropped()", BeZero())))
		Expect(plain.Count(router.Address(), "item", 0, items, 10_000)).To(Equal(items))
	})

	It("leaves nothing behind a flush", func() {
		cache.Serve(cache.StartMembers(program, 1), router)
		fillInTwoAges(40_000, 0)
		cache.BeginMove(cache.StartMembers(program, 1)...)
		awaitArrivals(cache.Next[0])
		Expect(connect(router.Address()).say("flush_all")).To(Equal([]string{"OK"}))
		Expect(cache.EndMove().Items).To(BeNumerically("<", 40_000), "the flush came during the move")
		Expect(plain.Count(router.Address(), "older", 0, 40_000, 1000)).To(BeZero())
	})
})

var _ = Describe("The mover", func() {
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
		Entry("in fewer members", 2, func() *routerpod.Pod { return cache.Members[0] }),
	)

	It("drops an item that is too large for its new home, and says so", func() {
		serve(1)
		c := connect(router.Address())
		c.say(set("large", strings.Repeat("x", 900_000)), set("small", "1"))
		tally := cache.MoveTo(newMember(newest, func(member *routerpod.Pod) { member.Settings.MaxItemBytes = 512 << 10 }))
		Expect(tally).To(Equal(contract.Tally{Items: 1, Bytes: 6, NoRoom: 1}))
		Expect(c.say("get large small")).To(Equal(hit("small", "1")))
	})

	It("says what holds it up, and drops the rest when its time is over", func() {
		cache.Serve([]*routerpod.Pod{newMember(newest, func(member *routerpod.Pod) { member.Config.Routed.MoveTimeout = 3 * time.Second })}, router)
		old := cache.Members[0]
		plain.Fill(router.Address(), "item", 1000, 10)
		cache.BeginMove(cache.StartMembers(newest, 1)...)
		cache.Next[0].Crash()
		cache.StartMovers()
		Eventually(old.Report).Should(HaveField("Move.Blocked", ContainSubstring("calling member 0 on port 9151")))
		Eventually(old.Report).Should(And(HaveField("Cleared", cache.Table.Epoch), HaveField("Move.Tally", contract.Tally{TooLate: 1000})))
		Expect(itemsOf(old)).To(BeZero())
	})

	It("drops every item of a cache that loses its last member", func() {
		serve(1)
		plain.Fill(router.Address(), "item", 1000, 10)
		Expect(cache.MoveTo()).To(Equal(contract.Tally{NoHome: 1000}))
	})

	Context("in the middle of a move", func() {
		const items = 200_000
		var old, next *routerpod.Pod

		BeforeEach(func() {
			serve(1)
			plain.Fill(router.Address(), "item", items, 10)
			cache.BeginMove(cache.StartMembers(newest, 1)...)
			old, next = cache.Members[0], cache.Next[0]
			awaitArrivals(next)
		})

		It("loses nothing to a new epoch, and counts on", func() {
			cache.Publish(contract.Move)
			Expect(cache.EndMove().Items).To(BeEquivalentTo(items))
			Expect(plain.Count(router.Address(), "item", 0, items, 10)).To(Equal(items))
		})

		It("leaves no lease when it is killed", func() {
			old.Crash()
			old.Start()
			cache.Clear()
			Expect(old.Report().Move.Restarted).To(BeTrue())
			cache.EndMove()
			Expect(plain.Count(router.Address(), "item", 0, items, 10)).To(And(BeNumerically(">", 0), BeNumerically("<", items), Equal(itemsOf(next))))
		})

		It("goes on when the new home is killed and comes back", func() {
			next.Crash()
			left := itemsOf(old)
			next.Start()
			cache.EndMove()
			awaitMembersUp(router, 1)
			Expect(plain.Count(router.Address(), "item", 0, items, 10)).To(And(BeNumerically("~", left, 3*256), Equal(itemsOf(next))))
		})

		It("is shut out once its pod has left the table, since its items may have been replaced", func() {
			thaw := old.FreezeAgent()
			cache.Members[0] = nil
			cache.Publish(contract.Move)
			cache.EndMove()
			arrived := itemsOf(next)
			thaw()
			Eventually(old.Report).Should(HaveField("Move.Blocked", ContainSubstring("another table")))
			Expect(plain.Count(router.Address(), "item", 0, items, 10)).To(And(Equal(arrived), Equal(itemsOf(next))))
		})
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
