package router_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// keepBusy has one of a member's threads hold the lock of some item most of the time, for a minute at most.
func keepBusy(member *routerpod.Pod) (stop func() error) {
	GinkgoHelper()
	var writes strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&writes, "set busy%d 0 0 1 noreply\r\n1\r\n", i)
	}
	c := connectTo(member)
	go func() {
		for err := error(nil); err == nil; {
			_, err = io.WriteString(c, writes.String())
		}
	}()
	return c.Close
}

var _ = Describe("A flush in a move", func() {
	It("leaves nothing that has just reached a busy new home", func() {
		serve(1)
		cache.BeginMove(cache.StartMembers(newest, 1)...)
		newHome := cache.Next[0]
		access := newHome.Access()
		property.CheckSlow(10, 200, func(*rand.Rand) {
			access.Fill(newHome.Address(), "arrived", 2000, 10)
			stop := keepBusy(newHome)
			Expect(plain.Ask(router.Address(), "flush_all")).To(Equal("OK"))
			Expect(stop()).To(Succeed())
			Expect(access.Count(newHome.Address(), "arrived", 0, 2000, 10)).To(BeZero())
		})
	})
})

var _ = realmemcached.DescribeEach("A member that missed a flush", func(program string) {
	It("is emptied even of the items that are being read", func() {
		const items = 1000
		cache.Serve(cache.StartMembers(program, 1), router)
		member := cache.Members[0]
		elsewhere := connectTo(member)
		read := func(step int) {
			var gets []string
			for i := 0; i < items; i += step {
				gets = append(gets, fmt.Sprint("mg item", i))
			}
			// memcached notes an item's second read.
			elsewhere.say(append(gets, gets...)...)
		}
		plain.Fill(router.Address(), "item", items, 10)
		read(1)
		// memcached's flush looks no further than the first item that has lain for two seconds.
		time.Sleep(2100 * time.Millisecond)

		thaw := member.Freeze()
		awaitMembersUp(router, 0)
		Expect(plain.Ask(router.Address(), "flush_all")).To(HavePrefix("SERVER_ERROR"))
		thaw()
		elsewhere.say("version")
		read(50)
		awaitMembersUp(router, 1)
		Expect(plain.Count(router.Address(), "item", 0, items, 10)).To(BeZero())
		Eventually(elsewhere.say).WithArguments("stats").Should(ContainElement("STAT cmd_flush 2"), "a read from before can revive an item")
		Eventually(connect(router.Address()).say).WithArguments(set("a", "1"), "get a").Should(ContainElement("1"))
	})
})

var _ = Describe("The second flush of a member that missed one", func() {
	var member *routerpod.Pod
	var thaw func()
	flushesAt := func(pod *routerpod.Pod) int64 { return pod.Access().Stat(pod.Address(), "cmd_flush") }

	BeforeEach(func() {
		router.Router.DrainDelay = time.Millisecond
		serve(1)
		member = cache.Members[0]
		thaw = member.Freeze()
		awaitMembersUp(router, 0)
		Expect(plain.Ask(router.Address(), "flush_all")).To(HavePrefix("SERVER_ERROR"))
	})

	It("is waited for by a router that is ending", func() {
		router.Terminate()
		Eventually(realmemcached.Connect).WithArguments(router.Address()).ShouldNot(Succeed())
		thaw()
		Expect(router.Wait().ExitCode()).To(BeZero())
		Expect(flushesAt(member)).To(BeEquivalentTo(2))
	})

	DescribeTable("has the last new home flushed twice, after moves that begin after the first", func(moves int, ended bool) {
		homes := cache.StartMembers(newest, moves)
		// The router dials the first new home now, which leaves the time between the flushes to the moves.
		cache.Next = homes[:1]
		cache.Publish(contract.Announce)
		thaw()
		Eventually(flushesAt).WithArguments(member).ShouldNot(BeZero())
		for i := range homes {
			if cache.BeginMove(homes[i]); ended || i < moves-1 {
				cache.Members, cache.Next = cache.Next, nil
				cache.Publish(contract.Settled)
			}
		}
		Eventually(flushesAt).WithArguments(homes[moves-1]).Should(BeNumerically(">=", 2))
	}, Entry("one that goes on", 1, false), Entry("one that has ended", 1, true), Entry("two in a row", 2, true))
})
