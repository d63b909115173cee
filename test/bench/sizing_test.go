//go:build bench

package bench_test

import (
	"bufio"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/sizing"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

const sizedMiB, sizedBatch = 16, 100

// sizedRequest is a read, unless it has a TTL.
type sizedRequest struct{ key, ttl int }

type sizedLoad struct {
	name                 string
	requests, valueBytes int
	// refills has each miss followed by a set. perSecond bounds the pace, where TTLs make it matter.
	refills   bool
	perSecond int
	next      func() sizedRequest
}

func sizedLoads() []sizedLoad {
	random, scanned := rand.New(rand.NewPCG(1, 2)), 0
	steep, gentle := rand.NewZipf(random, 1.2, 1, 100_000_000), rand.NewZipf(random, 1.01, 3000, 300_000)
	return []sizedLoad{
		{"Zipf 1.2, 270 B", 3_000_000, 270, true, 1_000_000, func() sizedRequest { return sizedRequest{key: int(steep.Uint64())} }},
		{"80% sets of 1 kB, TTLs of 2 to 8 s", 600_000, 1000, false, 20_000, func() (request sizedRequest) {
			if request.key = int(gentle.Uint64()); random.IntN(5) > 0 {
				request.ttl = 2 + random.IntN(7)
			}
			return request
		}},
		{"A scan and a hot set", 1_500_000, 270, true, 1_000_000, func() sizedRequest {
			if random.IntN(5) < 3 {
				return sizedRequest{key: random.IntN(40_000)}
			}
			scanned++
			return sizedRequest{key: 40_000 + scanned%1_000_000}
		}},
	}
}

// sizedCache takes turns with its connections.
type sizedCache struct {
	conns             []*bufio.ReadWriter
	turn, reads, hits int
}

func newSizedCache(addresses ...string) *sizedCache {
	c := &sizedCache{}
	for _, address := range addresses {
		conn, err := plain.Dial(context.Background(), "tcp", address)
		Expect(err).NotTo(HaveOccurred())
		DeferCleanup(conn.Close)
		c.conns = append(c.conns, bufio.NewReadWriter(bufio.NewReader(conn), bufio.NewWriterSize(conn, 1<<17)))
	}
	return c
}

func (c *sizedCache) play(load sizedLoad, batch []sizedRequest, isRefill bool) {
	c.turn++
	conn, value := c.conns[c.turn%len(c.conns)], strings.Repeat("v", load.valueBytes)
	for _, request := range batch {
		if request.ttl == 0 && !isRefill {
			fmt.Fprintf(conn, "mg key:%d v\r\n", request.key)
		} else {
			fmt.Fprintf(conn, "ms key:%d %d T%d\r\n%s\r\n", request.key, len(value), request.ttl, value)
		}
	}
	Expect(conn.Flush()).To(Succeed())
	var missed []sizedRequest
	for _, request := range batch {
		switch line, err := conn.ReadString('\n'); {
		case strings.HasPrefix(line, "VA"):
			c.reads, c.hits = c.reads+1, c.hits+1
			_, _ = conn.Discard(len(value) + 2)
		case line == "EN\r\n":
			c.reads, missed = c.reads+1, append(missed, request)
		case line != "HD\r\n":
			Fail(fmt.Sprint(line, err))
		}
	}
	if load.refills && len(missed) > 0 {
		c.play(load, missed, true)
	}
}

// compareSizes plays a load in step on a routed cache, and on real memcached with each other multiple of its memory.
func compareSizes(load sizedLoad, factors []float64) (curve sizing.Curve, measured map[float64]float64) {
	routed := routerpod.NewCache()
	members := []*routerpod.Pod{routed.NewMember(realmemcached.Newest()), routed.NewMember(realmemcached.Newest())}
	for _, member := range members {
		member.Settings.MemoryMiB = sizedMiB / 2
		member.Start()
	}
	routed.Serve(members, routed.NewRouter(), routed.NewRouter(), routed.NewRouter())
	caches := map[float64]*sizedCache{1: newSizedCache(routed.Routers[0].Address(), routed.Routers[1].Address(), routed.Routers[2].Address())}
	for _, factor := range factors {
		port := realmemcached.FreePort()
		realmemcached.Start(realmemcached.Newest(), port, fmt.Sprint("--port=", port), fmt.Sprint("--memory-limit=", factor*sizedMiB), "--threads=1")
		caches[factor] = newSizedCache(realmemcached.Address(port))
	}
	batch, began := make([]sizedRequest, sizedBatch), time.Now()
	for sent := 0; sent < load.requests; sent += sizedBatch {
		for i := range batch {
			batch[i] = load.next()
		}
		var playing sync.WaitGroup
		for _, cache := range caches {
			// The model too goes by the later half.
			if sent == load.requests/2 {
				cache.reads, cache.hits = 0, 0
			}
			playing.Go(func() {
				defer GinkgoRecover()
				cache.play(load, batch, false)
			})
		}
		playing.Wait()
		time.Sleep(time.Until(began.Add(time.Duration(sent) * time.Second / time.Duration(load.perSecond))))
	}
	measured = map[float64]float64{}
	for factor, cache := range caches {
		measured[factor] = float64(cache.hits) / float64(cache.reads)
	}
	fmt.Printf("\n%s. The modelling agent's peak memory: %.0f MiB, against the other's %.0f\n", load.name, members[0].PeakResidentMiB(), members[1].PeakResidentMiB())
	return routed.Curve(), measured
}

var _ = It("The sizing curve is within 3 points of real memcached", func() {
	agentpod.Program, routerpod.Program = agentpod.Build(false), agentpod.BuildCommand("router", false)
	var svg strings.Builder
	draw := func(format string, args ...any) { fmt.Fprintf(&svg, format+"\n", args...) }
	x, y := func(index int) int { return 56 + 84*index }, func(ratio float64) float64 { return 300 - 260*ratio }
	draw(`<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 720 350" font-family="sans-serif" font-size="13" fill="#333"><rect width="720" height="350" fill="#fff"/>`)
	draw(`<text x="56" y="22" font-weight="bold">Hit ratio by memory: predicted (lines), and measured on real memcached (dots)</text>`)
	for percent := 0; percent <= 100; percent += 25 {
		draw(`<path d="M56 %.0fH476" stroke="#ddd"/><text x="48" y="%.0f" text-anchor="end">%d%%</text>`, y(float64(percent)/100), y(float64(percent)/100)+4, percent)
	}
	for index, factor := range sizing.Factors {
		draw(`<text x="%d" y="322" text-anchor="middle">%g×</text>`, x(index), factor)
	}
	var errs []float64
	for i, load := range sizedLoads() {
		curve, measured := compareSizes(load, []float64{0.5, 2, 4})
		color, points := []string{"#1f8a7d", "#d1603d", "#4a63b8"}[i], ""
		for index, point := range curve.Points {
			points += fmt.Sprintf("%d,%.1f ", x(index), y(point.HitRatio))
			if ratio, isMeasured := measured[point.Factor]; isMeasured {
				fmt.Printf("  %gx: predicted %.1f%%, measured %.1f%%\n", point.Factor, 100*point.HitRatio, 100*ratio)
				draw(`<circle cx="%d" cy="%.1f" r="4.5" fill="%s"/>`, x(index), y(ratio), color)
				errs = append(errs, 100*(point.HitRatio-ratio))
			}
		}
		draw(`<polyline points="%s" fill="none" stroke="%s" stroke-width="2"/><text x="490" y="%d" fill="%s">%s</text>`, points, color, 60+22*i, color, load.name)
	}
	draw(`</svg>`)
	Expect(errs).To(And(HaveLen(12), HaveEach(BeNumerically("~", 0, 3))))
	fmt.Printf("\nErrors from %.1f to %.1f points\n", slices.Min(errs), slices.Max(errs))
	Expect(os.WriteFile(harness.Path("docs", "sizing.svg"), []byte(svg.String()), 0o600)).To(Succeed())
})
