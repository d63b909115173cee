package controller_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = Describe("A routed cache", func() {
	var cache *cachev1alpha1.Memcached
	var running *runningOperator
	var routers *appsv1.Deployment

	BeforeEach(func() {
		namespace := namespaceWithSecrets()
		running = startOperator(namespace)
		cache = applied(namespace, "{size: 3, router: {perNode: false}}")
		routers = Get(&appsv1.Deployment{ObjectMeta: Named(namespace, "cache-router")})
	})

	It("has one address, and routers that no change to the members replaces", func() {
		host := "cache." + cache.Namespace + ".svc.cluster.local"
		Expect(Get(cache).Status.Endpoints).To(ConsistOf(host + ":11211"))
		Expect(Get(SecretNamed(cache.Namespace, "cache-binding")).Data).To(And(
			HaveKeyWithValue("host", BeEquivalentTo(host)), HaveKeyWithValue("port", BeEquivalentTo("11211"))))
		change(cache, "{size: 5, image: other, memory: 1Gi, maxItemSize: 8Mi, threads: 2, maxConnections: 99, extraArgs: [-v], "+
			"extstore: {size: 1Gi}, resources: {requests: {cpu: 1}}, podTemplate: {annotations: {a: b}}, router: {replicas: 4}}")
		Expect(Get(routers).Spec).To(And(HaveField("Template", routers.Spec.Template), HaveField("Replicas", HaveValue(BeEquivalentTo(4)))))
		running.expectRest()
	})

	It("goes to a load balancer with every feature, and back to what it was", func() {
		Eventually(Live(&corev1.ConfigMap{ObjectMeta: Named(cache.Namespace, "cache-table")})).Should(HaveField("Data", HaveKey("table")))
		running.expectRest()
		before := snapshot(cache.Namespace)
		change(cache, `{tls: {secretName: server, clientCASecretName: clients, plaintextPort: 11212}, auth: {secretName: login}, metrics: {enabled: true},
			networkPolicy: {allowFrom: [{podSelector: {}}]}, podTemplate: {nodeSelector: {a: b}},
			router: {maxConnections: 99, podTemplate: {labels: {c: d}}, service: {type: LoadBalancer, externalTrafficPolicy: Local, loadBalancerSourceRanges: [192.0.2.0/24]}}}`)
		Expect(Get(ServiceOf(cache)).Spec).To(And(HaveField("Type", corev1.ServiceTypeLoadBalancer), HaveField("Ports", Not(ContainElement(HaveField("Name", "metrics"))))))
		Expect(Get(routers).Spec.Template.Spec.NodeSelector).To(HaveKey("a"))
		Expect(Get(DeploymentOf(cache)).Spec.Template.Spec.Volumes).NotTo(ContainElement(HaveField("Name", BeElementOf("tls", "auth", "client-ca"))))
		Expect(Get(&networkingv1.NetworkPolicy{ObjectMeta: Named(cache.Namespace, "cache")}).Spec.PodSelector).To(Equal(*Get(DeploymentOf(cache)).Spec.Selector))
		Expect(Get(&networkingv1.NetworkPolicy{ObjectMeta: Named(cache.Namespace, "cache-router")}).Spec.PodSelector).To(Equal(*routers.Spec.Selector))
		expectQuietRestart(running, cache.Namespace)

		change(cache, "{tls: null, auth: null, metrics: null, networkPolicy: null, podTemplate: null, router: {maxConnections: null, podTemplate: null, service: null}}")
		expectSnapshot(cache.Namespace, before)
	})

	It("takes copies and a timeout with no pod replaced, and shows an autoscaler the primaries", func() {
		before := Get(DeploymentOf(cache))
		change(cache, "router: {copies: 2, timeout: 2s}")
		Expect(Get(DeploymentOf(cache)).Spec).To(And(HaveField("Template", before.Spec.Template), HaveField("Replicas", HaveValue(BeEquivalentTo(6)))))
		Expect(Get(routers).Generation).To(Equal(routers.Generation))
		Expect(Get(cache)).To(And(HaveField("Status.Selector", ContainSubstring("role=Primary")), HaveCondition("CopiesReady", "False")))
		Eventually(Live(&corev1.ConfigMap{ObjectMeta: Named(cache.Namespace, "cache-table")})).Should(
			HaveField("Data", HaveKeyWithValue("table", ContainSubstring(`"copies":2,"timeout":2000000000`))))
		running.expectRest()

		PatchSpec(cache, "image: memcached:1.6.26-alpine")
		Eventually(Live(cache)).Should(BeDegraded("InvalidSpec", "spec.router.copies", "1.6.27 or later"))
		Expect(Get(DeploymentOf(cache)).Spec.Template).To(Equal(before.Spec.Template))
	})

	It("cannot lose its router, and a limit that is too small for one is named", func(ctx context.Context) {
		Expect(TryPatchSpec(ctx, cache, "router: null")).To(MatchError(ContainSubstring("cannot be removed")))
		PatchSpec(cache, "router: {resources: {limits: {memory: 64Mi}}}")
		Eventually(Live(cache)).Should(BeDegraded("InvalidSpec", "spec.router.resources.limits.memory", "raise it to"))
	})
})

var _ = It("A new routed cache has a router on every node, whatever the members' scheduling, and keeps that", func() {
	namespace := NewNamespace()
	running := startOperator(namespace)
	cache := applied(namespace, "{router: {}, podTemplate: {nodeSelector: {pool: cache}, tolerations: [{key: cache, operator: Exists}]}}")
	routers := Get(&appsv1.DaemonSet{ObjectMeta: Named(namespace, "cache-router")})
	Expect(routers.Spec.Template.Spec).To(And(
		HaveField("NodeSelector", Not(HaveKey("pool"))), HaveField("Affinity", BeNil()), HaveField("Tolerations", ConsistOf(HaveField("Key", "cache")))))
	Expect(Get(ServiceOf(cache)).Spec.TrafficDistribution).To(HaveValue(Equal("PreferSameNode")))
	Expect(Get(cache)).To(And(HaveField("Status.Router.PerNode", true), HaveCondition("LocalRouters", "False")))
	change(cache, "{size: 5, threads: 2, podTemplate: {nodeSelector: {pool: other}}}")
	Expect(Get(routers).Generation).To(Equal(routers.Generation))
	running.expectRest()

	Delete(routers)
	Eventually(Live(routers)).Should(HaveField("UID", Not(Equal(routers.UID))))
	By("keeping them until a Deployment's routers serve")
	change(cache, "router: {replicas: 1}")
	Expect(Get(&appsv1.Deployment{ObjectMeta: Named(namespace, "cache-router")}).Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
	Expect(IsGone(routers)()).To(BeFalse())
	expectQuietRestart(running, namespace)
})

var _ = DescribeTable("A router is checked at admission", expectNotAdmitted,
	Entry(nil, "{router: {}, stableAddresses: true}", "spec.router", "remove those"),
	Entry(nil, "{router: {perNode: true, replicas: 2}}", "spec.router.replicas", "remove one"),
	Entry(nil, "{router: {copies: 4}}", "spec.router.copies", "1, 2 or 3"),
	Entry(nil, "{router: {timeout: 5ms}}", "spec.router.timeout", "from 100ms to 10s"),
	Entry(nil, "{router: {replicas: 0}}", "spec.router.replicas"),
	Entry(nil, "{router: {service: {nodePort: 30000}}}", "spec.router.service.type", "NodePort"),
	Entry(nil, "{router: {service: {type: NodePort, loadBalancerClass: a}}}", "spec.router.service.type", "LoadBalancer"),
)

var _ = It("The binding follows the login of routers on every node, while the spec is held back", func() {
	namespace := NewNamespace()
	startOperator(namespace)
	SetSecret(namespace, "login", pki.Login("app", "first"))
	cache := applied(namespace, "{router: {}, auth: {secretName: login}}")
	PatchSpec(cache, "{paused: true, auth: null}")
	SetSecret(namespace, "login", pki.Login("app", "second"))
	PatchSpec(cache, "threads: 2")
	Eventually(Live(SecretNamed(namespace, "cache-binding"))).Should(HaveField("Data", HaveKeyWithValue("password", []byte("second"))))
})

var _ = DescribeTable("A lost table comes back while the spec is held back by", func(holdBack string) {
	namespace := NewNamespace()
	startOperator(namespace)
	cache := applied(namespace, "router: {copies: 2}")
	table := Get(&corev1.ConfigMap{ObjectMeta: Named(namespace, "cache-table")})
	PatchSpec(cache, holdBack)
	Eventually(Live(cache)).Should(HaveField("Status.ObservedGeneration", Get(cache).Generation))
	Delete(table)
	Eventually(Live(table)).Should(And(HaveField("UID", Not(Equal(table.UID))), HaveField("Data", HaveKey("table"))))
}, Entry("a pause", "paused: true"), Entry("a missing Secret", "auth: {secretName: missing}"))
