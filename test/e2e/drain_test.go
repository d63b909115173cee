//go:build e2e && linux

package e2e_test

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

func drainEachWorker(cache *cachev1alpha1.Memcached) {
	GinkgoHelper()
	drain(cache, workers()...)
}

func drain(cache *cachev1alpha1.Memcached, nodes ...corev1.Node) {
	GinkgoHelper()
	for _, worker := range nodes {
		DeferCleanup(func() { kubectl("uncordon", worker.Name) })
		kubectl("drain", worker.Name, "--delete-emptydir-data", "--ignore-daemonsets", "--timeout", "3m")
		Eventually(Live(cache)).Should(BeReady())
		Eventually(podsOf).WithArguments(cache).Should(HaveEach(HaveField("Spec.NodeName", Not(Equal(worker.Name)))))
		kubectl("uncordon", worker.Name)
	}
}

// removeLeftoverPods force-deletes earlier specs' pods, which a drain would wait for. With no operator, a member
// in a move stays for its whole grace period.
func removeLeftoverPods(ctx context.Context) {
	var namespaces corev1.NamespaceList
	Expect(API.List(ctx, &namespaces, client.MatchingFields{"status.phase": string(corev1.NamespaceTerminating)})).To(Succeed())
	for _, namespace := range namespaces.Items {
		Expect(API.DeleteAllOf(ctx, &corev1.Pod{}, client.InNamespace(namespace.Name), client.GracePeriodSeconds(0))).To(Succeed())
	}
}

var _ = Describe("A drain of each worker in turn", Label("soak"), Serial, func() {
	BeforeEach(removeLeftoverPods)

	It("keeps every item", Label("handover"), func() {
		cache := newWarmCache(3, false, "threads: 4")
		cache.expectWarmThrough(false, cache.rolling(func() { drainEachWorker(cache.Memcached) }))
	})

	It("loses none of Django's sessions behind routers, and undoes no logout", Label("router", "clients"), func() {
		cache := ready(newNamespace(), "{size: 3, router: {replicas: 2}}")
		address, routers, stopFile := servers(cache, plain)[0], routersOf(cache), filepath.Join(GinkgoT().TempDir(), "stop")
		stop := func() error { return os.WriteFile(stopFile, nil, 0o600) }
		output := make(chan string, 1)
		go func() {
			defer GinkgoRecover()
			defer close(output)
			django := ordinaryClient{program: "/usr/bin/python3", script: "django_sessions.py", argument: "PyMemcacheCache"}
			output <- django.run("ADDRESS="+address, "STOP_FILE="+stopFile)
		}()
		DeferCleanup(func() { Expect(stop()).To(Succeed()); <-output })
		Eventually(plain.Stat).WithArguments(address, "curr_items").Should(BeNumerically(">", 200))

		drainEachWorker(cache)
		Expect(routersOf(cache)).NotTo(ContainElement(HaveField("UID", BeElementOf(routers[0].UID, routers[1].UID))))
		Expect(stop()).To(Succeed())
		var seen struct {
			Requests, Lost, Undone int
			Errors                 []string
		}
		Expect(json.Unmarshal([]byte(<-output), &seen)).To(Succeed())
		AddReportEntry("Django", seen)
		Expect(seen).To(And(HaveField("Requests", BeNumerically(">", 1000)), HaveField("Lost", 0), HaveField("Undone", 0), HaveField("Errors", BeEmpty())))
	})
})
