package controller_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = Describe("An open cache whose spec is held back", func() {
	var running *runningOperator
	var cache *cachev1alpha1.Memcached
	var policy *networkingv1.NetworkPolicy
	isOpen := HaveField("Status.Conditions", ContainElement(HaveField("Type", "Open")))

	BeforeEach(func() {
		namespace := NewNamespace()
		running = startOperator(namespace)
		cache = CreateCache(namespace, "{stableAddresses: true, networkPolicy: {enabled: false}}")
		policy = &networkingv1.NetworkPolicy{ObjectMeta: Named(namespace, cache.Name)}
		Eventually(Live(cache)).Should(BeApplied())
		startPod(cache, "pod")
	})
	closeDespite := func(fault, reason string) {
		GinkgoHelper()
		PatchSpec(cache, fault)
		Eventually(Live(cache)).Should(And(BeDegraded(reason), isOpen))
		PatchSpec(cache, "{paused: true, networkPolicy: {enabled: true}}")
		Eventually(Live(cache)).Should(HaveCondition("Open", "True", HaveField("Message", ContainSubstring("until its spec has been applied"))))
		Expect(IsGone(policy)()).To(BeTrue())
		PatchSpec(cache, "paused: false")
		Eventually(Live(cache)).Should(And(BeDegraded(reason), Not(isOpen)))
		Expect(Get(policy).Spec.Ingress).To(ContainElement(HaveField("From", ConsistOf(HaveField("PodSelector.MatchLabels", BeEmpty())))))
		running.expectRest()

		By("putting back a policy that was deleted")
		Delete(policy)
		Eventually(IsGone(policy)).Should(BeFalse())
	}

	DescribeTable("can be closed, and opened again", func(fault, reason string) {
		// A stranger's Secret, which stops a handover's sync before it has come to the policy.
		Create(&corev1.Secret{ObjectMeta: Named(cache.Namespace, resources.HandoverKeysName(cache))})
		closeDespite(fault, reason)

		By("keeping the policy while it is itself at fault")
		kept := Get(policy).Spec
		PatchSpec(cache, "networkPolicy: {allowFrom: [{}]}")
		Eventually(Live(cache)).Should(BeDegraded("InvalidSpec", "allowFrom[0]"))
		Expect(Get(policy).Spec).To(Equal(kept))

		PatchSpec(cache, "networkPolicy: {enabled: false, allowFrom: null}")
		Eventually(IsGone(policy)).Should(BeTrue())
		Eventually(Live(cache)).Should(And(BeDegraded(reason), isOpen))
	},
		Entry("despite a bad field", "podTemplate: {nodeSelector: {'a b': c}}", "InvalidSpec"),
		Entry("despite a name that is taken", "handover: {enabled: true}", "NameConflict"),
	)

	It("can be closed while a login's Secret is missing, but admits nobody new", func() {
		closeDespite("auth: {secretName: missing}", "InvalidSecret")
		kept := Get(policy).Spec
		for _, wider := range []string{"{allowFrom: [{namespaceSelector: {}}]}", "{enabled: false}"} {
			PatchSpec(cache, "networkPolicy: "+wider)
			Eventually(Live(cache)).Should(And(BeDegraded("InvalidSecret"), Not(isOpen)))
			Expect(Get(policy).Spec).To(Equal(kept))
		}

		By("waiting for the pod that asks for no login")
		SetSecret(cache.Namespace, "login", pki.Login("app", "secret"))
		change(cache, "auth: {secretName: login}")
		running.expectRest()
		Expect(Get(policy).Spec).To(Equal(kept))
		startPod(cache, "new")
		Delete(&corev1.Pod{ObjectMeta: Named(cache.Namespace, "pod")})
		Eventually(IsGone(policy)).Should(BeTrue())
		Eventually(Live(cache)).Should(isOpen)
	})
})
