package sizing

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

func TestSizing(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Sizing")
}

func hashOf(key int) uint64 { return table.Hash(fmt.Append(nil, key)) }

var _ = Describe("An estimator", func() {
	var estimator *Estimator
	var now time.Duration

	BeforeEach(func() {
		estimator, now = NewEstimator(NewSlabs(1.25, 48)), time.Minute
		estimator.SetSize(2, 8<<20)
	})
	// send has each access come from a router of its own, the last first.
	send := func(accesses ...Access) {
		for i, access := range slices.Backward(accesses) {
			var batch Batch
			if access.At = now + time.Duration(i); access.Kind <= Miss {
				batch.Reads, batch.Misses = 1, uint32(access.Kind)
			}
			if estimator.threshold.Admits(access.Hash) {
				batch.Add(access)
			}
			estimator.Take(batch, now)
		}
	}

	DescribeTable("merges the accesses of routers in order, and knows at every size an item that", func(ttl int32, between Kind, hitRatio float64) {
		for key := range 22_000 {
			now += time.Millisecond
			send(Access{Hash: hashOf(key), Kind: Store, Bytes: 10, TTL: ttl}, Access{Hash: hashOf(key), Kind: between, TTL: KeepsTTL})
			if key >= 3000 {
				// The real cache has lost each.
				send(Access{Hash: hashOf(key - 3000), Kind: Miss, TTL: KeepsTTL})
			}
		}
		Expect(estimator.Curve(now + time.Second).Points).To(And(HaveLen(len(Factors)), HaveEach(HaveField("HitRatio", BeNumerically("~", hitRatio, 0.03)))))
	},
		Entry("has expired", int32(2), Use, 0.0),
		Entry("was deleted", int32(0), Remove, 0.0),
		Entry("is still there", int32(100), Use, 1.0),
	)

	It("keeps to its memory whatever comes", func() {
		property.Check(3, func(random *rand.Rand) {
			for range 100 {
				var batch Batch
				for range random.IntN(3 * maxBatchAccesses / 2) {
					batch.Add(Access{random.Uint64() >> random.IntN(20), now, random.Int32N(1 << random.IntN(21)), random.Int32N(5) - 1, Kind(random.IntN(int(Flush)))})
				}
				var sent bytes.Buffer
				Expect(batch.Send(&sent, now)).To(Succeed())
				received, err := (&Receiver{From: &sent, Clock: func() time.Duration { return now }}).Next()
				Expect(err == nil && received.Totals == batch.Totals && slices.Equal(received.Accesses, batch.Accesses)).To(BeTrue(), "the batch arrives as it was sent")
				now += time.Duration(random.IntN(100)) * time.Millisecond
				estimator.Take(received, now)
				Expect(max(len(estimator.keys)-int(firstSlot), len(estimator.missed))).To(BeNumerically("<=", maxKeys))
				Expect(len(estimator.waiting)).To(BeNumerically("<=", maxWaiting))
			}
		})
	})
})

var _ = realmemcached.DescribeEach("An item's footprint", func(program string) {
	It("is the chunk that memcached gives it", func(ctx SpecContext) {
		port := realmemcached.FreePort()
		realmemcached.Start(program, port, fmt.Sprint("--port=", port))
		server := &memcached.Client{Address: realmemcached.Address(port)}
		defer server.Close()
		for _, size := range []int{0, 36, 37, 270, 1000, 1124, 1125, 20_000, 400_000} {
			Expect(server.Do(ctx, fmt.Sprintf("set k 0 0 %d\r\n%s", size, strings.Repeat("v", size)))).To(Equal("STORED\r\n"))
			Expect(server.SlabClasses(ctx)).To(ContainElement(And(
				HaveField("UsedChunks", BeEquivalentTo(1)), HaveField("ChunkBytes", BeEquivalentTo(NewSlabs(1.25, 48).Footprint(int32(size+1)))))), "of %d bytes", size)
		}
	})
})
