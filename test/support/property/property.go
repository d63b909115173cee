// Package property runs seeded property tests inside Ginkgo specs.
package property

import (
	"math/rand/v2"
	"os"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// Soaking is true under make soak, where tests run their full sets in place of a sample.
func Soaking() bool {
	return os.Getenv("SOAK") != ""
}

// Check runs a property for a number of seeds, and for 20 times as many when soaking. A failure
// names its seed, and SEED=n repeats that one alone.
func Check(seeds int, holds func(random *rand.Rand)) {
	GinkgoHelper()
	CheckSlow(seeds, 20*seeds, holds)
}

// CheckSlow is Check with its own number of seeds for soaking.
func CheckSlow(seeds, soakSeeds int, holds func(random *rand.Rand)) {
	GinkgoHelper()
	if Soaking() {
		seeds = soakSeeds
	}
	first := 0
	if only := os.Getenv("SEED"); only != "" {
		var err error
		first, err = strconv.Atoi(only)
		Expect(err).NotTo(HaveOccurred(), "SEED must be a number")
		seeds = 1
	}
	seed := first
	DeferCleanup(func() {
		if CurrentSpecReport().Failed() {
			AddReportEntry("To repeat it", "SEED="+strconv.Itoa(seed))
		}
	})
	for ; seed < first+seeds; seed++ {
		holds(rand.New(rand.NewPCG(uint64(seed), 0)))
	}
}

// Pick returns one of the choices.
func Pick[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}
