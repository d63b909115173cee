package monitoring_test

import (
	"context"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/prometheus/common/model"

	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

var _ = DescribeTable("The dashboard tells an empty 64Mi cache from a full one", realmemcached.Linux,
	func(ctx context.Context, newPod func() *agentpod.Pod) {
		var plain realmemcached.Access
		pod := newPod()
		Eventually(plain.Ping).WithArguments(pod.Start().Address()).Should(Succeed())
		prometheus := startPrometheus(pod.At(pod.Config.MetricsPort))
		shown := func(when string) float64 {
			GinkgoHelper()
			// This waits for a scrape that has seen the last write.
			query := fmt.Sprintf("(%s) and memcached_items_total == %d",
				dashboardQueries()["Item memory in use"][0], plain.Stat(pod.Address(), "total_items"))
			var result model.Value
			Eventually(func() (_ model.Value, err error) {
				result, _, _, err = prometheus.Query(ctx, query, time.Now())
				return result, err
			}).Should(HaveLen(1))
			share := float64(result.(model.Vector)[0].Value)
			AddReportEntry(when, share, ReportEntryVisibilityFailureOrVerbose)
			return share
		}
		// Each of these items takes 99% of its slot.
		fill := func(count int) { plain.Fill(pod.Address(), "key", count, 1100) }

		Expect(shown("empty")).To(BeZero())
		fill(600)
		Expect(shown("nearly empty")).To(BeNumerically("~", 0.01, 0.005))
		fill(28_000)
		Expect(shown("half full")).To(BeNumerically("~", 0.5, 0.03))
		fill(80_000)
		Expect(plain.Stat(pod.Address(), "evictions")).NotTo(BeZero())
		Expect(shown("full")).To(BeNumerically("~", 0.975, 0.025))
		for size := 10; size < 20_000; size += size / 4 {
			plain.Fill(pod.Address(), fmt.Sprint("rare", size), 1, size)
		}
		Expect(shown("full, with a few items of other sizes")).To(BeNumerically("~", 0.975, 0.025))
	},
	Entry("without handover", func() *agentpod.Pod { return agentpod.New(realmemcached.Newest()) }),
	Entry("with handover", func() *agentpod.Pod {
		pod := agentpod.NewCache().Pod(realmemcached.Newest())
		pod.Tell()
		return pod
	}),
)
