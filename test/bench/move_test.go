//go:build bench

package bench_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

const (
	steadyClients = 10
	// steadyPause makes 5,000 requests a second, of which one in ten is a set.
	steadyPause = 2 * time.Millisecond
)

// movingCache is a routed cache of one member that has been filled.
type movingCache struct {
	*routerpod.Cache
	contents
}

func newMovingCache(filled contents) movingCache {
	c := movingCache{routerpod.NewCache(), filled}
	member := c.startMember()
	c.Serve([]*routerpod.Pod{member}, c.NewRouter())
	plain.Fill(c.Routers[0].Address(), "key:", filled.items, filled.itemBytes)
	Eventually(member.Access().Stat).WithArguments(member.Address(), "hash_is_expanding").Should(BeZero())
	return c
}

func (c movingCache) startMember() *routerpod.Pod {
	member := c.NewMember(realmemcached.Newest())
	member.Settings.MemoryMiB, member.Settings.Threads = c.memoryMiB, 4
	return member.Start()
}

// replace gives the only member a new pod. It returns the time that the move took, and the old agent's peak memory.
func (c movingCache) replace(during func(func())) (took time.Duration, agentMiB float64) {
	old, next := c.Member(0), c.startMember()
	during(func() {
		began := time.Now()
		Expect(c.MoveTo(next).Dropped()).To(BeZero())
		took = time.Since(began)
	})
	Expect(next.Access().Stat(next.Address(), "curr_items")).To(BeEquivalentTo(c.items))
	agentMiB = max(old.PeakResidentMiB(), next.PeakResidentMiB())
	old.Crash()
	return took, agentMiB
}

func (c movingCache) stop() {
	c.Routers[0].Crash()
	c.Member(0).Crash()
}

func alone(run func()) { run() }

// latencies are those of a steady load while something runs, in order.
func (c movingCache) latencies(run func()) []time.Duration {
	return c.latenciesAt(c.Routers[0].Address(), run)
}

func (c movingCache) latenciesAt(address string, run func()) []time.Duration {
	ctx, stop := context.WithCancel(context.Background())
	each := make([][]time.Duration, steadyClients)
	var clients sync.WaitGroup
	for id := range each {
		client := plain.Client(address)
		clients.Go(func() {
			defer GinkgoRecover()
			time.Sleep(rand.N(steadyPause))
			for tick := time.Tick(steadyPause); ctx.Err() == nil; <-tick {
				key := fmt.Sprint("key:", rand.IntN(c.items))
				item := &memcache.Item{Key: key, Value: []byte(realmemcached.Value(key, c.itemBytes))}
				var err error
				began := time.Now()
				if len(each[id])%10 == 0 {
					err = client.Set(item)
				} else {
					_, err = client.Get(key)
				}
				each[id] = append(each[id], time.Since(began))
				Expect(err).NotTo(HaveOccurred())
			}
		})
	}
	run()
	stop()
	clients.Wait()
	return slices.Sorted(slices.Values(slices.Concat(each...)))
}

func describeLatencies(sorted []time.Duration) string {
	return fmt.Sprintf("%d requests, median %.0f µs, 99th percentile %.0f µs, longest %.1f ms",
		len(sorted), microseconds(median(sorted)), microseconds(percentile99(sorted)), microseconds(sorted[len(sorted)-1])/1000)
}

func percentile99(sorted []time.Duration) time.Duration { return sorted[len(sorted)*99/100] }

var _ = Describe("A move", Ordered, func() {
	gibibyte := contents{memoryMiB: 1100, items: 900_000, itemBytes: 1000}

	BeforeAll(func() {
		agentpod.Program, routerpod.Program = agentpod.Build(false), agentpod.BuildCommand("router", false)
	})

	It("takes this long", func(ctx context.Context) {
		var moves, pipelines []time.Duration
		var took time.Duration
		var agentMiB float64
		for range setting("ROUNDS", 3) {
			cache := newMovingCache(gibibyte)
			took, agentMiB = cache.replace(alone)
			cache.stop()
			moves, pipelines = append(moves, took), append(pipelines, dumpGetSet(ctx, gibibyte))
		}
		fmt.Printf("\n900,000 items of 1 kB: %.2f s, against %.2f s for the plain pipeline (%.2f). Agent: %.0f MiB\n",
			median(moves).Seconds(), median(pipelines).Seconds(), median(moves).Seconds()/median(pipelines).Seconds(), agentMiB)

		if times := setting("TIMES", 10); times > 1 {
			took, agentMiB = newMovingCache(contents{memoryMiB: gibibyte.memoryMiB * int64(times), items: gibibyte.items * times, itemBytes: 1000}).replace(alone)
			fmt.Printf("%d times as many: %.2f s, or %.1f times as long. Agent: %.0f MiB\n", times, took.Seconds(), took.Seconds()/median(moves).Seconds(), agentMiB)
		}
	})

	It("delays a steady load this much", func() {
		cache := newMovingCache(gibibyte)
		for range setting("ROUNDS", 3) {
			var moving []time.Duration
			atRest := cache.latencies(func() { time.Sleep(5 * time.Second) })
			took, _ := cache.replace(func(move func()) { moving = cache.latencies(move) })
			fmt.Printf("\nAt rest: %s\nIn a move of %.1f s: %s. The percentile is %.2f times as high\n", describeLatencies(atRest),
				took.Seconds(), describeLatencies(moving), float64(percentile99(moving))/float64(percentile99(atRest)))
		}
	})

	It("refills a copy in this time", func(ctx context.Context) {
		cache := newMovingCache(gibibyte)
		primary := cache.Member(0)
		cache.Copies = 2
		refill := func(during func(func())) (took time.Duration) {
			follower := cache.startMember()
			during(func() {
				began := time.Now()
				Expect(cache.MoveTo(primary, follower).Items).To(BeNumerically("~", cache.items, cache.items/20))
				took = time.Since(began)
			})
			follower.Crash()
			return took
		}
		var latencies []time.Duration
		atRest, underLoad := refill(alone), refill(func(run func()) { latencies = cache.latencies(run) })
		fmt.Printf("\nA copy of 900,000 items of 1 kB: %.2f s, against %.2f s for the plain pipeline. Under load %.2f s: %s\n",
			atRest.Seconds(), dumpGetSet(ctx, gibibyte).Seconds(), underLoad.Seconds(), describeLatencies(latencies))
	})

	It("copies from an old server in this time, and delays a forwarded request this much", func(ctx context.Context) {
		var copies, pipelines []time.Duration
		for round := range setting("ROUNDS", 3) {
			copies, pipelines = append(copies, importFromOld(gibibyte, round == 0)), append(pipelines, dumpGetSet(ctx, gibibyte))
		}
		fmt.Printf("\nCopy of 900,000 items of 1 kB: %.2f s, against %.2f s for the plain pipeline (%.2f)\n",
			median(copies).Seconds(), median(pipelines).Seconds(), median(copies).Seconds()/median(pipelines).Seconds())
	})

	It("lists ten million keys in this time, beside a steady load", func(ctx context.Context) {
		cache := newMovingCache(contents{memoryMiB: 1100, items: 10_000_000, itemBytes: 10})
		router, listed, began := cache.Routers[0], 0, time.Now()
		latencies := cache.latencies(func() {
			Expect((&memcached.Client{Address: router.Address()}).Dump(ctx, func(*memcached.DumpedItem) error { listed++; return nil })).To(Succeed())
		})
		Expect(listed).To(Equal(cache.items))
		fmt.Printf("\nTen million keys in %.1f s. Router: %.0f MiB, agent: %.0f MiB. Meanwhile %s\n",
			time.Since(began).Seconds(), router.PeakResidentMiB(), cache.Member(0).PeakResidentMiB(), describeLatencies(latencies))
	})

	It("moves this share of the items to one more member", func() {
		cache := newMovingCache(contents{memoryMiB: 64, items: 200_000, itemBytes: 100})
		members := []*routerpod.Pod{cache.Member(0)}
		for size := 2; size <= 6; size++ {
			members = append(members, cache.startMember())
			moved := cache.MoveTo(members...).Items
			fmt.Printf("\nTo %d members: %.1f%% moved, where one member's share is %.1f%%", size, 100*float64(moved)/float64(cache.items), 100/float64(size))
		}
		Expect(plain.Count(cache.Routers[0].Address(), "key:", 0, cache.items, cache.itemBytes)).To(Equal(cache.items))
	})
})
