package mover

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/property"
)

func TestMover(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Mover")
}

// Moves between real members are tested with the router.
var _ = DescribeTable("A listing's keys each come once", func(allowed time.Duration, isInOrder func(ages []int64) bool) {
	property.Check(3, func(random *rand.Rand) {
		keys, err := newSpool(GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		defer keys.close()
		ageOf := map[string]int64{}
		for i := range 20_000 {
			key := fmt.Sprint("key ", i)
			ageOf[key] = property.Pick[int64](random, 0, 5, 60, 3600, 1e9)
			keys.add([]byte(key), ageOf[key], 100)
		}
		Expect(keys.size).To(BeNumerically(">", 100_000), "most are in the file")

		now := time.Unix(0, 0)
		order, buffer := newSchedule(keys.newestFirst(), now.Add(allowed)), new([pageBytes]byte)
		var ages []int64
		for first := true; order.left > 0; first = false {
			next, _ := order.next(now)
			Expect(keys.read(next, buffer, func(key []byte) {
				// The first page only finds the pace.
				if !first {
					ages = append(ages, ageOf[string(key)])
				}
				delete(ageOf, string(key))
			})).To(Succeed())
			took := time.Duration(next.keys) * time.Millisecond
			order.note(int(next.keys), took)
			now = now.Add(took)
		}
		Expect(ageOf).To(BeEmpty())
		Expect(isInOrder(ages)).To(BeTrue())
	})
},
	Entry("with the oldest first, where there is time", time.Minute, func(ages []int64) bool { slices.Reverse(ages); return slices.IsSorted(ages) }),
	Entry("with the newest first, where there may not be", 30*time.Second, slices.IsSorted[[]int64]),
)
