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

	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = Describe("A cache's features", func() {
	It("need no agent, unless they are TLS, auth or metrics", func() {
		Expect(podOf("{stableAddresses: true, networkPolicy: {}, extstore: {size: 1Gi}}").InitContainers).To(BeEmpty())
		const all = "{tls: {secretName: server, clientCASecretName: clients}, auth: {secretName: login}, metrics: {enabled: true}, extstore: {size: 1Gi, storageClassName: d}}"
		Expect(podOf(all).InitContainers).To(ConsistOf(HaveField("Image", "operator:default")))
		expectRestricted(deploymentOf(all).Spec.Template)
	})

	It("count the agent in the memory limit, both ways", func() {
		Expect(podOf("metrics: {enabled: true}").Containers[0].Resources.Limits.Memory().String()).To(Equal("211Mi"))
		Expect(podOf("{metrics: {enabled: true}, resources: {limits: {memory: 211Mi}}}").Containers[0].Args).To(ContainElement("--memory-limit=64"))
	})

	It("leave a tenth of the extstore's volume free, and ask the scheduler for it", func() {
		container := podOf("{memory: 1Gi, maxItemSize: 5Mi, extstore: {size: 10Gi}}").Containers[0]
		Expect(container.Args).To(ContainElement(HaveSuffix("ext_wbuf_size=8,ext_path=/memcached-operator/extstore/items:9216m")))
		Expect(container.Resources.Requests.StorageEphemeral().String()).To(Equal("10Gi"))
		Expect(container.Resources.Limits.StorageEphemeral().String()).To(Equal("10368Mi"))
	})

	DescribeTable("are refused with the field and the fix", expectRefused,
		Entry(nil, "{containerPort: 9150, metrics: {enabled: true}}", "spec.containerPort", "choose another"),
		Entry(nil, "{router: {}, extraArgs: [-vX]}", "spec.extraArgs[0]", "dumping, which spec.router needs"),
		Entry(nil, "{router: {}, extraArgs: [-v, -o, 'a,no_lru_crawler']}", "spec.extraArgs[1]", "the LRU crawler"),
		Entry(nil, "{extraArgs: [-B, binary], metrics: {enabled: true}}", "spec.extraArgs", "remove -B binary"),
		Entry(nil, "{memory: 1Gi, maxItemSize: 64Mi, extstore: {size: 1Gi}}", "spec.maxItemSize", "32Mi"),
		Entry(nil, "{resources: {limits: {ephemeral-storage: 1Gi}}, extstore: {size: 2Gi}}", "ephemeral-storage", "raise it"),
	)

	It("count handover in the memory limit and the grace period", func() {
		template := deploymentOf("{stableAddresses: true, handover: {enabled: true}}").Spec.Template
		expectRestricted(template)
		Expect(template.Spec.Containers[0].Args).To(ContainElement("--memory-limit=103"))
		Expect(template.Spec.Containers[0].Resources.Limits.Memory().String()).To(Equal("250Mi"))
		Expect(template.Spec.TerminationGracePeriodSeconds).To(HaveValue(BeEquivalentTo(270)))
	})

	It("keep the agents' keys for 30 days, and then rotate them by one place", func() {
		keysAt := func(now time.Time, keys *corev1.Secret) (*corev1.Secret, time.Duration) {
			desired := buildIn(environment, "cache", "{stableAddresses: true, handover: {enabled: true}}", resources.Live{Now: now, Keys: keys, NewKey: agentpod.NewKey})
			return firstOf[*corev1.Secret](desired), desired.HoldsFor
		}
		now := time.Unix(1e9, 0)
		old, due := keysAt(now, nil)
		Expect(due).To(Equal(30 * 24 * time.Hour))
		same, _ := keysAt(now.Add(due-time.Second), old)
		Expect(same).To(Equal(old))
		rotated, _ := keysAt(now.Add(due), old)
		Expect(rotated.Data).To(And(HaveKeyWithValue("previous", old.Data["current"]), HaveKeyWithValue("current", old.Data["next"]),
			HaveKeyWithValue("next", Not(BeElementOf(old.Data["previous"], old.Data["current"], old.Data["next"])))))
	})

	It("leave the members' records as they are until every member has its IP", func() {
		members := []*corev1.Service{{Spec: corev1.ServiceSpec{ClusterIP: "fd00::1"}}, nil}
		slice := BeAssignableToTypeOf(&discoveryv1.EndpointSlice{})
		Expect(buildIn(environment, "cache", "{stableAddresses: true, size: 2}", resources.Live{Members: members})).To(
			And(HaveField("Incomplete", true), HaveField("Keep", ContainElement(slice)), HaveField("Objects", Not(ContainElement(slice)))))
		Expect(firstOf[*discoveryv1.EndpointSlice](buildIn(environment, "cache", "stableAddresses: true", resources.Live{Members: members[:1]}))).To(
			HaveField("AddressType", discoveryv1.AddressTypeIPv6))
	})

	It("replace the pods when a CA or a kind of key is withdrawn, and only then", func() {
		first, second := pki.NewAuthority(), pki.NewAuthority()
		seen := live()
		rolls := func(server *pki.Identity, authorities ...*pki.Identity) bool {
			before := seen.Deployment
			seen.Secrets = map[string]*corev1.Secret{"server": {Data: server.Secret()}, "clients": {Data: pki.Bundle(authorities...)}}
			seen.Deployment = firstOf[*appsv1.Deployment](buildIn(environment, "cache", "tls: {secretName: server, clientCASecretName: clients}", seen))
			return before == nil || !reflect.DeepEqual(before.Spec.Template, seen.Deployment.Spec.Template)
		}
		rolls(first.Issue(), first)
		Expect(rolls(first.Issue(), first)).To(BeFalse(), "a renewal")
		Expect(rolls(first.Issue(), second, first)).To(BeFalse(), "an added CA")
		Expect(rolls(first.Issue(), first)).To(BeTrue(), "that CA removed again")
		Expect(rolls(first.Issue(), first)).To(BeFalse(), "no change")
		Expect(rolls(first.Issue(), first, second)).To(BeFalse(), "that CA once more")
		Expect(rolls(first.Issue(), first)).To(BeTrue(), "and removed once more")
		Expect(rolls(first.IssueFor(ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))), first)).To(BeTrue(), "another kind of key")
	})
})
