//go:build bench

package bench_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// Three members of 16 MiB hold about a fifth of these items.
const zipfKeys, zipfItemBytes, zipfMemoryMiB = 200_000, 1000, 16

var zones = []string{"north", "south", "west"}

// newZonedCache has three members, and a router in each zone.
func newZonedCache(copies int) *routerpod.Cache {
	cache := routerpod.NewCache()
	cache.Copies = copies
	var members, routers []*routerpod.Pod
	for i := range benchMembers * copies {
		member := cache.NewMember(realmemcached.Newest())
		member.Zone, member.Settings.MemoryMiB = zones[i%len(zones)], zipfMemoryMiB
		members = append(members, member.Start())
	}
	for _, zone := range zones {
		routers = append(routers, cache.NewRouter())
		routers[len(routers)-1].Zone = zone
	}
	cache.Serve(members, routers...)
	cache.Operate()
	return cache
}

// zipfHitRatio has clients read through each router, and store what they miss. Where zones differ, each has hot keys
// of its own, which only its own copies are asked for.
func zipfHitRatio(cache *routerpod.Cache, reads int, zonesDiffer bool) float64 {
	const clientsEach = 4
	var hits atomic.Int64
	var clients sync.WaitGroup
	for id := range len(zones) * clientsEach {
		zone := id % len(zones)
		clients.Go(func() {
			defer GinkgoRecover()
			client := plain.Client(cache.Routers[zone].Address())
			zipf := rand.NewZipf(rand.New(rand.NewPCG(uint64(id), uint64(reads))), 1.01, 20, zipfKeys-1)
			for range reads / len(zones) / clientsEach {
				rank := int(zipf.Uint64())
				if zonesDiffer {
					rank = (rank + zone*zipfKeys/len(zones)) % zipfKeys
				}
				_, err := client.Get(fmt.Sprint("key:", rank))
				if err == nil {
					hits.Add(1)
				} else if errors.Is(err, memcache.ErrCacheMiss) {
					err = client.Set(&memcache.Item{Key: fmt.Sprint("key:", rank), Value: make([]byte, zipfItemBytes)})
				}
				Expect(err).NotTo(HaveOccurred())
			}
		})
	}
	clients.Wait()
	return 100 * float64(hits.Load()) / float64(reads)
}

var _ = DescribeTable("The router in three zones, on a full cache under a Zipf load", func(zonesDiffer bool) {
	agentpod.Program, routerpod.Program = agentpod.Build(false), agentpod.BuildCommand("router", false)
	for copies := 1; copies <= 3; copies++ {
		cache := newZonedCache(copies)
		zipfHitRatio(cache, 600_000, zonesDiffer)
		hitBytes := func(zone string) (sum float64) {
			for _, router := range cache.Routers {
				sum += router.Metric(`memcached_router_hit_bytes_total{zone="` + zone + `"}`)
			}
			return sum
		}
		same, other := hitBytes("same"), hitBytes("other")
		ratio := zipfHitRatio(cache, 300_000, zonesDiffer)
		same, other = hitBytes("same")-same, hitBytes("other")-other
		fmt.Printf("\nCopies: %d. Hit ratio %.1f%%, and %.1f%% of the hits' bytes from another zone", copies, ratio, 100*other/(same+other))
		if copies > 1 {
			cache.Member(0).Crash()
			fmt.Printf(". Just after a failover %.1f%%", zipfHitRatio(cache, 60_000, zonesDiffer))
		}
	}
	fmt.Println()
}, Entry("that is the same in each", false), Entry("that differs by zone", true))
