package resources_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	podsecurity "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/property"
)

var environment = resources.Environment{MemcachedImage: "memcached:default", AgentImage: "operator:default", ClusterDomain: "cluster.local"}

// live has good Secrets under the names that these specs use.
func live() resources.Live {
	authority := pki.NewAuthority()
	return resources.Live{Now: time.Now(), NewKey: agentpod.NewKey, Secrets: map[string]*corev1.Secret{
		"server": {Data: authority.Issue().Secret()}, "clients": {Data: pki.Bundle(authority)}, "login": {Data: pki.Login("app", "secret")},
	}}
}

func buildIn(environment resources.Environment, name, spec string, live resources.Live) *resources.Desired {
	GinkgoHelper()
	desired, err := resources.Build(harness.Cache("shop", name, spec), environment, live)
	Expect(err).NotTo(HaveOccurred())
	return desired
}

func build(spec string) *resources.Desired {
	GinkgoHelper()
	return buildIn(environment, "cache", spec, live())
}

// firstOf returns the first object of a kind.
func firstOf[P resources.Object](desired *resources.Desired) (object P) {
	GinkgoHelper()
	Expect(desired.Objects).To(ContainElement(BeAssignableToTypeOf(object)))
	return desired.Objects[slices.IndexFunc(desired.Objects, func(other resources.Object) bool { _, ok := other.(P); return ok })].(P)
}

func deploymentOf(spec string) *appsv1.Deployment {
	GinkgoHelper()
	return firstOf[*appsv1.Deployment](build(spec))
}

// deploymentAfter is what a running Deployment becomes.
func deploymentAfter(running *appsv1.Deployment, environment resources.Environment, spec string) *appsv1.Deployment {
	GinkgoHelper()
	seen := live()
	seen.Deployment = running
	return firstOf[*appsv1.Deployment](buildIn(environment, "cache", spec, seen))
}

func podOf(spec string) corev1.PodSpec {
	GinkgoHelper()
	return deploymentOf(spec).Spec.Template.Spec
}

func expectRefused(spec string, texts ...string) {
	GinkgoHelper()
	_, err := resources.Build(harness.Cache("shop", "cache", spec), environment, live())
	for _, text := range texts {
		Expect(err).To(MatchError(ContainSubstring(text)))
	}
}

func expectRestricted(template corev1.PodTemplateSpec) {
	GinkgoHelper()
	evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
	Expect(err).NotTo(HaveOccurred())
	level := podsecurity.LevelVersion{Level: podsecurity.LevelRestricted, Version: podsecurity.LatestVersion()}
	Expect(evaluator.EvaluatePod(level, &template.ObjectMeta, &template.Spec)).To(HaveEach(HaveField("Allowed", true)))
	Expect(template.Spec.AutomountServiceAccountToken).To(HaveValue(BeFalse()))
	Expect(append(template.Spec.InitContainers, template.Spec.Containers...)).To(
		HaveEach(HaveField("SecurityContext.ReadOnlyRootFilesystem", HaveValue(BeTrue()))))
}

var _ = Describe("A cache", func() {
	DescribeTable("derives its memory",
		func(spec, items, request, limit string) {
			container := podOf(spec).Containers[0]
			Expect(container.Args).To(ContainElement("--memory-limit=" + items))
			Expect(container.Resources.Requests.Memory().String()).To(Equal(request))
			Expect(container.Resources.Limits.Memory().String()).To(Equal(limit))
		},
		Entry("from nothing", "{}", "64", "179Mi", "179Mi"),
		Entry("from memory", "memory: 1Gi", "1024", "1299Mi", "1299Mi"),
		Entry("from memory in decimal units", "memory: 1G", "953", "1216Mi", "1216Mi"),
		Entry("with more connections", "maxConnections: 10240", "64", "611Mi", "611Mi"),
		Entry("from a limit", "resources: {limits: {memory: 1Gi}}", "788", "1Gi", "1Gi"),
		Entry("keeping a low request", "resources: {requests: {memory: 100Mi}}", "64", "100Mi", "179Mi"),
		Entry("keeping a high request", "resources: {requests: {memory: 1Gi}}", "64", "1Gi", "1Gi"),
	)

	DescribeTable("is refused with the field and the fix", expectRefused,
		Entry("a limit below its memory", "{memory: 1Gi, resources: {limits: {memory: 1Gi}}}", "spec.resources.limits.memory", "raise it to 1299Mi"),
		Entry("a limit that holds nothing", "resources: {limits: {memory: 64Mi}}", "spec.resources.limits.memory", "raise it to 107Mi"),
		Entry("a vast limit", "resources: {limits: {memory: 9e30}}", "spec.resources.limits.memory", "lower it"),
		Entry("a request above the limit", "resources: {limits: {memory: 1Gi}, requests: {memory: 2Gi}}", "spec.resources.requests.memory", "lower it"),
		Entry("items above half the default memory", "maxItemSize: 64Mi", "spec.maxItemSize", "spec.memory to 128Mi"),
		Entry("too few connections", "{threads: 64, maxConnections: 100}", "spec.maxConnections", "raise it to 340"),
		Entry("a flag of the spec", "extraArgs: [-v, --thr=2]", "spec.extraArgs[1]", "spec.threads"),
		Entry("a bad label", "service: {labels: {'a b': c}}", "spec.service.labels", "a b"),
	)

	DescribeTable("has restricted pods",
		func(spec string) { expectRestricted(deploymentOf(spec).Spec.Template) },
		Entry("by default", "{}"),
		Entry("on a low port", "containerPort: 80"),
		Entry("with parts of the contexts set", "podTemplate: {securityContext: {runAsUser: 5}, containerSecurityContext: {runAsGroup: 5}}"),
	)

	It("gives its user by number, unless the cluster assigns one", func() {
		Expect(podOf("{}").SecurityContext.RunAsUser).To(HaveValue(BeEquivalentTo(11211)))
		openShift := environment
		openShift.AssignsUIDs = true
		template := deploymentAfter(nil, openShift, "{}").Spec.Template
		Expect(template.Spec.SecurityContext).To(And(HaveField("RunAsUser", BeNil()), HaveField("RunAsGroup", BeNil())))
		expectRestricted(template)
	})

	It("keeps $(NAME) in an argument as text", func() {
		Expect(podOf(`extraArgs: [-D, "$(HOME)"]`).Containers[0].Args).To(ContainElement("$$(HOME)"))
	})

	It("spreads its pods beside a node affinity, and lets nothing restart a busy one", func() {
		pod := podOf("podTemplate: {affinity: {nodeAffinity: {}}}")
		Expect(pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution).To(HaveLen(1))
		Expect(pod.TopologySpreadConstraints).To(ConsistOf(HaveField("TopologyKey", corev1.LabelTopologyZone)))
		Expect(pod.Containers[0].LivenessProbe).To(BeNil())
	})

	It("does not let a user's label change what its Service selects", func() {
		labels := deploymentOf("podTemplate: {labels: {cache.example.com/memcached: other, team: a}}").Spec.Template.Labels
		Expect(labels).To(And(HaveKeyWithValue(cachev1alpha1.CacheLabel, "cache"), HaveKeyWithValue("team", "a")))
	})

	It("has a lasting address at size 1 only", func() {
		Expect(build("{}").Addresses.Endpoints).To(ConsistOf("cache.shop.svc.cluster.local:11211"))
		Expect(build("size: 2").Addresses.Endpoints).To(BeEmpty())
	})

	It("has a valid Service name and labels of its own, whatever its name", func() {
		owners := map[string]string{}
		property.Check(500, func(random *rand.Rand) {
			name := property.Pick(random, "a", "1") + strings.Repeat("x", property.Pick(random, 0, 50, 61, 240)) +
				property.Pick(random, "", ".", "-") + property.Pick(random, "a", "b", "0")
			service := firstOf[*corev1.Service](buildIn(environment, name, "{}", resources.Live{}))
			Expect(validation.IsDNS1035Label(service.Name)).To(BeEmpty())
			for _, value := range service.Labels {
				Expect(validation.IsValidLabelValue(value)).To(BeEmpty())
			}
			Expect(owners[service.Name]).To(BeElementOf("", name))
			owners[service.Name] = name
		})
	})
})

// upgraded is the environment of a later release.
func upgraded() resources.Environment {
	next := environment
	next.MemcachedImage, next.AgentImage = "memcached:next", "operator:next"
	return next
}
