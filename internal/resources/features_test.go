package resources_test

import (
	"crypto/ed25519"
	"reflect"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"

	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = Describe("A cache's features", func() {
	It("need no agent, unless they are TLS, auth or metrics", func() {
		Expect(podOf("{stableAddresses: true, networkPolicy: {}, extstore: {size: 1Gi}}").InitContainers).To(BeEmpty())
		const all = "{tls: {secretName: a, clientCASecretName: b}, auth: {secretName: c}, metrics: {enabled: true}, extstore: {size: 1Gi, storageClassName: d}}"
		Expect(podOf(all).InitContainers).To(ConsistOf(HaveField("Image", "operator:default")))
		expectRestricted(resolve(all).Deployment(nil).Spec.Template)
	})

	It("count the agent in the memory limit, both ways", func() {
		Expect(podOf("metrics: {enabled: true}").Containers[0].Resources.Limits.Memory().String()).To(Equal("211Mi"))
		Expect(podOf("{metrics: {enabled: true}, resources: {limits: {memory: 211Mi}}}").Containers[0].Args).To(ContainElement("--memory-limit=64"))
	})

	It("leave a tenth of the extstore's volume free, and ask the scheduler for it", func() {
		container := podOf("{memory: 1Gi, maxItemSize: 5Mi, extstore: {size: 10Gi}}").Containers[0]
		Expect(container.Args).To(ContainElement(HaveSuffix("ext_wbuf_size=8,ext_path=/memcached-operator/extstore/items:9216m")))
		Expect(container.Resources.Requests.StorageEphemeral().String()).To(Equal("10Gi"))
	})

	DescribeTable("are refused with the field and the mend", expectRefused,
		Entry(nil, "{containerPort: 9150, metrics: {enabled: true}}", "spec.containerPort", "choose another"),
		Entry(nil, "{extraArgs: [-B, binary], metrics: {enabled: true}}", "spec.extraArgs", "remove -B binary"),
		Entry(nil, "{memory: 1Gi, maxItemSize: 64Mi, extstore: {size: 1Gi}}", "spec.maxItemSize", "32Mi"),
		Entry(nil, "{resources: {limits: {ephemeral-storage: 1Gi}}, extstore: {size: 2Gi}}", "ephemeral-storage", "raise it"),
	)

	It("admit nobody for an empty list", func() {
		Expect(resolve("{networkPolicy: {allowFrom: []}, metrics: {enabled: true}}").NetworkPolicy().Spec).To(
			And(HaveField("Ingress", BeEmpty()), HaveField("PolicyTypes", HaveLen(1))))
		rules := resolve("{networkPolicy: {allowMetricsFrom: [{podSelector: {}}]}, metrics: {enabled: true}}").NetworkPolicy().Spec.Ingress
		Expect(rules).To(ConsistOf(HaveField("Ports", ConsistOf(HaveField("Port.StrVal", "metrics")))))
	})

	It("count handover in the memory limit and the grace period, and let it through the policy", func() {
		cache := resolve("{stableAddresses: true, handover: {enabled: true}, networkPolicy: {}}")
		template := cache.Deployment(nil).Spec.Template
		expectRestricted(template)
		Expect(template.Spec.Containers[0].Args).To(ContainElement("--memory-limit=103"))
		Expect(template.Spec.Containers[0].Resources.Limits.Memory().String()).To(Equal("250Mi"))
		Expect(template.Spec.TerminationGracePeriodSeconds).To(HaveValue(BeEquivalentTo(270)))
		Expect(cache.NetworkPolicy().Spec.Ingress).To(ConsistOf(And(
			HaveField("From", ConsistOf(HaveField("PodSelector", HaveValue(Equal(cache.NetworkPolicy().Spec.PodSelector))))),
			HaveField("Ports", ConsistOf(HaveField("Port.StrVal", "handover"))))))
	})

	It("keep the agents' keys for 30 days, and then move them on by one", func() {
		cache, now := resolve("{stableAddresses: true, handover: {enabled: true}}"), time.Unix(1e9, 0)
		first, due := cache.HandoverSecret(nil, now, agentpod.NewKey)
		Expect(due).To(Equal(30 * 24 * time.Hour))
		same, _ := cache.HandoverSecret(first, now.Add(due-time.Second), agentpod.NewKey)
		Expect(same).To(Equal(first))
		renewed, _ := cache.HandoverSecret(first, now.Add(due), agentpod.NewKey)
		Expect(renewed.Data).To(And(HaveKeyWithValue("previous", first.Data["current"]), HaveKeyWithValue("current", first.Data["next"]),
			HaveKeyWithValue("next", Not(BeElementOf(first.Data["previous"], first.Data["current"], first.Data["next"])))))
	})

	It("list members at IPv6 addresses", func() {
		Expect(resolve("stableAddresses: true").MembersSlice([]string{"fd00::1"}).AddressType).To(Equal(discoveryv1.AddressTypeIPv6))
	})

	It("replace the pods when a CA or a kind of key is withdrawn, and only then", func() {
		first, second := pki.NewAuthority(), pki.NewAuthority()
		var live *appsv1.Deployment
		rolls := func(server *pki.Identity, authorities ...*pki.Identity) bool {
			cache := resolve("tls: {secretName: server, clientCASecretName: clients}")
			Expect(cache.UseSecrets(map[string]*corev1.Secret{"server": {Data: server.Secret()}, "clients": {Data: pki.Bundle(authorities...)}}, time.Now())).To(Succeed())
			before := live
			live = cache.Deployment(before)
			return before == nil || !reflect.DeepEqual(before.Spec.Template, live.Spec.Template)
		}
		rolls(first.Issue(), first)
		Expect(rolls(first.Issue(), first)).To(BeFalse(), "a renewal")
		Expect(rolls(first.Issue(), second, first)).To(BeFalse(), "a CA more")
		Expect(rolls(first.Issue(), first)).To(BeTrue(), "that CA removed again")
		Expect(rolls(first.Issue(), first)).To(BeFalse(), "no change")
		Expect(rolls(first.Issue(), first, second)).To(BeFalse(), "that CA once more")
		Expect(rolls(first.Issue(), first)).To(BeTrue(), "and removed once more")
		Expect(rolls(first.IssueFor(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))), first)).To(BeTrue(), "another kind of key")
	})
})
