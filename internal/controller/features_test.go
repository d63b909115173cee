package controller_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/controller"
	"github.com/example/memcached-operator/internal/resources"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
)

func serviceNames(namespace string) func() []string {
	return func() (names []string) {
		var services corev1.ServiceList
		Expect(API.List(context.Background(), &services, client.InNamespace(namespace))).To(Succeed())
		for _, service := range services.Items {
			names = append(names, service.Name)
		}
		return names
	}
}

// installMonitoringKind adds a kind of the Prometheus operator, with no schema, until the spec ends.
func installMonitoringKind(kind string) {
	plural := strings.ToLower(kind) + "s"
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: Named("", plural+".monitoring.coreos.com"), Spec: apiextensionsv1.CustomResourceDefinitionSpec{
		Group: "monitoring.coreos.com",
		Scope: apiextensionsv1.NamespaceScoped,
		Names: apiextensionsv1.CustomResourceDefinitionNames{Kind: kind, Plural: plural},
		Versions: []apiextensionsv1.CustomResourceDefinitionVersion{{Name: "v1", Served: true, Storage: true, Schema: &apiextensionsv1.CustomResourceValidation{
			OpenAPIV3Schema: &apiextensionsv1.JSONSchemaProps{Type: "object", XPreserveUnknownFields: new(true)},
		}}},
	}}
	Create(crd)
	DeferCleanup(func() {
		Delete(crd)
		Eventually(IsGone(crd)).Should(BeTrue())
	})
}

var _ = Describe("A cache's features", func() {
	var namespace string
	var running *runningOperator
	var scrape func() (string, error)

	BeforeEach(func() {
		namespace = NewNamespace()
		l := launch{namespaces: namespace}
		scrape = withMetrics(&l)
		running = l.start()
	})

	It("give each member a Service, a DNS record and a place in the binding, and take them away again", func() {
		cache := applied(namespace, "{size: 2, stableAddresses: true}")
		host := "cache-members." + namespace + ".svc.cluster.local"
		Expect(Get(cache).Status).To(And(
			HaveField("Endpoints", []string{"member-0." + host + ":11211", "member-1." + host + ":11211"}),
			HaveField("Discovery", "_memcached._tcp."+host), HaveField("Binding.Name", "cache-binding"), HaveField("Members", HaveLen(2))))
		Expect(serviceNames(namespace)()).To(ConsistOf("cache", "cache-members", "cache-member-0", "cache-member-1"))
		slice, binding := &discoveryv1.EndpointSlice{ObjectMeta: Named(namespace, "cache-members")}, SecretNamed(namespace, "cache-binding")
		member := &corev1.Service{ObjectMeta: Named(namespace, "cache-member-1")}
		listsMember := func() OmegaMatcher {
			return HaveField("Endpoints", ContainElement(And(HaveField("Hostname", new("member-1")), HaveField("Addresses", Get(member).Spec.ClusterIPs))))
		}
		Expect(Get(slice)).To(listsMember())
		Expect(Get(&resources.LegacyEndpoints{ObjectMeta: Named(namespace, "cache-members")}).Subsets[0].Addresses).To(
			ContainElement(corev1.EndpointAddress{IP: Get(member).Spec.ClusterIP, Hostname: "member-1"}), "for kube-dns")
		Expect(Get(binding).Data).To(And(HaveKeyWithValue("servers", BeEquivalentTo(strings.Join(Get(cache).Status.Endpoints, ","))), Not(HaveKey("host"))))

		Delete(member)
		Eventually(Live(slice)).Should(listsMember())

		change(cache, "size: 1")
		Eventually(serviceNames(namespace)).Should(ConsistOf("cache", "cache-members", "cache-member-0"))
		Expect(Get(binding).Data).To(HaveKeyWithValue("host", BeEquivalentTo("member-0."+host)))

		change(cache, "stableAddresses: false")
		Eventually(serviceNames(namespace)).Should(ConsistOf("cache"))
		Eventually(IsGone(slice)).Should(BeTrue())
		Eventually(IsGone(binding)).Should(BeTrue())
		Eventually(Live(cache)).Should(And(HaveField("Status.Binding", BeNil()), HaveField("Status.Members", BeEmpty())))
		running.expectRest()
	})

	It("keep a NetworkPolicy while it is asked for, and repair one that was opened up", func() {
		cache := applied(namespace, "networkPolicy: {}")
		policy := &networkingv1.NetworkPolicy{ObjectMeta: Named(namespace, "cache")}
		for _, spec := range []string{"networkPolicy: {}", "networkPolicy: {allowFrom: [{podSelector: {}}]}"} {
			change(cache, spec)
			before := Get(policy)
			Edit(policy, func(policy *networkingv1.NetworkPolicy) {
				policy.Spec.Ingress = append(policy.Spec.Ingress, networkingv1.NetworkPolicyIngressRule{})
			})
			Eventually(Live(policy)).Should(HaveField("Spec", before.Spec))
			running = expectQuietRestart(running, namespace)
		}
		change(cache, "networkPolicy: {enabled: false}")
		Eventually(IsGone(policy)).Should(BeTrue())
	})

	It("report a bad Secret by its key, leave the pods alone, and never list users' Secrets", func() {
		cache := applied(namespace, "stableAddresses: true")
		deployment := Get(DeploymentOf(cache))
		PatchSpec(cache, "auth: {secretName: login}")
		Eventually(Live(cache)).Should(BeDegraded("InvalidSecret", "spec.auth.secretName", "Secret login does not exist"))
		SetSecret(namespace, "login", pki.Login("app", "top secret"))
		PatchSpec(cache, "threads: 2")
		Eventually(Live(cache)).Should(BeDegraded("InvalidSecret", "key password"))
		Expect(Get(deployment)).To(Equal(deployment))

		SetSecret(namespace, "login", pki.Login("app", "top-secret"))
		Eventually(Live(cache)).Should(BeApplied())
		Expect(Get(SecretNamed(namespace, "cache-binding")).Data).To(HaveKeyWithValue("password", BeEquivalentTo("top-secret")))
		Expect(kubectl("get", "--namespace", namespace, "memcached,events,deployments", "--output", "yaml")).NotTo(MatchRegexp("top.secret"))
		for _, request := range running.sent() {
			if strings.Contains(request, "/secrets?") {
				Expect(request).To(ContainSubstring("labelSelector=cache.example.com%2Fmemcached"))
			}
		}
	})

	It("give a running cache's pods no gate until their members exist", func() {
		cache := applied(namespace, "{}")
		deployment := Get(DeploymentOf(cache))
		Create(&corev1.Service{ObjectMeta: Named(namespace, "cache-member-0"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}})
		PatchSpec(cache, "stableAddresses: true")
		Eventually(Live(cache)).Should(BeDegraded("NameConflict", "cache-member-0"))
		Expect(Get(deployment)).To(Equal(deployment))
	})

	It("get a ServiceMonitor and alerts when those kinds are installed later", func() {
		cache := applied(namespace, "metrics: {enabled: true, labels: {release: prometheus}}")
		Expect(scrape()).To(ContainSubstring(`memcached_operator_cache_ready{name="cache",namespace=%q} 0`, namespace))
		installMonitoringKind("ServiceMonitor")
		installMonitoringKind("PrometheusRule")
		monitor := Get(&monitoringv1.ServiceMonitor{ObjectMeta: Named(namespace, "cache")})
		Expect(monitor.Labels).To(HaveKeyWithValue("release", "prometheus"))
		Expect(Get(ServiceOf(cache)).Spec.Ports).To(ContainElement(HaveField("Name", monitor.Spec.Endpoints[0].Port)))
		rule := Get(&monitoringv1.PrometheusRule{ObjectMeta: Named(namespace, "cache")})
		Delete(rule)
		Get(rule)
		Expect(running.refusals()).To(BeEmpty())
		running = expectQuietRestart(running, namespace)

		change(cache, "metrics: null")
		Eventually(IsGone(monitor)).Should(BeTrue())
		Eventually(IsGone(rule)).Should(BeTrue())
		Expect(running.refusals()).To(BeEmpty())
	})

	DescribeTable("are checked at admission", expectNotAdmitted,
		Entry(nil, "{tls: {}}", "spec.tls.secretName"),
		Entry(nil, "{tls: {secretName: ''}}", "spec.tls.secretName", "kubernetes.io/tls"),
		Entry(nil, "{auth: {secretName: ../other}}", "spec.auth.secretName", "name of a Secret"),
		Entry(nil, "{tls: {secretName: a, plaintextPort: 11211}}", "spec.tls.plaintextPort", "choose another"),
		Entry(nil, "{handover: {enabled: true}}", "spec.handover.enabled", "set spec.stableAddresses"),
		Entry(nil, "{handover: {enabled: true}, stableAddresses: true, rollout: {surge: false}}", "spec.handover.enabled", "spec.rollout.surge"),
		Entry(nil, "{handover: {enabled: true}, stableAddresses: true, extstore: {size: 1Gi}}", "spec.handover.enabled", "spec.extstore"),
		Entry(nil, "{handover: {timeout: 2 minutes}}", "spec.handover.timeout", "90s or 2m"),
		Entry(nil, "{handover: {timeout: 1d}}", "spec.handover.timeout", "90s or 2m"),
		Entry(nil, "{handover: {enabled: true}, stableAddresses: true, memory: 64Mi, resources: {limits: {memory: 249Mi}}}", "71Mi more"),
		Entry(nil, "{extstore: {size: 10}}", "spec.extstore.size", "10Gi"),
		Entry(nil, "{metrics: {enabled: true}, memory: 64Mi, resources: {limits: {memory: 179Mi}}}", "spec.resources.limits", "32Mi more"),
	)
})

var _ = It("Members get their records on an IPv6 cluster", func() {
	server := NewAPIServer(Path("config", "crd", "bases"))
	// The server itself is on IPv4 loopback, so it cannot list itself in an IPv6 Service.
	server.ControlPlane.GetAPIServer().Configure().Set("service-cluster-ip-range", "fd00:96::/112").Set("endpoint-reconciler-type", "none")
	config, err := server.Start()
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(server.Stop)
	DeferCleanup(Connect, controller.APIServer.Config)
	Connect(config)

	launch{config: config}.start()
	applied("default", "stableAddresses: true")
	Expect(Get(&discoveryv1.EndpointSlice{ObjectMeta: Named("default", "cache-members")})).To(And(
		HaveField("AddressType", discoveryv1.AddressTypeIPv6), HaveField("Endpoints", ConsistOf(HaveField("Addresses", ConsistOf(HavePrefix("fd00:96::")))))))
})
