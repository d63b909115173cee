//go:build bench

package bench_test

import (
	"context"
	"fmt"
	"os"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"

	. "github.com/example/memcached-operator/test/support/harness"
)

// isPeer is true where OPERATOR names another operator. docs/performance.md has the variables.
var isPeer = os.Getenv("OPERATOR") != ""

type scenario struct {
	resources, namespaces int
	crowded, hasPods      bool
	// moreSpec is added to the spec of this project's resource.
	moreSpec string
	// runs is how many times to take the median of, if more than one.
	runs int
}

// served is what one run of an operator measured.
type served struct {
	took                    time.Duration
	writesEach              float64
	peakMiB, restartPeakMiB float64
	restartWrites           int
	editWait                string
}

var _ = Describe("fleet", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		fmt.Printf("\n%-18s %8s %8s %6s %12s %9s %16s %12s %10s\n",
			"", "time", "floor", "ratio", "writes each", "peak MiB", "writes, restart", "MiB, restart", "edit wait")
	})

	measure := func(ctx context.Context, s scenario) {
		var times, floors []time.Duration
		var last served
		// The two take turns, so that a slow spell of the machine meets both.
		for range max(s.runs, 1) {
			if !isPeer && s.moreSpec == "" && !s.hasPods {
				bare := newFleet(ctx, s)
				floors = append(floors, bare.timeUntilServed(ctx, func() { bare.writeAsBareClient(ctx) }))
				bare.stop()
			}
			last = serve(ctx, s)
			times = append(times, last.took)
		}
		took, floor, ratio := median(times).Seconds(), "-", "-"
		if len(floors) > 0 {
			floor, ratio = fmt.Sprintf("%.1fs", median(floors).Seconds()), fmt.Sprintf("%.2f", took/median(floors).Seconds())
		}
		fmt.Printf("%-18s %7.1fs %8s %6s %12.1f %9.0f %16d %12.0f %10s\n", CurrentSpecReport().LeafNodeText,
			took, floor, ratio, last.writesEach, last.peakMiB, last.restartWrites, last.restartPeakMiB, last.editWait)
	}

	DescribeTable("of", measure,
		Entry("1,000", scenario{resources: 1000, namespaces: 1, runs: 3}),
		Entry("1,000 crowded", scenario{resources: 1000, namespaces: 1, crowded: true}),
	)
	if !isPeer {
		DescribeTable("of", measure,
			Entry("100 namespaces", scenario{resources: 1000, namespaces: 100}),
			Entry("stable addresses", scenario{resources: 1000, namespaces: 1, moreSpec: "stableAddresses: true"}),
			Entry("routed", scenario{resources: 1000, namespaces: 1, moreSpec: "router: {}"}),
			Entry("3,000 pods", scenario{resources: 1000, namespaces: 1, hasPods: true}),
			Entry("10,000", scenario{resources: 10_000, namespaces: 1}),
		)
	}
})

func serve(ctx context.Context, s scenario) (result served) {
	fleet := newFleet(ctx, s)
	defer fleet.stop()
	var operator *runningOperator
	before := fleet.writes()
	// An operator that exits fails the run at once, with its log.
	whileRunning, exited := context.WithCancel(ctx)
	defer exited()
	result.took = fleet.timeUntilServed(whileRunning, func() {
		operator = fleet.startOperator()
		go func() { <-operator.Exited; exited() }()
	})
	result.peakMiB = operator.stopWhenIdle()
	result.writesEach = float64(fleet.writes()-before) / float64(s.resources)

	if s.hasPods {
		fleet.addPods(ctx)
		result.peakMiB = fleet.startOperator().stopWhenIdle()
	}
	before = fleet.writes()
	result.restartPeakMiB = fleet.startOperator().stopWhenIdle()
	result.restartWrites = fleet.writes() - before
	result.editWait = editWait(fleet)
	return result
}

// editWait is how long an edit takes to reach its Deployment, when it comes just as a restarted
// operator has synced and has the whole fleet in its queue.
func editWait(f *fleet) string {
	if isPeer {
		return "-"
	}
	operator := f.startOperator()
	defer func() { operator.Terminate().Wait(time.Minute) }()
	for range f.namespaces {
		Eventually(operator.Err).WithPolling(time.Millisecond).Should(gbytes.Say(`"Serving"`))
	}
	key := f.key(f.resources / 2)
	cache, began := Cache(key.Namespace, key.Name, "{}"), time.Now()
	PatchSpec(cache, "size: 4")
	Eventually(Live(DeploymentOf(cache))).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(4))))
	return fmt.Sprintf("%.2fs", time.Since(began).Seconds())
}
