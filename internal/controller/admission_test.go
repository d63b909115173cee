package controller_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sort"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/test/support/agentpod"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/property"
)

// submit sends a spec as kubectl would. It is unstructured, since the Go type cannot hold what is wrong with it.
func submit(namespace, spec string, options ...client.CreateOption) error {
	object := &unstructured.Unstructured{}
	manifest := fmt.Sprintf("apiVersion: cache.example.com/v1alpha1\nkind: Memcached\nmetadata: {name: cache, namespace: %s}\nspec: %s\n", namespace, spec)
	Expect(yaml.Unmarshal([]byte(manifest), object)).To(Succeed())
	return API.Create(context.Background(), object, append(options, client.FieldValidation("Strict"))...)
}

func expectNotAdmitted(spec string, texts ...string) {
	GinkgoHelper()
	err := submit("default", spec, client.DryRunAll)
	for _, text := range texts {
		Expect(err).To(MatchError(ContainSubstring(text)))
	}
}

func repeated(count int, format string) string {
	items := make([]string, count)
	for i := range items {
		items[i] = fmt.Sprintf(format, i)
	}
	return strings.Join(items, ", ")
}

var _ = Describe("Admission", func() {
	It("gives a resource with no spec its defaults, and no derived value", func() {
		cache := Cache(NewNamespace(), "cache", "{}")
		Create(cache)
		Expect(cache.Spec).To(Equal(Cache("", "", "{size: 1, containerPort: 11211}").Spec))
		Expect(cache.Status.ObservedGeneration).To(BeEquivalentTo(-1))
	})

	It("lets UDP be turned off", func() {
		Expect(submit("default", "{extraArgs: [-U, '0', -U0, --udp-port=0]}", client.DryRunAll)).To(Succeed())
	})

	DescribeTable("names the field and the fix", expectNotAdmitted,
		Entry(nil, "{size: 257}", "spec.size", "256"),
		Entry(nil, "{size: -1}", "spec.size", "0"),
		Entry(nil, "{containerPort: 0}", "spec.containerPort"),
		Entry(nil, "{image: 'memcached 1.6'}", "spec.image", "repository:tag"),
		Entry(nil, "{memory: 512}", "spec.memory", "with a unit"),
		Entry(nil, "{memory: 512m}", "spec.memory", "512Mi"),
		Entry(nil, "{memory: 1GB}", "spec.memory", "2Gi"),
		Entry(nil, "{maxItemSize: 1Ki}", "spec.maxItemSize", "512Ki"),
		Entry(nil, "{memory: 64Mi, maxItemSize: 33Mi}", "spec.maxItemSize", "raise spec.memory"),
		Entry(nil, "{threads: 64, maxConnections: 100}", "spec.maxConnections", "lower spec.threads"),
		Entry(nil, "{memory: 1Gi, resources: {limits: {memory: 1Gi}}}", "spec.resources.limits", "leave the limit out"),
		Entry(nil, "{extraArgs: [-v, -m, '64']}", "spec.extraArgs[1]", "spec.memory"),
		Entry(nil, "{extraArgs: ['--listen=0.0.0.0']}", "spec.extraArgs[0]", "opens a listener"),
		Entry(nil, "{extraArgs: ['--udp-port=11211']}", "spec.extraArgs[0]", "opens a listener"),
		Entry(nil, "{disruptionBudget: {maxUnavailable: 0}}", "spec.disruptionBudget.maxUnavailable", "block a drain"),
		Entry(nil, "{disruptionBudget: {maxUnavailable: 0%}}", "spec.disruptionBudget.maxUnavailable", "block a drain"),
		Entry(nil, "{replicas: 3}", "spec.replicas"),
	)

	DescribeTable("refuses what the operator could not decode, which would stop its watch", expectNotAdmitted,
		Entry(nil, "{resources: {limits: {cpu: '1e1.5'}}}", "spec.resources.limits.cpu"),
		Entry(nil, "{resources: {requests: {cpu: '1e-999999999'}}}", "spec.resources.requests.cpu"),
		Entry(nil, "{disruptionBudget: {maxUnavailable: 99999999999}}", "spec.disruptionBudget.maxUnavailable"),
		Entry(nil, "{podTemplate: {topologySpreadConstraints: [{maxSkew: 99999999999, topologyKey: a, whenUnsatisfiable: b}]}}", "maxSkew"),
	)

	DescribeTable("refuses oversized input", expectNotAdmitted,
		Entry("arguments", "{extraArgs: ["+repeated(65, "-v%d")+"]}", "spec.extraArgs", "at most 64"),
		Entry("an image", "{image: "+strings.Repeat("i", 513)+"}", "spec.image", "512"),
		Entry("labels", "{service: {labels: {"+repeated(65, "k%d: v")+"}}}", "spec.service.labels", "at most 64"),
		Entry("an annotation", "{podTemplate: {annotations: {a: "+strings.Repeat("v", 16385)+"}}}", "spec.podTemplate.annotations.a", "16384"),
		Entry("a string of a Kubernetes type", "{podTemplate: {tolerations: [{key: "+strings.Repeat("k", 1025)+"}]}}", "tolerations[0].key", "1024"),
		Entry("a list of a Kubernetes type", "{podTemplate: {securityContext: {supplementalGroups: ["+repeated(257, "%d")+"]}}}", "supplementalGroups", "256"),
	)

	DescribeTable("agrees with the operator on which memory limits are too small",
		func(features string) {
			environment := resources.Environment{AgentImage: "agent"}
			live := resources.Live{NewKey: agentpod.NewKey, Secrets: map[string]*corev1.Secret{
				"server": {Data: pki.NewAuthority().Issue().Secret()}, "login": {Data: pki.Login("app", "secret")},
			}}
			property.Check(10, func(random *rand.Rand) {
				spec := fmt.Sprintf("memory: %dMi, maxConnections: %d, %s", 2+random.IntN(4000), 40+random.IntN(5000), features)
				withLimit := func(limit int) string { return fmt.Sprintf("{resources: {limits: {memory: %dMi}}, %s}", limit, spec) }
				least := sort.Search(1<<13, func(limit int) bool {
					_, err := resources.Build(Cache("default", "cache", withLimit(limit)), environment, live)
					return err == nil
				})
				Expect(submit("default", withLimit(least), client.DryRunAll)).To(Succeed())
				expectNotAdmitted(withLimit(least-1), "the memory limit is too small")
			})
		},
		Entry("with no agent", "size: 1"),
		Entry("with TLS", "tls: {secretName: server}"),
		Entry("with auth", "auth: {secretName: login}"),
		Entry("with metrics", "metrics: {enabled: true}"),
		Entry("with a router", "router: {}"),
		Entry("with handover", "stableAddresses: true, handover: {enabled: true}"),
		Entry("with handover and metrics", "stableAddresses: true, handover: {enabled: true}, metrics: {enabled: true}"),
	)
})

var _ = It("A sidecar's port that Go could not decode is not admitted", func() {
	expectNotAdmitted("{podTemplate: {sidecars: [{name: a, readinessProbe: {tcpSocket: {port: 1099511627776}}}]}}", "tcpSocket.port")
})
