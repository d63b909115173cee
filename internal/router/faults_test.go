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
		serve(2)
		c, failing = connect(router.Address()), cache.Members[0]
		Expect(c.say(set(lost, "old"), set(kept, "1"), set(bystander, "1"))).To(HaveEach("STORED"))
	})

	It("answers for a dead one in each protocol, on connections that stay open", func() {
		failing.Crash()
		Expect(c.say("get " + lost + " " + kept + " " + bystander)).To(Equal(hit(kept, "1")))
		Expect(c.say(set(lost, "new"), "delete "+lost+" noreply", "mg "+lost+" v k O7", "mg "+lost+" q", "md "+lost+" q", "flush_all")).To(Equal(
			[]string{unavailable, "EN k" + lost + " O7", unavailable, "SERVER_ERROR a member does not answer"}))
		c = connect(router.Address())
		Expect(c.call(packet{Key: lost}).Status).To(BeEquivalentTo(1))
		Expect(c.call(packet{Opcode: 0x14, Key: lost}).Status).To(BeEquivalentTo(5))
		Expect(router.Metric(`memcached_router_errors_total{member="0"}`)).To(BeEquivalentTo(9))
		Expect(router.Metric(`memcached_router_member_up{member="0"}`)).To(BeZero())
	})

	It("serves the others while one hangs, and deletes the keys of failed writes before it reads it again", func() {
		unsent, counter := routerpod.KeyAt("unsent", 0, 2), routerpod.KeyAt("counter", 0, 2)
		c.say(set(unsent, "old"), set(counter, "1"))
		thaw := failing.Freeze()
		c.send(set(lost, "late") + "\r\nincr " + counter + " 1\r\nget " + lost + " " + kept + "\r\nmn\r\n")
		Expect(connect(router.Address()).say("get " + kept)).To(Equal(hit(kept, "1")))
		Expect(c.hear()).To(Equal(slices.Concat([]string{unavailable, unavailable}, hit(kept, "1"))))
		Expect(c.say("delete " + unsent)).To(Equal([]string{unavailable}))
		Expect(router.Metric("memcached_router_owed_deletes")).To(BeEquivalentTo(3))

		thaw()
		Eventually(func() []string {
			reply := c.say(strings.Join([]string{"get", lost, unsent, counter, bystander}, " "))
			Expect(reply).To(Or(Equal(miss), Equal(hit(bystander, "1"))))
			return reply
		}).Should(Equal(hit(bystander, "1")))
	})

	It("empties one that missed more writes than it can remember", func() {
		thaw := failing.Freeze()
		plain.Fill(router.Address(), strings.Repeat("k", 200), 40_000, 1)
		Expect(router.Metric("memcached_router_owed_deletes")).To(BeZero())
		thaw()
		awaitMembersUp(router, 2)
		Expect(c.say("get " + bystander + " " + kept)).To(Equal(hit(kept, "1")))
	})

	It("deletes the key of a write that was held for a client that gave up", func() {
		thaw := failing.Freeze()
		impatient := connect(router.Address())
		impatient.send(set(lost, "late") + "\r\n")
		time.Sleep(100 * time.Millisecond)
		Expect(impatient.Close()).To(Succeed())
		time.Sleep(50 * time.Millisecond)
		thaw()
		Eventually(c.say).WithArguments("get " + lost + " " + bystander).Should(Equal(hit(bystander, "1")))
	})
})

var _ = Describe("A router's table", func() {
	It("opens its port, survives a restart with no manager, and gives way to no older or broken one", func() {
		router.Start()
		Expect(realmemcached.Connect(router.Address())).NotTo(Succeed())
		cache.Members, cache.Routers, cache.Table.Epoch = cache.StartMembers(newest, 2), []*routerpod.Pod{router}, 4
		cache.Publish(contract.Settled)
		Eventually(plain.Ask).WithArguments(router.Address(), set("a", "1")).Should(Equal("STORED"))
		router.Order(func(orders *contract.Orders) { orders.Table = &contract.Table{Epoch: 4, Phase: contract.Settled} })
		router.Order(func(orders *contract.Orders) { orders.Table = &contract.Table{Epoch: 9, Phase: "Later"} })
		Eventually(router.Log.Contents).Should(ContainSubstring("unknown to this release"))

		router.Crash()
		router.StartAlone()
		Eventually(realmemcached.Connect).WithArguments(router.Address()).Should(Succeed())
		Expect(connect(router.Address()).say("get a")).To(Equal(hit("a", "1")))
		Expect(router.Metric("memcached_router_table_epoch")).To(BeEquivalentTo(5))
	})

	It("is reported only once the requests of earlier ones have ended", func() {
		serve(1)
		c := connect(router.Address())
		thaw := cache.Members[0].Freeze()
		defer thaw()
		c.send(set("a", "1") + "\r\nmn\r\n")
		Eventually(router.Metric).WithArguments("memcached_router_buffer_bytes").Should(BeNumerically(">", 0))
		router.Give(cache.NextTable(contract.Settled))
		Expect(router.Metric("memcached_router_errors_total")).To(BeEquivalentTo(1))
	})

	Context("where the manager has given up on the router", func() {
		// The second member leaves while it still runs, and keeps a value that is then replaced.
		key := routerpod.KeyAt("key", 1, 2)
		var c conversation
		moveOnWithoutIt := func() {
			cache.Routers, cache.Members[1] = cache.Routers[1:], nil
			cache.Publish(contract.Settled)
			cache.MoveTo(cache.Members[0])
			Expect(plain.Ask(cache.Routers[0].Address(), set(key, "new"))).To(Equal("STORED"))
		}

		BeforeEach(func() {
			cache.Serve(cache.StartMembers(newest, 2), router, cache.NewRouter())
			c = connect(router.Address())
			c.say(set(key, "old"))
		})

		It("comes from the members", func() {
			moveOnWithoutIt()
			Eventually(c.say).WithArguments("get " + key).Should(Equal(hit(key, "new")))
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
			time.Sleep(3 * time.Second)
			thaw()
			Expect(c.hear()).NotTo(ContainElement("old"))
			Eventually(func() []string {
				reply := c.say("get " + key)
				Expect(reply).NotTo(ContainElement("old"))
				return reply
			}).Should(Equal(hit(key, "new")))
		})
	})
})
