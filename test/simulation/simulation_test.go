package simulation_test

import (
	"bytes"
	"cmp"
	"os"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"strconv"
	"sync/atomic"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/test/simulation"
	"github.com/example/memcached-operator/test/support/property"
)

func TestSimulation(t *testing.T) {
	// A script leaves only garbage, and collecting it at the usual rate takes a third of the time.
	debug.SetGCPercent(1000)
	RegisterFailHandler(Fail)
	RunSpecs(t, "Simulation")
}

type breach string

func (b breach) Error() string { return "\n" + string(b) }

var _ = Describe("The simulation", func() {
	DescribeTable("finds no breach of a promise", func(generate func(uint64) simulation.Script, seeds, soakSeeds int) {
		first := uint64(0)
		if property.Soaking() {
			seeds = soakSeeds
		}
		if only := os.Getenv("SEED"); only != "" {
			first, _ = strconv.ParseUint(only, 10, 64)
			seeds = 1
		}
		var taken atomic.Uint64
		var group errgroup.Group
		for range runtime.NumCPU() {
			group.Go(func() error {
				for count := taken.Add(1); count <= uint64(seeds); count = taken.Add(1) {
					if script := generate(first + count - 1); simulation.Run(script, nil) != nil {
						taken.Store(uint64(seeds))
						return breach(simulation.Explain(script))
					}
				}
				return nil
			})
		}
		Expect(group.Wait()).To(Succeed())
	}, Entry("in a cache", simulation.Generate, 2000, 100_000), Entry("in an import", simulation.GenerateImport, 600, 20_000))

	It("plays a script the same way each time, also from its text", func() {
		for seed := range uint64(16) {
			script := simulation.Generate(seed)
			if seed%4 == 0 {
				script = simulation.GenerateImport(seed)
			}
			parsed, err := simulation.Parse("# A comment.\n" + script.String())
			Expect(parsed, err).To(Equal(script))
			var first, second bytes.Buffer
			Expect(cmp.Or(simulation.Run(script, &first), simulation.Run(parsed, &second))).To(Succeed())
			Expect(bytes.Equal(first.Bytes(), second.Bytes())).To(BeTrue(), "seed %d", seed)
		}
	})

	It("finds none in the scripts that once showed one", func() {
		files, err := filepath.Glob("testdata/*.txt")
		Expect(files, err).NotTo(BeEmpty())
		for _, file := range files {
			script, err := simulation.Load(file)
			Expect(err).NotTo(HaveOccurred())
			Expect(simulation.Run(script, nil)).To(Succeed(), file)
		}
	})
})
