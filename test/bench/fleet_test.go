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

	. "github.com/example/memcached-operator/test/harness"
)

// isPeer is true where OPERATOR names another operator. docs/performance.md has the variables.
var isPeer = os.Getenv("OPERATOR") != ""

type scenario struct {
	resources, namespaces int
	crowded               bool
	// moreSpec is added to the spec of this project's resource.
	moreSpec string
}

var _ = Describe("fleet", Ordered, ContinueOnFailure, func() {
	BeforeAll(func() {
		fmt.Printf("\n%-18s %8s %8s %6s %12s %9s %16s %12s %10s\n",
			"", "time", "floor", "ratio", "writes each", "peak MiB", "writes, restart", "MiB, restart", "edit wait")
	})

	measure := func(ctx context.Context, s scenario) {
		floor, ratio := "-", "-"
		var floorTime time.Duration
		if !isPeer && s.moreSpec == "" && s.resources <= 1000 {
			bare := newFleet(ctx, s)
			floorTime = bare.timeUntilServed(ctx, func() { bare.writeAsBareClient(ctx) })
			bare.stop()
		}

		fleet := newFleet(ctx, s)
		var operator *runningOperator
		before := fleet.writes()
		took := fleet.timeUntilServed(ctx, func() { operator = fleet.startOperator() })
		if floorTime > 0 {
			floor, ratio = fmt.Sprintf("%.1fs", floorTime.Seconds()), fmt.Sprintf("%.2f", took.Seconds()/floorTime.Seconds())
		}
		peak := operator.stopWhenIdle()
		writes := float64(fleet.writes()-before) / float64(s.resources)

		before = fleet.writes()
		restartPeak := fleet.startOperator().stopWhenIdle()
		restartWrites := fleet.writes() - before

		fmt.Printf("%-18s %7.1fs %8s %6s %12.1f %9.0f %16d %12.0f %10s\n", CurrentSpecReport().LeafNodeText,
			took.Seconds(), floor, ratio, writes, peak, restartWrites, restartPeak, editWait(fleet))
	}

	DescribeTable("of", measure,
		Entry("1,000", scenario{resources: 1000, namespaces: 1}),
		Entry("1,000 crowded", scenario{resources: 1000, namespaces: 1, crowded: true}),
	)
	if !isPeer {
		DescribeTable("of", measure,
			Entry("100 namespaces", scenario{resources: 1000, namespaces: 100}),
			Entry("stable addresses", scenario{resources: 1000, namespaces: 1, moreSpec: "stableAddresses: true"}),
			Entry("10,000", scenario{resources: 10_000, namespaces: 1}),
		)
	}
})

// editWait is how long an edit takes to reach its Deployment, when it comes just as a restarted
// operator has synced and has the whole fleet in its queue.
func editWait(f *fleet) string {
	if isPeer {
		return "-"
	}
	operator := f.startOperator()
	for range f.namespaces {
		Eventually(operator.Err).WithPolling(time.Millisecond).Should(gbytes.Say(`"Serving"`))
	}
	key := f.key(f.resources / 2)
	cache, began := Cache(key.Namespace, key.Name, "{}"), time.Now()
	PatchSpec(cache, "size: 4")
	Eventually(Live(DeploymentOf(cache))).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(4))))
	return fmt.Sprintf("%.2fs", time.Since(began).Seconds())
}
