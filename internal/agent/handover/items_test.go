package handover_test

import (
	"fmt"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// pair is an old pod's memcached, the new pod's, and what else changes.
type pair struct {
	from, to *string
	change   func(*memcached.Settings)
	path     contract.Path
}

func (p pair) pods() (old, next *agentpod.Pod) {
	old, next = cache.Pod(*p.from), cache.Pod(*p.to)
	if p.change != nil {
		p.change(&next.Settings)
	}
	return first(old), next
}

func extra(args ...string) func(*memcached.Settings) {
	return func(s *memcached.Settings) { s.ExtraArgs = args }
}

func moreMemory(s *memcached.Settings) { s.MemoryMiB *= 2 }

var pairs = []TableEntry{
	Entry("within the old version", pair{&oldest, &oldest, nil, contract.ByFile}),
	Entry("with other threads and connections", pair{&newest, &newest, func(s *memcached.Settings) { s.Threads, s.MaxConnections = 2, 100 }, contract.ByFile}),
	Entry("in an upgrade", realmemcached.CrossVersion, pair{&oldest, &newest, nil, contract.ByFile}),
	Entry("in a downgrade", realmemcached.CrossVersion, pair{&newest, &oldest, nil, contract.ByItems}),
	Entry("with more memory", pair{&newest, &newest, moreMemory, contract.ByItems}),
	Entry("with more memory, in the old version", pair{&oldest, &oldest, moreMemory, contract.ByItems}),
	Entry("with larger items", pair{&newest, &newest, func(s *memcached.Settings) { s.MaxItemBytes *= 2 }, contract.ByItems}),
	Entry("with other slab classes", pair{&newest, &newest, extra("-f", "1.08", "-n", "24"), contract.ByItems}),
	Entry("in an upgrade from the version between", realmemcached.CrossVersion, pair{&middle, &newest, nil, contract.ByFile}),
}

// churn overwrites a cache several times with items of every size, which uses each list and link in it.
func churn(pod *agentpod.Pod) {
	GinkgoHelper()
	for _, size := range []int{10, 3000, 700_000, 100, 40_000} {
		count := min(50_000, 60<<20/size)
		plain.Fill(pod.Address(), fmt.Sprint("churn", size), count, size)
		plain.Count(pod.Address(), fmt.Sprint("churn", size), 0, count, size)
	}
	awaitServing(pod)
}

var _ = Describe("A handover", bulky, func() {
	DescribeTable("keeps values, flags, TTLs and CAS tokens",
		func(p pair) {
			old, next := p.pods()
			sizes := []int{0, 1, 100, 5000, 300_000, 524_200, 600_000, 1_000_000}
			for _, size := range sizes {
				plain.Fill(old.Address(), fmt.Sprint(size, ":"), 5, size)
			}
			began := time.Now()
			Expect(ask(old, "ms lasting 1 F4294967295 T1000\r\nv")).To(Equal("HD"))
			Expect(ask(old, "ms brief 1 T1\r\nv")).To(Equal("HD"))
			Expect(ask(old, "ms AAEC 1 b\r\nv")).To(HavePrefix("HD"))
			Expect(ask(old, "ms invalidated 1\r\nv")).To(Equal("HD"))
			Expect(ask(old, "md invalidated I")).To(Equal("HD"))
			tokenOf := func(pod *agentpod.Pod, key string) string {
				return strings.TrimPrefix(ask(pod, "mg "+key+" c"), "HD c")
			}
			overwritten := tokenOf(old, "100:0")
			plain.Fill(old.Address(), "100:", 1, 100)
			current, stored := tokenOf(old, "100:0"), time.Now()

			Expect(replace(old, next)).To(And(HaveField("Result", contract.Warm), HaveField("Path", p.path),
				HaveField("Items", BeNumerically(">=", 43)), HaveField("Bytes", BeNumerically(">", 10<<20)), HaveField("Pause", BeNumerically(">", 0))))
			for _, size := range sizes {
				Expect(plain.Count(next.Address(), fmt.Sprint(size, ":"), 0, 5, size)).To(Equal(5))
			}
			var flags, ttl int
			asked := time.Now()
			Expect(fmt.Sscanf(ask(next, "mg lasting f t"), "HD f%d t%d", &flags, &ttl)).To(Equal(2))
			Expect(flags).To(Equal(4294967295))
			// Each memcached reads the clock once a second.
			Expect(ttl).To(And(BeNumerically(">=", 995-time.Since(began).Seconds()), BeNumerically("<=", 1002-asked.Sub(stored).Seconds())))
			Expect(ask(next, "mg brief")).To(Equal("EN"))
			Expect(ask(next, "mg AAEC b k")).To(Equal("HD kAAEC b"))
			Expect(ask(next, "mg invalidated")).To(ContainSubstring("X"))
			Expect(ask(next, "cas 100:0 0 0 1 "+overwritten+"\r\nv")).To(Equal("EXISTS"))
			Expect(ask(next, "cas 100:0 0 0 1 "+current+"\r\nv")).To(Equal("STORED"))
			Expect(ask(next, "cas 100:0 0 0 1 "+current+"\r\nv")).To(Equal("EXISTS"))
			Expect(next.Metrics()).To(ContainSubstring(`memcached_agent_handover_info{path=%q,result="warm",why=""} 1`, p.path))
			churn(next)
		}, pairs)

	DescribeTable("keeps what flush_all removed away, and what was stored in the same second",
		func(p pair) {
			old, next := p.pods()
			plain.Fill(old.Address(), "flushed", 100, 10)
			Expect(ask(old, "flush_all")).To(Equal("OK"))
			plain.Fill(old.Address(), "kept", 100, 10)
			replace(old, next)
			Expect(plain.Count(next.Address(), "flushed", 0, 100, 10)).To(BeZero())
			Expect(plain.Count(next.Address(), "kept", 0, 100, 10)).To(Equal(100))
		}, pairs[:6])

	DescribeTable("carries a flush_all that is still to come",
		func(p pair) {
			old, next := p.pods()
			plain.Fill(old.Address(), "doomed", 1, 10)
			Expect(ask(old, "flush_all 8")).To(Equal("OK"))
			Expect(replace(old, next)).To(HaveField("Items", int64(1)))
			// This look does not count as a use, which could save the item from the flush.
			Eventually(func() string { return ask(next, "mg doomed0 u") }).Should(Equal("EN"))
		}, pairs[2:4])

	It("keeps the most recently used items when not all fit, and evicts those last", func() {
		old, next := pair{&newest, &newest, func(s *memcached.Settings) { s.MemoryMiB = 16 }, ""}.pods()
		plain.Fill(old.Address(), "read", 3000, 1000)
		plain.Fill(old.Address(), "stale", 40_000, 1000)
		time.Sleep(2 * time.Second)
		plain.Fill(old.Address(), "recent", 3000, 1000)
		// memcached notes an item's second read.
		plain.Count(old.Address(), "read", 0, 3000, 1000)
		plain.Count(old.Address(), "read", 0, 3000, 1000)

		Expect(replace(old, next)).To(And(HaveField("Result", contract.Partial), HaveField("Why", HaveSuffix("of 46000 items fit")),
			HaveField("Items", BeNumerically(">", 14_000))))
		plain.Fill(next.Address(), "new", 4000, 1000)
		Expect(plain.Count(next.Address(), "read", 0, 3000, 1000)).To(Equal(3000))
		Expect(plain.Count(next.Address(), "recent", 0, 3000, 1000)).To(Equal(3000))
		churn(next)
	})

	It("leaves out only the items that have become too large", func() {
		old, next := pair{&newest, &newest, func(s *memcached.Settings) { s.MaxItemBytes /= 2 }, ""}.pods()
		plain.Fill(old.Address(), "large", 3, 600_000)
		plain.Fill(old.Address(), "small", 3, 500_000)
		Expect(replace(old, next)).To(HaveField("Why", "3 of 6 items fit"))
		Expect(plain.Count(next.Address(), "small", 0, 3, 500_000)).To(Equal(3))
	})

	It("goes to and from a memcached without CAS", func() {
		old, middle := pair{&newest, &newest, extra("-C"), ""}.pods()
		plain.Fill(old.Address(), "key", 100, 100)
		last := cache.Pod(newest)
		replace(old, middle)
		replace(middle, last)
		Expect(plain.Count(last.Address(), "key", 0, 100, 100)).To(Equal(100))
		Expect(ask(last, "mg key0 c")).NotTo(BeElementOf("HD c0", ask(last, "mg key1 c")))
	})

	It("keeps every item of a full cache through a chain of pods, by both paths", realmemcached.CrossVersion, func() {
		pod := first(cache.Pod(oldest))
		churn(pod)
		for _, program := range []string{newest, newest, oldest, oldest} {
			next := cache.Pod(program)
			before := plain.Stat(pod.Address(), "curr_items")
			Expect(replace(pod, next)).To(HaveField("Result", contract.Warm))
			// memcached may be moving a page between classes, which evicts.
			Expect(plain.Stat(next.Address(), "curr_items")).To(BeNumerically("~", before, before/5))
			pod = next
			churn(pod)
		}
	})

	It("leaves memcached able to move full pages between classes, and to hand over again", func() {
		old, next := pair{&newest, &newest, extra("-o", "slab_automove_window=3"), ""}.pods()
		plain.Fill(old.Address(), "small", 100_000, 1000)
		Expect(replace(old, next)).To(HaveField("Result", contract.Warm))
		Eventually(func() int64 {
			plain.Fill(next.Address(), "large", 100, 40_000)
			return plain.Stat(next.Address(), "slabs_moved")
		}).WithPolling(200 * time.Millisecond).Should(BeNumerically(">", 0))
		Expect(replace(next, cache.Pod(newest))).To(HaveField("Result", contract.Warm))
	})

	It("sends what a nearly empty cache holds, not its size", func() {
		old, next := cache.Pod(newest), cache.Pod(newest)
		old.Settings.MemoryMiB, next.Settings.MemoryMiB = 4096, 4096
		old.Program, next.Program = shipped, shipped
		plain.Fill(first(old).Address(), "key", 10, 10)
		Expect(replace(old, next)).To(And(HaveField("Path", contract.ByFile), HaveField("Bytes", BeNumerically("<=", 40<<20))))
		AddReportEntry("peak resident MiB", next.PeakResidentMiB())
		Expect(next.PeakResidentMiB()).To(BeNumerically("<", 20))
	})
})

var _ = realmemcached.DescribeEach("A pod with handover", func(program string) {
	DescribeTable("holds no fewer items than one without",
		func(memoryMiB int) {
			with, without := cache.Pod(program), agentpod.New(program)
			with.Settings.MemoryMiB, without.Settings.MemoryMiB = int64(memoryMiB), int64(memoryMiB)
			// The mover would hand the idle classes' pages over in time, at its own pace.
			with.Settings.ExtraArgs = []string{"-o", "slab_automove=0"}
			awaitServing(without.Start())
			for _, pod := range []*agentpod.Pod{first(with), without} {
				plain.Fill(pod.Address(), "key", 100_000, 1000)
			}
			Expect(plain.Stat(with.Address(), "curr_items")).To(BeNumerically(">=", plain.Stat(without.Address(), "curr_items")))
		},
		Entry("at 64Mi", 64),
		Entry("at the least memory", 2),
	)

	It("never gives out the CAS tokens of an earlier memcached that it took nothing from", func() {
		var tokens []string
		for range 2 {
			pod := first(cache.Pod(program))
			plain.Fill(pod.Address(), "key", 1, 1)
			tokens = append(tokens, ask(pod, "mg key0 c"))
		}
		Expect(tokens[0]).To(And(MatchRegexp(`^HD c\d{13,16}$`), Not(Equal(tokens[1]))))
	})
})
