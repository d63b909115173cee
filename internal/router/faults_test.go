package router_test

import (
	"fmt"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

func awaitMembersUp(pod *routerpod.Pod, count int) {
	GinkgoHelper()
	Eventually(pod.Metric).WithPolling(50 * time.Millisecond).WithArguments("memcached_router_member_up").Should(BeEquivalentTo(count))
}

var _ = Describe("With a member that fails, the router", func() {
	var c conversation
	var failing *routerpod.Pod
	lost, kept, bystander := routerpod.KeyAt("lost", 0, 2), routerpod.KeyAt("kept", 1, 2), routerpod.KeyAt("bystander", 0, 2)

	BeforeEach(func() {
		cache.Serve(cache.StartMembers(newest, 2), router, cache.NewRouter())
		c, failing = connect(router.Address()), cache.Member(0)
		Expect(c.say(set(lost, "old"), set(kept, "1"), set(bystander, "1"))).To(HaveEach("STORED"))
	})

	It("answers for a dead one in each protocol, on connections that stay open", func() {
		failing.Crash()
		Expect(c.say("get " + lost + " " + kept + " " + bystander)).To(Equal(hit(kept, "1")))
		Expect(c.say(set(lost, "new"), "delete "+lost+" noreply", "mg "+lost+" v k O7", "mg "+lost+" q", "md "+lost+" q", "flush_all")).To(Equal(
			[]string{"NOT_STORED", "EN k" + lost + " O7", unavailable, "SERVER_ERROR a member does not answer"}))
		c = connect(router.Address())
		Expect(c.call(packet{Key: lost}).Status).To(BeEquivalentTo(1))
		Expect(c.call(packet{Opcode: 0x14, Key: lost}).Status).To(BeEquivalentTo(5))
		Expect(router.Metric(`memcached_router_errors_total{member="0"}`)).To(BeEquivalentTo(9))
		Expect(router.Metric(`memcached_router_member_up{member="0"}`)).To(BeZero())
	})

	It("serves the others while one stalls, and then has no old value of a set or a delete that failed", func() {
		unsent, elsewhere := routerpod.KeyAt("unsent", 0, 2), connect(cache.Routers[1].Address())
		c.say(set(unsent, "old"))
		thaw := failing.Freeze()
		c.send(set(lost, "late") + "\r\nget " + kept + "\r\nmn\r\n")
		Expect(connect(router.Address()).say("get " + kept)).To(Equal(hit(kept, "1")))
		Expect(c.hear()).To(Equal(slices.Concat([]string{"NOT_STORED"}, hit(kept, "1"))))
		Expect(c.say("delete " + unsent)).To(Equal([]string{"NOT_FOUND the member that has this key does not answer"}))
		Expect(router.Metric("memcached_router_owed_deletes")).To(BeEquivalentTo(2))

		thaw()
		for _, reader := range []conversation{elsewhere, c} {
			Eventually(func() []string {
				reply := reader.say(strings.Join([]string{"get", lost, unsent, bystander}, " "))
				Expect(reply).NotTo(ContainElement("old"))
				return reply
			}).Should(ContainElement("1"))
		}
	})

	It("breaks no lock and ends no session in a stall, and applies an incr once at most", func() {
		lock, session, counter := routerpod.KeyAt("lock", 0, 2), routerpod.KeyAt("session", 0, 2), routerpod.KeyAt("counter", 0, 2)
		c.say(set(lock, "held"), set(session, "in"), set(counter, "5"))
		thaw := failing.Freeze()
		rival := "add " + lock + " 0 0 5\r\nrival"
		Expect(c.say(rival, "touch "+session+" 1000", "incr "+counter+" 1")).To(Equal([]string{"NOT_STORED", "NOT_FOUND", "NOT_FOUND"}))
		Expect(c.say(rival, "touch "+session+" 1000", "incr "+counter+" 1")).To(Equal([]string{"NOT_STORED", "NOT_FOUND", "NOT_FOUND"}))
		// Long enough for the router to dial again.
		time.Sleep(2500 * time.Millisecond)
		thaw()
		awaitMembersUp(router, 2)
		Expect(c.say(rival, "get "+lock, "get "+session)).To(Equal(slices.Concat([]string{"NOT_STORED"}, hit(lock, "held"), hit(session, "in"))))
		Expect(c.say("get " + counter)).To(Or(Equal(hit(counter, "5")), Equal(hit(counter, "6"))))
	})

	It("empties one that missed more writes than it can remember, and says so", func() {
		thaw := failing.Freeze()
		plain.Fill(router.Address(), strings.Repeat("k", 200), 50_000, 1)
		thaw()
		awaitMembersUp(router, 2)
		Expect(c.say("get " + bystander + " " + kept)).To(Equal(hit(kept, "1")))
		Eventually(failing.Replica).Should(HaveField("Overflowed", true))
		Expect(router.Metric("memcached_router_owed_deletes")).To(BeZero())
	})

	It("applies the write of a client that has hung up, ahead of the next that its host sends", func() {
		thaw := failing.Freeze()
		impatient := connect(router.Address())
		// The second write waits at the router, for the read of its key.
		impatient.send(set(bystander, "late") + "\r\nget " + lost + "\r\n" + set(lost, "late") + "\r\n")
		time.Sleep(100 * time.Millisecond)
		Expect(impatient.Close()).To(Succeed())
		time.Sleep(20 * time.Millisecond)
		c.send(set(lost, "next") + "\r\nmn\r\n")
		time.Sleep(50 * time.Millisecond)
		thaw()
		c.hear()
		awaitMembersUp(router, 2)
		Expect(c.say("get "+bystander, "get "+lost)).To(Equal(slices.Concat(hit(bystander, "late"), hit(lost, "next"))))
	})
})

var _ = Describe("A member that fails for good", func() {
	var members []*routerpod.Pod
	key := routerpod.KeyAt("key", 0, 3)

	BeforeEach(func() {
		members = cache.StartMembers(newest, 3)
		cache.Serve(members, router)
		cache.Operate()
		Expect(plain.Ask(router.Address(), set(key, "old"))).To(Equal("STORED"))
	})

	It("is stood in for once its witnesses' leases have run out, and has stopped serving by then", func() {
		// Its witnesses hear which of them it depends on with its next request.
		Eventually(members[0].Replica).Should(HaveField("Witnessed", cache.Table().Members[0].WitnessedSince))
		time.Sleep(300 * time.Millisecond)
		thaw := members[0].FreezeAgent()
		Eventually(plain.Ask).WithPolling(100*time.Millisecond).WithArguments(router.Address(), set(key, "new")).Should(Equal("STORED"))
		Expect(cache.Table().Placement.Vacant).To(Equal([]int{0}))

		By("taking its keys back, with none of its old values")
		thaw()
		Eventually(func() []string {
			Expect(connect(router.Address()).say("get " + key)).To(Equal(hit(key, "new")))
			return connectTo(members[0]).say("get " + key)
		}).WithPolling(50 * time.Millisecond).Should(Equal(hit(key, "new")))
		Eventually(cache.Member).WithArguments(0).Should(BeIdenticalTo(members[0]))
	})

	It("says that its memcached has stopped, and ends it once it is out of the table", func() {
		members[0].Freeze()
		Eventually(members[0].Replica).Should(HaveField("Stalled", true))
		Expect(members[0].Wait(time.Minute).ExitCode()).To(Equal(1))
		Expect(connect(router.Address()).say("get "+key, set(key, "new"))).To(Equal([]string{"END", "STORED"}))
	})
})

var _ = Describe("A router's table", func() {
	It("opens its port, survives a restart with no manager, and gives way to no older or broken one", func() {
		router.Start()
		Expect(realmemcached.Connect(router.Address())).NotTo(Succeed())
		cache.MoveTo()
		older := cache.Table()
		cache.Routers = []*routerpod.Pod{router}
		cache.MoveTo(cache.StartMembers(newest, 2)...)
		Eventually(plain.Ask).WithArguments(router.Address(), set("a", "1")).Should(Equal("STORED"))
		router.Give(older)
		router.Order(func(orders *contract.Orders) { orders.Table = []byte(`{"format":3,"epoch":9000000000000}`) })
		Eventually(router.Log.Contents).Should(ContainSubstring("unknown to this release"))

		router.Crash()
		router.StartAlone()
		Eventually(realmemcached.Connect).WithArguments(router.Address()).Should(Succeed())
		Expect(connect(router.Address()).say("get a")).To(Equal(hit("a", "1")))
		Expect(router.Metric("memcached_router_table_epoch")).To(BeEquivalentTo(cache.Table().Epoch))
	})

	Context("where the manager does not reach the router", func() {
		// The second member leaves while it still runs, and its key is then given another value.
		key := routerpod.KeyAt("key", 1, 2)
		var c conversation
		moveOnWithoutIt := func() {
			cache.Routers = cache.Routers[1:]
			cache.MoveTo(cache.Member(0))
			Expect(plain.Ask(cache.Routers[0].Address(), set(key, "new"))).To(Equal("STORED"))
		}

		BeforeEach(func() {
			cache.Serve(cache.StartMembers(newest, 2), router, cache.NewRouter())
			c = connect(router.Address())
			c.say(set(key, "old"), "get "+key)
		})

		It("comes from the members", func() {
			moveOnWithoutIt()
			Expect(c.say("get " + key)).To(Equal(hit(key, "new")))
		})

		It("is renewed before a restarted router serves", func() {
			router.Crash()
			moveOnWithoutIt()
			router.StartAlone()
			Eventually(realmemcached.Connect).WithArguments(router.Address()).Should(Succeed())
			Expect(connect(router.Address()).say("get " + key)).To(Equal(hit(key, "new")))
		})

		It("is renewed before a router that stood still reads a member", func() {
			thaw := router.Freeze()
			moveOnWithoutIt()
			c.send(fmt.Sprintf("get %s\r\nmn\r\n", key))
			thaw()
			Expect(c.hear()).To(Equal(hit(key, "new")))
		})
	})
})
