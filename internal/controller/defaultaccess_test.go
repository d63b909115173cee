package controller_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = Describe("A cache with no networkPolicy", func() {
	const mark = cachev1alpha1.DefaultAccessAnnotation
	var namespace, target string
	var running *runningOperator

	policyOf := func(cache *cachev1alpha1.Memcached) *networkingv1.NetworkPolicy {
		return &networkingv1.NetworkPolicy{ObjectMeta: Named(cache.Namespace, cache.Name)}
	}
	expectClosed := func(cache *cachev1alpha1.Memcached) {
		GinkgoHelper()
		Eventually(Live(cache)).Should(And(BeApplied(), HaveField("Annotations", HaveKeyWithValue(mark, "namespace"))))
		Expect(IsGone(policyOf(cache))()).To(BeFalse())
		Expect(Get(cache).Status.Conditions).NotTo(ContainElement(HaveField("Type", "Open")))
	}
	expectOpen := func(cache *cachev1alpha1.Memcached) {
		GinkgoHelper()
		Eventually(Live(cache)).Should(And(BeApplied(), HaveCondition("Open", "True", HaveField("Message", ContainSubstring("networkPolicy.enabled to true")))))
		Expect(IsGone(policyOf(cache))()).To(BeTrue())
	}
	// existing is a cache as an earlier release left it, with no operator running.
	existing := func() *cachev1alpha1.Memcached {
		cache := Cache(namespace, "cache", "{}")
		cache.Annotations = map[string]string{mark: "open"}
		Create(cache)
		expectOpen(cache)
		running.stop()
		Edit(cache, func(cache *cachev1alpha1.Memcached) { cache.Annotations = nil })
		return Get(cache)
	}
	restore := func(cache *cachev1alpha1.Memcached) *cachev1alpha1.Memcached {
		Restore([]client.Object{cache}, target)
		return Cache(target, cache.Name, "{}")
	}

	BeforeEach(func() {
		namespace, target = NewNamespace(), NewNamespace()
		running = startOperator(namespace + "," + target)
	})

	It("is closed if it is new, also once it is replaced or restored", func() {
		cache := CreateCache(namespace, "paused: true")
		Eventually(Live(cache)).Should(HaveField("Status.Conditions", Not(BeEmpty())))
		Edit(cache, func(cache *cachev1alpha1.Memcached) { cache.Annotations, cache.Spec.Paused = nil, false })
		expectClosed(cache)
		Edit(cache, func(cache *cachev1alpha1.Memcached) { cache.Annotations = nil })
		expectClosed(cache)
		Expect(running.writes()).NotTo(ContainElement(HavePrefix("DELETE")))

		backup := Get(cache)
		backup.Labels = map[string]string{"velero.io/restore-name": "restore"}
		expectClosed(restore(backup))
	})

	It("stays open if it was there before, until its spec closes it", func() {
		cache := existing()
		startOperator(namespace + "," + target)
		Eventually(Live(cache)).Should(HaveField("Annotations", HaveKeyWithValue(mark, "open")))
		expectOpen(cache)
		expectOpen(restore(Get(cache)))

		PatchSpec(cache, "{paused: true, networkPolicy: {enabled: true}}")
		Eventually(Live(cache)).Should(HaveCondition("Open", "True", HaveField("Message", ContainSubstring("until its spec has been applied"))))
		change(cache, "paused: false")
		Expect(Get(policyOf(cache)).Spec.Ingress).To(ContainElement(HaveField("From", ConsistOf(HaveField("PodSelector.MatchLabels", BeEmpty())))))
		Expect(Get(cache).Status.Conditions).NotTo(ContainElement(HaveField("Type", "Open")))
	})

	DescribeTable("stays open when it is restored from a backup of an earlier release", func(labels map[string]string, hasService bool) {
		cache := existing()
		startOperator(target)
		Restore(slices.DeleteFunc(ObjectsOf(cache), func(object client.Object) bool {
			_, isService := object.(*corev1.Service)
			return !isService || !hasService
		}), target)
		cache.Labels = labels
		expectOpen(restore(cache))
	},
		Entry("after its Service", nil, true),
		Entry("alone, by Velero", map[string]string{"velero.io/restore-name": "restore"}, false),
	)
})
