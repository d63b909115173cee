package table_test

import (
	"math/rand/v2"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/property"
)

func TestTable(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Table")
}

func anyPlacement(random *rand.Rand) table.Placement {
	placement := table.Placement{Size: 1 + random.IntN(8)}
	for range random.IntN(placement.Size) {
		placement = placement.Without(random.IntN(placement.Size))
	}
	return placement
}

var _ = Describe("A key's placement", func() {
	DescribeTable("never changes", func(key string, hash uint64, homes []int, standIn int) {
		Expect(table.Hash([]byte(key))).To(Equal(hash))
		for i, size := range []int{0, 1, 2, 3, 10, 1000} {
			Expect(table.Placement{Size: size}.Home(hash)).To(Equal(homes[i]))
		}
		Expect(table.Placement{Size: 1000}.Without(homes[5]).Home(hash)).To(Equal(standIn))
	},
		Entry(nil, "a", uint64(0xd24ec4f1a98c6e5b), []int{-1, 0, 1, 1, 8, 894}, 817),
		Entry(nil, "session:42", uint64(0xa9dfcbf1d0f2fa7b), []int{-1, 0, 1, 1, 6, 13}, 245),
		Entry(nil, ":1:django.contrib.sessions", uint64(0x872c544b7584038e), []int{-1, 0, 0, 2, 2, 853}, 552),
		Entry(nil, "user/1000/profile", uint64(0x3ce6bad6935443fc), []int{-1, 0, 1, 1, 3, 109}, 582),
	)

	It("changes only to the member that is added, and only from the one that is vacant", func() {
		property.Check(1000, func(random *rand.Rand) {
			hash, whole, some := random.Uint64(), table.Placement{Size: 1 + random.IntN(20)}, anyPlacement(random)
			Expect(table.Placement{Size: whole.Size + 1}.Home(hash)).To(BeElementOf(whole.Home(hash), whole.Size))
			if vacated := random.IntN(some.Size); some.Home(hash) != vacated {
				Expect(some.Without(vacated).Home(hash)).To(Equal(some.Home(hash)))
			}
		})
	})

	It("spreads a vacant member's keys evenly", func() {
		counts, random := make([]int, 4), rand.New(rand.NewPCG(1, 0))
		for range 30_000 {
			counts[table.Placement{Size: 4}.Without(1).Home(random.Uint64())]++
		}
		near := BeNumerically("~", 10_000, 300)
		Expect(counts).To(HaveExactElements(near, 0, near, near))
	})

	It("moves only between members of which one feeds the other", func() {
		property.Check(5000, func(random *rand.Rand) {
			hash, now, next := random.Uint64(), anyPlacement(random), anyPlacement(random)
			if from, to := now.Home(hash), next.Home(hash); from != to {
				Expect(now.Feeds(next, from, to)).To(BeTrue(), "from %d of %+v to %d of %+v", from, now, to, next)
			}
		})
	})
})

const stored = `{"format":2,"epoch":7,"placement":{"size":1},"members":[{"copies":[{"run":1,"pod":"a","ip":"::1","since":1,"leaving":true},` +
	`{"run":2,"pod":"b","ip":"::2","since":7,"filling":true}]}],"move":{"id":7,"began":1,"to":{"size":1}},"later":true}`

var _ = Describe("A stored table", func() {
	It("is passed on as it came, with the fields of a later release", func() {
		decoded, err := table.Decode([]byte(stored))
		Expect(err).NotTo(HaveOccurred())
		Expect(decoded.Encode()).To(BeEquivalentTo(stored))
		Expect(decoded.Completion().Members[0].Copies).To(Equal([]table.Copy{{Run: 2, Pod: "b", IP: "::2", Since: 7}}))
		Expect(decoded.Cancellation().Members[0].Copies).To(Equal([]table.Copy{{Run: 1, Pod: "a", IP: "::1", Since: 1}}))
	})

	DescribeTable("is refused where no pod could follow it", func(change func(*table.Table), fault string) {
		decoded, _ := table.Decode([]byte(stored))
		broken := decoded.Clone()
		change(broken)
		_, err := table.Decode(broken.Encode())
		Expect(err).To(MatchError(ContainSubstring(fault)))
	},
		Entry(nil, func(t *table.Table) { t.Format = 0 }, "format 0"),
		Entry(nil, func(t *table.Table) { t.Epoch = 0 }, "epoch"),
		Entry(nil, func(t *table.Table) { t.Placement.Size = 2 }, "does not fit"),
		Entry(nil, func(t *table.Table) { t.Members[0].Copies[1].IP = "b.example" }, "IP address"),
		Entry(nil, func(t *table.Table) { t.Members[0].Copies[1].Run = 1 }, "run of its own"),
		Entry(nil, func(t *table.Table) { t.Members[0].Copies[1].Leaving = true }, "needs a primary"),
	)
})

// FuzzDecode checks that a pod can follow any table that it takes.
func FuzzDecode(f *testing.F) {
	f.Add([]byte(stored), uint64(1))
	f.Add([]byte(`{"format":2,"epoch":1,"placement":{"size":2,"vacant":[0]},"members":[{},{"copies":[{"run":1,"ip":"::1"}]}]}`), uint64(2))
	f.Fuzz(func(t *testing.T, encoded []byte, hash uint64) {
		decoded, err := table.Decode(encoded)
		if err != nil {
			return
		}
		follow := []*table.Table{decoded}
		if decoded.Move != nil {
			follow = append(follow, decoded.Completion(), decoded.Cancellation())
		}
		for _, next := range follow {
			next.Streams(0)
			if home := next.Homes(hash).Now; home >= 0 && next.Primary(home).Run == 0 {
				t.Fatalf("a key has no primary in %s", next.Encode())
			}
		}
	})
}
