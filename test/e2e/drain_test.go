//go:build e2e && linux

package e2e_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = It("A drain of each worker in turn keeps every item", Serial, Label("handover"), func() {
	cache := newWarmCache(3, false, "threads: 4")
	cache.expectWarmThrough(false, cache.rolling(func() {
		for _, worker := range workers() {
			DeferCleanup(func() { kubectl("uncordon", worker.Name) })
			kubectl("drain", worker.Name, "--delete-emptydir-data", "--timeout", "3m")
			Eventually(Live(cache.Memcached)).Should(BeReady())
			Eventually(podsOf).WithArguments(cache.Memcached).Should(HaveEach(HaveField("Spec.NodeName", Not(Equal(worker.Name)))))
			kubectl("uncordon", worker.Name)
		}
	}))
})
