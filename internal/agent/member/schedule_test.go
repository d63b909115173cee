package member

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestMember(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Member")
}

var _ = Describe("A listing's schedule", func() {
	began := time.Unix(0, 0)
	// order gives the bands of ten equal pages, where each takes a second.
	order := func(share float64, deadline time.Time) (bands []int, skipped int64) {
		var pages []page
		for band := range 10 {
			pages = append(pages, page{band: band, keys: 100, itemSize: 1000})
		}
		s := newSchedule(pages, share, deadline)
		for now := began; s.left > 0; now = now.Add(time.Second) {
			bands = append(bands, s.next(now).band)
		}
		return bands, s.skipped
	}

	It("sends the oldest first while there is time", func() {
		Expect(order(1, began.Add(time.Minute))).To(Equal([]int{9, 8, 7, 6, 5, 4, 3, 2, 1, 0}))
	})

	It("sends the newest first once the deadline is in doubt", func() {
		Expect(order(1, began.Add(12*time.Second))).To(Equal([]int{9, 0, 1, 2, 3, 4, 5, 6, 7, 8}))
	})

	DescribeTable("is not hurried by a slow start", func(first page, took time.Duration) {
		s := newSchedule([]page{{band: 0, keys: 100_000, itemSize: 40 << 20}, {band: 1, keys: 100_000, itemSize: 40 << 20}, first}, 1, began.Add(10*time.Minute))
		s.next(began)
		Expect(s.next(began.Add(took)).band).To(Equal(1))
	},
		Entry("with a few large items", page{band: 2, keys: 300, itemSize: 90 << 20}, 40*time.Second),
		Entry("with one that has had to wait", page{band: 2, keys: 1, itemSize: 100}, 2*time.Second),
	)

	It("leaves out the oldest where they would not fit", func() {
		bands, skipped := order(0.45, time.Time{})
		Expect(bands).To(Equal([]int{4, 3, 2, 1, 0}))
		Expect(skipped).To(BeEquivalentTo(500))
	})
})

var _ = Describe("A spool", func() {
	It("gives back every key with its size, those on disk first, and then the least recently used", func() {
		into, err := newSpool(GinkgoT().TempDir())
		Expect(err).NotTo(HaveOccurred())
		const count = 20_000
		for i := range count {
			Expect(into.add(fmt.Appendf(nil, "key %d", i), int64(i%2*1000), int64(i), i%4 == 0)).To(Succeed())
		}
		listed := &keys{spool: into, run: &run{pipeline: &pipeline{member: &member{}}}, schedule: newSchedule(into.newestFirst(), 1, time.Time{})}
		defer listed.Close()
		seen := map[int]bool{}
		for listed.Left() > 0 {
			key, size, isCold := listed.Next()
			Expect(string(key)).To(Equal(fmt.Sprint("key ", size)))
			Expect(isCold).To(And(Equal(size%4 == 0), Equal(len(seen) < count/4)))
			isHottest := size%4 == 2
			Expect(isHottest).To(Equal(len(seen) >= count*3/4))
			seen[size] = true
		}
		Expect(seen).To(HaveLen(count))
	})
})
