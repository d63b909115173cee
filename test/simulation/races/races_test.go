// Package races_test plays a few scripts under the race detector, which is too slow for the simulation's own suite.
package races_test

import (
	"runtime/debug"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/simulation"
)

func TestRaces(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Simulation with the race detector")
}

var _ = DescribeTable("A listing's filter reads nothing that the replica changes meanwhile", func(generate func(uint64) simulation.Script, seeds int) {
	info, _ := debug.ReadBuildInfo()
	Expect(info.Settings).To(ContainElement(debug.BuildSetting{Key: "-race", Value: "true"}), "this suite needs -race, which make test gives it")
	for seed := range uint64(seeds) {
		Expect(simulation.Run(generate(seed), nil)).To(Succeed(), "seed %d", seed)
	}
}, Entry("in a cache", simulation.Generate, 200), Entry("in an import", simulation.GenerateImport, 40))
