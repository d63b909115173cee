package controller_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = DescribeTable("Credentials stay current while a cache is",
	func(hold, release string) {
		namespace, first, second := NewNamespace(), pki.NewAuthority(), pki.NewAuthority()
		SetSecret(namespace, "server", first.Issue().Secret())
		SetSecret(namespace, "clients", pki.Bundle(first))
		SetSecret(namespace, "login", pki.Login("app", "first"))
		running := startOperator(namespace)
		cache := applied(namespace, "{stableAddresses: true, auth: {secretName: login}, tls: {secretName: server, clientCASecretName: clients, plaintextPort: 11212}}")
		binding, template := SecretNamed(namespace, "cache-binding"), func() corev1.PodTemplateSpec { return Get(DeploymentOf(cache)).Spec.Template }
		Expect(Get(binding).Data).To(HaveKeyWithValue("plaintextPort", BeEquivalentTo("11212")))
		before := template()

		By("renewing each Secret, and adding a CA")
		PatchSpec(cache, hold)
		Eventually(Live(cache)).Should(HaveCondition(cachev1alpha1.ConditionProgressing, "False"))
		renewed := second.Issue().Secret()
		SetSecret(namespace, "server", renewed)
		SetSecret(namespace, "clients", pki.Bundle(first, second))
		SetSecret(namespace, "login", pki.Login("app", "second"))
		// A change of the spec spares the wait for the next poll.
		PatchSpec(cache, "service: {labels: {poke: a}}")
		Eventually(Live(binding)).Should(HaveField("Data", And(
			HaveKeyWithValue("password", BeEquivalentTo("second")), HaveKeyWithValue("certificates", renewed["ca.crt"]))))
		running.expectRest()
		Expect(template()).To(Equal(before))

		By("removing that CA again")
		SetSecret(namespace, "clients", pki.Bundle(first))
		PatchSpec(cache, "service: null")
		Eventually(template).ShouldNot(Equal(before))
		withdrawn := template()

		By("going on, which replaces the pods no second time")
		change(cache, release)
		Expect(template()).To(Equal(withdrawn))

		By("removing the login")
		change(cache, "auth: null")
		Expect(Get(binding).Data).NotTo(Or(HaveKey("password"), HaveKey("username")))
		running.expectRest()
	},
	Entry("paused", "{paused: true, auth: {secretName: other}}", "{paused: false, auth: {secretName: login}}"),
	Entry("blocked", "extraArgs: [--thr=2]", "extraArgs: null"),
)
