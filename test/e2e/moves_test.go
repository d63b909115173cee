//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/property"
)

// expectUnnoticed runs clients through each of the routers while something happens. With flushes, no item can be expected to stay.
func (c *warmCache) expectUnnoticed(flushes bool, happen func()) {
	GinkgoHelper()
	var turn atomic.Uint32
	recording := history.Workload{
		Access: c.access, Routed: true, Flushes: flushes, Seed: uint64(tally.moves), PaddingBytes: 20_000,
		Address: func() string { return c.addresses[int(turn.Add(1))%len(c.addresses)] },
	}.Start()
	var counters *history.Counters
	if flushes {
		c.access.Fill(c.addresses[0], "bulk", bulkItems, bulkBytes)
	} else {
		counters = history.StartCounters(c.access, 5*time.Millisecond, c.addresses...)
	}
	before := tableOf(c.Memcached).Completed
	happen()
	Expect(tableOf(c.Memcached).Completed).To(BeNumerically(">", before))
	Expect(Get(c.Memcached).Status.Router.LastMove).To(And(HaveField("Result", "warm"), HaveField("Dropped", BeZero())))

	recorded := recording.Stop()
	tally.moves++
	tally.operations += recorded.Acknowledged()
	Expect(recorded.CheckAllAnswered()).To(Succeed())
	Expect(recorded.CheckNothingLost()).To(Succeed())
	if !flushes {
		Expect(counters.Check()).To(Succeed())
		Expect(c.access.Count(c.addresses[1], "bulk", 0, bulkItems, bulkBytes)).To(Equal(bulkItems))
	}
}

var _ = DescribeTable("Behind routers, no change to the members fails a request, closes a connection or gives a replaced value", Label("router", "moves"),
	func(flushes, isSecured bool) {
		namespace, cache, more := newNamespace(), &warmCache{}, ""
		if isSecured {
			cache.access, more = secure(namespace).access(), ", "+securedSpec
		}
		cache.Memcached = ready(namespace, fmt.Sprintf("{size: 2, router: {}, networkPolicy: {}, image: %s%s}", oldImage, more))
		for _, router := range routersOf(cache.Memcached) {
			cache.addresses = append(cache.addresses, addressOf(router))
		}
		cache.access.Fill(cache.addresses[0], "bulk", bulkItems, bulkBytes)
		scale := func(size string) func() {
			return func() {
				cache.kubectl("scale", "memcached/cache", "--replicas", size)
				Eventually(Live(cache.Memcached)).Should(BeReady())
			}
		}
		rounds, replacements := 3, replacements
		if !property.Soaking() {
			rounds, replacements = 1, replacements[:2]
		}
		for range rounds {
			By("growing and shrinking")
			cache.expectUnnoticed(flushes, scale("4"))
			cache.expectUnnoticed(flushes, scale("1"))
			if property.Soaking() {
				cache.expectUnnoticed(flushes, scale("2"))
			}
			for _, replacement := range replacements {
				By(replacement.name)
				cache.expectUnnoticed(flushes, replacement.action(cache))
			}
			By("extstore, on and off")
			cache.expectUnnoticed(flushes, cache.changing("extstore: {size: 512Mi}"))
			cache.expectUnnoticed(flushes, cache.changing("extstore: null"))
		}
	},
	Entry("or loses an item, with TLS and a login", false, true),
	Entry("with flushes", Label("soak"), true, false),
)
