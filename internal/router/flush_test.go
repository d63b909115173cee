package router_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/contents"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

var _ = realmemcached.DescribeEach("A flush", func(program string) {
	BeforeEach(func() { cache.Serve(cache.StartMembers(program, 1), router) })

	It("leaves none of the items that are in use, and all that is stored after its reply", func() {
		for range 12 {
			contents.CheckFlush(router.Address())
		}
		By("going back to memcached for reads, which then has no other item")
		member := cache.Member(0)
		Eventually(member.Access().Count).WithArguments(member.Address(), "flushed", 0, 2000, 10).Should(Equal(1))
		Consistently(plain.Count, "1500ms", "100ms").WithArguments(router.Address(), "flushed", 0, 2000, 10).Should(Equal(1))
	})

	It("leaves nothing that a move has copied, or has yet to", func() {
		const items = 100_000
		plain.Fill(router.Address(), "item", items, 100)
		next := cache.StartMembers(program, 1)
		cache.BeginMove(next...)
		awaitArrivals(next[0])
		Expect(connect(router.Address()).say("flush_all", set("after", "1"))).To(Equal([]string{"OK", "STORED"}))
		cache.EndMove()
		Expect(plain.Count(router.Address(), "item", 0, items, 100)).To(BeZero())
		Expect(connect(router.Address()).say("get after")).To(Equal(hit("after", "1")))
	})
})

var _ = Describe("A flush", func() {
	It("that is delayed survives a move, and takes what was stored until it is due", func() {
		serve(1)
		next := append(cache.StartMembers(newest, 2), cache.StartMembers(newest, 1)...)
		c := connect(router.Address())
		due := time.Now().Add(4 * time.Second)
		Expect(c.say("flush_all 4")).To(Equal([]string{"OK"}))
		plain.Fill(router.Address(), "item", 100, 10)
		cache.MoveTo(next...)
		if count := plain.Count(router.Address(), "item", 0, 100, 10); time.Now().Before(due) {
			Expect(count).To(Equal(100))
		}
		time.Sleep(time.Until(due) + 200*time.Millisecond)
		Expect(plain.Count(router.Address(), "item", 0, 100, 10)).To(BeZero())
		Expect(c.say(set("later", "1"), "get later")).To(ContainElement("1"))
	})

	It("that a member has missed is made up for, also by a router that is ending", func() {
		router.Router.DrainDelay = time.Millisecond
		cache.Serve(cache.StartMembers(newest, 1), router, cache.NewRouter())
		plain.Fill(router.Address(), "item", 100, 10)
		thaw := cache.Member(0).Freeze()
		awaitMembersUp(router, 0)
		Expect(plain.Ask(router.Address(), "flush_all")).To(HavePrefix("SERVER_ERROR"))
		router.Terminate()
		Eventually(realmemcached.Connect).WithArguments(router.Address()).ShouldNot(Succeed())
		thaw()
		Expect(router.Wait(time.Minute).ExitCode()).To(BeZero())
		awaitMembersUp(cache.Routers[1], 1)
		Expect(plain.Count(cache.Routers[1].Address(), "item", 0, 100, 10)).To(BeZero())
	})
})
