package router_test

import (
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

var _ = Describe("A router's limits", func() {
	const bufferMiB = 8
	large := strings.Repeat("v", 200_000)

	BeforeEach(func() { router.Router.BufferMiB = bufferMiB })

	It("turn away a client too many, until one leaves", func() {
		router.Router.MaxConnections = 2
		serve(1)
		Eventually(router.Metric).WithArguments("memcached_router_connections").Should(BeZero())
		first := connect(router.Address())
		first.say("version")
		connect(router.Address()).say("version")
		Expect(connect(router.Address()).replies.ReadString('\n')).To(Equal("ERROR Too many open connections\r\n"))
		Expect(first.Close()).To(Succeed())
		Eventually(plain.Ping).WithArguments(router.Address()).Should(Succeed())
	})

	It("refuse a long line or a large value, and take a multiget of any number of keys", func() {
		serve(2)
		c := connect(router.Address())
		Expect(c.say(set("a", "old"), set("a", strings.Repeat("v", 3<<20)), "get a")).To(Equal([]string{"STORED", "SERVER_ERROR object too large for cache", "END"}))
		Expect(c.say(set("a", "1"), "get"+strings.Repeat(" a", 50_000))).To(HaveLen(100_002))
		for _, line := range []string{"set " + strings.Repeat("k", 16<<10), "get " + strings.Repeat("k ", bufferMiB<<20/8/2-2) + "k"} {
			c = connect(router.Address())
			c.send(line)
			Expect(c.replies.ReadString('\n')).To(HavePrefix("CLIENT_ERROR line too long"))
			c.expectClosed()
		}
	})

	It("hold back a client that does not read, and lose none of its replies", func() {
		serve(2)
		slow, other := connect(router.Address()), connect(router.Address())
		other.say(set("large", large))
		slow.say("get large")
		const gets = 400
		slow.send(strings.Repeat("get large\r\n", gets) + "mn\r\n")
		Consistently(func() float64 {
			Expect(other.say("get large")).To(HaveLen(3))
			return router.Metric("memcached_router_buffer_bytes")
		}, 300*time.Millisecond).Should(BeNumerically("<=", bufferMiB<<20))
		Expect(slow.hear()).To(HaveLen(3 * gets))
	})

	It("close clients that sit on the memory, and serve the others meanwhile", func() {
		serve(2)
		other := connect(router.Address())
		other.say(set("large", large), set("small", "1"))
		for range 10 {
			connect(router.Address()).send(strings.Repeat("get large\r\n", 400))
			connect(router.Address()).send("set upload 0 0 900000\r\n" + strings.Repeat("v", 2000))
		}
		Eventually(func() float64 {
			Expect(other.say("get small")).To(Equal(hit("small", "1")))
			Expect(router.Metric("memcached_router_buffer_bytes")).To(BeNumerically("<", 1.25*(bufferMiB<<20)))
			return router.Metric("memcached_router_shed_connections_total")
		}).WithPolling(50 * time.Millisecond).ShouldNot(BeZero())
		Expect(other.say(set("large", large))).To(Equal([]string{"STORED"}))
	})

	It("have uploads take turns where they do not all fit", func() {
		serve(2)
		var uploads sync.WaitGroup
		for i := range 30 {
			c := connect(router.Address())
			uploads.Go(func() {
				defer GinkgoRecover()
				Expect(c.say(set(fmt.Sprint("key", i), strings.Repeat("v", 900_000)))).To(Equal([]string{"STORED"}))
			})
		}
		uploads.Wait()
	})

	It("do not lose what a client sent before it hung up", func() {
		serve(2)
		c := connect(router.Address())
		for i := range 2000 {
			c.send(fmt.Sprintf("set key%d 0 0 1 noreply\r\nk\r\n", i))
		}
		c.send("mn\r\n")
		Expect(c.Conn.(*net.TCPConn).CloseWrite()).To(Succeed())
		Expect(c.hear()).To(BeEmpty())
		c.expectClosed()
		Expect(plain.Stat(router.Address(), "total_items")).To(BeEquivalentTo(2000))
	})
})

var _ = Describe("A router with its default memory", func() {
	start := func(members, itemMiB int) {
		GinkgoHelper()
		var pods []*routerpod.Pod
		for range members {
			member := cache.NewMember(newest)
			member.Settings.MemoryMiB, member.Settings.MaxItemBytes = 512, int64(itemMiB)<<20
			// With the race detector, an agent can take longer over one value of 8 MB than a router waits for it.
			member.Program = shippedAgent
			pods = append(pods, member.Start())
		}
		router.Program = shipped
		cache.Serve(pods, router)
	}
	keysOf := func(prefix string, count int) (keys string) {
		for i := range count {
			keys += fmt.Sprint(" ", prefix, i)
		}
		return keys
	}
	AfterEach(func() { Expect(router.PeakResidentMiB()).To(BeNumerically("<", router.Router.MemoryMiB())) })

	DescribeTable("turns no hit into a miss", func(members, clients, values, size int, verb string) {
		start(members, 8)
		plain.Fill(router.Address(), "large", values, size)
		var gets sync.WaitGroup
		for range clients {
			c := connect(router.Address())
			gets.Go(func() {
				defer GinkgoRecover()
				lines := c.say(verb + keysOf("large", values))
				// A failure would print the values.
				count := len(lines)
				Expect(count).To(Equal(2*values + 1))
				for i := range values {
					isWhole := lines[2*i+1] == realmemcached.Value(fmt.Sprint("large", i), size)
					Expect(isWhole).To(BeTrue(), "value %d", i)
				}
			})
		}
		gets.Wait()
		Expect(router.Metric("memcached_router_shed_connections_total")).To(BeZero())
		Eventually(router.Metric).WithArguments("memcached_router_buffer_bytes").Should(BeNumerically("<", 64<<10))
	},
		Entry("for four clients that each get 32 values of 1 MB", 3, 4, 32, 1_000_000, "get"),
		Entry("for a get of 24 values of 8 MB", 3, 1, 24, 8_000_000, "get"),
		Entry("for many such gets from many members", 12, 4, 24, 8_000_000, "get"),
		Entry("for values that come through the agents", 6, 3, 12, 8_000_000, "gat 0"),
	)

	It("serves a get of 15,000 long keys", func() {
		start(3, 1)
		prefix := strings.Repeat("k", 240)
		plain.Fill(router.Address(), prefix, 15_000, 10)
		var line strings.Builder
		for i := range 15_000 {
			fmt.Fprint(&line, " ", prefix, i)
		}
		Expect(connect(router.Address()).say("get" + line.String())).To(HaveLen(30_001))
	})

	It("serves large values, and gives the right to renew one, beside 40 clients that read nothing", func() {
		start(3, 8)
		plain.Fill(router.Address(), "large", 6, 7_000_000)
		plain.Fill(router.Address(), "stale", 2, 7_000_000)
		for range 40 {
			connect(router.Address()).send("stats slabs\r\nget" + keysOf("large", 1) + "\r\n")
		}
		lines := connect(router.Address()).say("md stale0 I", "md stale1 I", "mg stale0 v", "mg stale1 v")
		Expect([]string{lines[2], lines[4]}).To(HaveEach("VA 7000000 X W"))
	})
})

var _ = Describe("A router that is told to end", func() {
	It("holds its open connections through a move, until they close or it is dismissed", func() {
		other := cache.NewRouter()
		for _, held := range []*routerpod.Pod{router, other} {
			held.Router.DrainDelay, held.Router.Hold, held.Router.Linger = time.Millisecond, time.Hour, 100*time.Millisecond
		}
		cache.Serve(cache.StartMembers(newest, 1), router, other)
		leaving, staying := connect(router.Address()), connect(other.Address())
		Expect(slices.Concat(leaving.say(set("a", "1")), staying.say(set("b", "2")))).To(HaveEach("STORED"))
		for _, held := range cache.Routers {
			held.Signal(syscall.SIGTERM)
			Eventually(realmemcached.Connect).WithArguments(held.Address()).ShouldNot(Succeed())
		}
		cache.MoveTo(cache.StartMembers(newest, 2)...)
		Consistently(leaving.say, 500*time.Millisecond).WithArguments("get b").Should(Equal(hit("b", "2")))
		Expect(leaving.Close()).To(Succeed())
		Expect(router.Wait(10 * time.Second).ExitCode()).To(BeZero())

		Expect(staying.say("get a")).To(Equal(hit("a", "1")))
		other.Order(func(orders *contract.Orders) { orders.Dismissed = true })
		staying.expectClosed()
	})

	It("serves on, then closes for writing, applies late writes, and exits when its clients have left", func() {
		router.Router.DrainDelay = 500 * time.Millisecond
		cache.Serve(cache.StartMembers(newest, 1), router, cache.NewRouter())
		c, elsewhere := connect(router.Address()), connect(cache.Routers[1].Address())
		c.say(set("session", "in"), set("counter", "1"), set("lock", "held"))

		router.Signal(syscall.SIGTERM)
		Eventually(router.Report).Should(HaveField("Terminating", true))
		Expect(plain.Ping(router.Address())).To(Succeed())
		c.expectClosed()
		Eventually(realmemcached.Connect).WithArguments(router.Address()).ShouldNot(Succeed())

		c.send(set("session", "out") + "\r\nincr counter 1\r\nadd lock 0 0 1\r\n1\r\nget lock\r\n")
		Eventually(elsewhere.say).WithArguments("get session counter lock").Should(Equal(
			slices.Concat(hit("session", "out")[:2], hit("counter", "2")[:2], hit("lock", "held"))))
		Expect(router.ExitCode()).To(Equal(-1))
		c.send(strings.Repeat("delete absent\r\n", 2000) + "delete lock\r\n")
		Expect(c.Close()).To(Succeed())
		Expect(router.Wait(10 * time.Second).ExitCode()).To(BeZero())
		Expect(elsewhere.say("get lock")).To(Equal(miss))
	})

	It("waits only so long for a client that stays", func() {
		router.Router.DrainDelay, router.Router.Linger = time.Millisecond, 100*time.Millisecond
		serve(1)
		connect(router.Address()).say("version")
		Expect(router.Terminate().Wait().ExitCode()).To(BeZero())
	})
})
