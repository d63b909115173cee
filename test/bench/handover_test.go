//go:build bench

package bench_test

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

var plain realmemcached.Access

// contents is what a cache is filled with.
type contents struct {
	memoryMiB        int64
	items, itemBytes int
}

// full overfills a cache a little.
func full(memoryMiB int64, itemBytes int) contents {
	return contents{memoryMiB, int(memoryMiB<<20) / (itemBytes + 60), itemBytes}
}

// handedOver is what one handover measured.
type handedOver struct {
	contract.Outcome
	pause    time.Duration
	agentMiB float64
}

// handOver moves a cache between two pods, of which the second has more memory if the items are to go one by one.
func handOver(ctx context.Context, filled contents, path contract.Path) handedOver {
	cache := agentpod.NewCache()
	old, next := cache.Pod(realmemcached.Newest()), cache.Pod(realmemcached.Newest())
	old.Settings.MemoryMiB, next.Settings.MemoryMiB = filled.memoryMiB, filled.memoryMiB
	old.Config.Handover.Timeout, next.Config.Handover.Timeout = 10*time.Minute, 10*time.Minute
	if path == contract.ByItems {
		next.Settings.MemoryMiB++
	}
	old.Assign(contract.Assignment{HandOver: true})
	Eventually(plain.Ping).WithArguments(old.Start().Address()).Should(Succeed())
	plain.Fill(old.Address(), "key:", filled.items, filled.itemBytes)
	next.StartSpare()

	conn, err := plain.Dial(ctx, "tcp", old.Address())
	Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	next.Tell(old.AsPredecessor())
	var lastAnswer time.Time
	for replies := bufio.NewReader(conn); ; time.Sleep(time.Millisecond) {
		fmt.Fprint(conn, "mn\r\n")
		if _, err := replies.ReadString('\n'); err != nil {
			break
		}
		lastAnswer = time.Now()
	}
	Eventually(plain.Ping).WithArguments(next.Address()).WithPolling(2 * time.Millisecond).Should(Succeed())
	result := handedOver{pause: time.Since(lastAnswer), agentMiB: max(old.PeakResidentMiB(), next.PeakResidentMiB())}

	Eventually(old.Terminate()).Should(gexec.Exit(0))
	result.Outcome = old.Outcome()
	Expect(result.Outcome).To(And(HaveField("Result", contract.Warm), HaveField("Path", path)))
	Expect(plain.Count(next.Address(), "key:", filled.items-10, filled.items, filled.itemBytes)).To(Equal(10))
	Eventually(next.Kill()).Should(gexec.Exit())
	Expect(os.RemoveAll(old.Config.Handover.MemoryDir)).To(Succeed())
	Expect(os.RemoveAll(next.Config.Handover.MemoryDir)).To(Succeed())
	return result
}

var _ = Describe("handover", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		agentpod.Program = agentpod.Build(false)
		fmt.Printf("\n%-34s %10s %8s %8s %10s %6s %10s\n", "", "items", "MiB", "pause", "baseline", "ratio", "agent MiB")
	})

	DescribeTable("pause",
		func(ctx context.Context, name string, filled func() contents, path contract.Path, runs int) {
			var pauses, baselines []time.Duration
			var last handedOver
			for range runs {
				last = handOver(ctx, filled(), path)
				baseline := floor
				if path == contract.ByItems {
					baseline = dumpGetSet
				}
				pauses, baselines = append(pauses, last.pause), append(baselines, baseline(ctx, filled()))
			}
			pause, baseline := median(pauses).Seconds(), median(baselines).Seconds()
			fmt.Printf("%-34s %10d %8d %7.3fs %9.3fs %6.2f %10.0f\n", name, last.Items, last.Bytes>>20, pause, baseline, pause/baseline, last.agentMiB)
		},
		Entry("file 1kB", "file: 1 GiB of 1 kB items", func() contents { return full(1024, 1000) }, contract.ByFile, 3),
		Entry("file 100B", "file: 1 GiB of 100 B items", func() contents { return full(1024, 100) }, contract.ByFile, 3),
		Entry("file empty", "file: 1 GiB, nearly empty", func() contents { return contents{1024, 1000, 1000} }, contract.ByFile, 3),
		Entry("items 1kB", "items: 900,000 of 1 kB", func() contents { return contents{1100, 900_000, 1000} }, contract.ByItems, 3),
		Entry("items 100B", "items: 5,000,000 of 100 B", func() contents { return contents{1100, 5_000_000, 100} }, contract.ByItems, 1),
		Entry("file large", "file: LARGE_MIB of 1 kB items", func() contents { return full(int64(setting("LARGE_MIB", 10240)), 1000) }, contract.ByFile, 1),
	)
})
