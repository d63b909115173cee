package controller_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/hashing"
	"github.com/example/memcached-operator/internal/resources"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = Describe("A routed cache that runs", func() {
	var cache *cachev1alpha1.Memcached
	var running *runningOperator

	BeforeEach(func() {
		namespace := namespaceWithSecrets()
		running = startOperator(namespace)
		cache = applied(namespace, "{router: {perNode: false, service: {type: NodePort}}, auth: {secretName: login}}")
	})

	It("takes an import from every client and gives it up, with no new pod and no password left behind", func(ctx context.Context) {
		members, keys := Get(DeploymentOf(cache)), SecretNamed(cache.Namespace, "cache-keys")
		routers := Get(&appsv1.Deployment{ObjectMeta: Named(cache.Namespace, "cache-router")})
		for _, client := range hashing.Clients() {
			Expect(TryPatchSpec(ctx, cache, `import: {servers: [a, "b.example.net:1", "[::1]:11211"], client: `+client+"}")).To(Succeed())
		}
		SetSecret(cache.Namespace, "old", pki.Login("old", "secret"))
		change(cache, "{import: {auth: {secretName: old}, tls: {}}, auth: {optional: true}}")
		Expect(resources.OldAccessIn(Get(keys))).To(Equal(&contract.OldAccess{Username: "old", Password: "secret", TLS: true}))
		running.expectRest()
		change(cache, "{import: null, auth: {optional: null}}")
		Expect(resources.OldAccessIn(Get(keys))).To(BeNil())
		Expect(Get(members).Spec.Template).To(Equal(members.Spec.Template))
		Expect(Get(routers).Spec.Template).To(Equal(routers.Spec.Template))
	})

	It("names the mistakes in an import", func(ctx context.Context) {
		for spec, text := range map[string]string{
			"import: {servers: [a, b]}":                  "spec.import.client",
			`import: {servers: ["a:1,b:1"]}`:             "an entry of its own",
			`import: {servers: ["memcached://a:11211"]}`: "no scheme",
			"import: {servers: [a], step: copy}":         `"Forward", "Copy"`,
		} {
			Expect(TryPatchSpec(ctx, cache, spec)).To(MatchError(ContainSubstring(text)))
		}
		for spec, field := range map[string]string{"null": "spec.import.servers", "[a, a]": "twice", `["a:0"]`: "65535"} {
			PatchSpec(cache, "import: {client: dalli, servers: "+spec+"}")
			Eventually(Live(cache)).Should(BeDegraded("InvalidSpec", field))
		}
		PatchSpec(cache, "import: {servers: [a], auth: {secretName: absent}}")
		Eventually(Live(cache)).Should(BeDegraded("InvalidSecret", "spec.import.auth.secretName"))
		for _, spec := range []string{"import: {servers: [a]}", "auth: {secretName: login, optional: true}", "tls: {secretName: server, optional: true}"} {
			Expect(API.Create(ctx, Cache(cache.Namespace, "other", spec))).To(MatchError(ContainSubstring("router")))
		}
	})

	It("keeps its previous port and login beside the new ones", func() {
		before := Get(ServiceOf(cache)).Spec.Ports[0]
		SetSecret(cache.Namespace, "other", pki.Login("other", "second"))
		login := Get(SecretNamed(cache.Namespace, "login")).Data
		change(cache, "{containerPort: 11300, auth: {secretName: other}}")
		Eventually(Live(ServiceOf(cache))).Should(HaveField("Spec.Ports", ConsistOf(
			And(HaveField("Port", int32(11300)), HaveField("NodePort", before.NodePort)),
			And(HaveField("Port", before.Port), HaveField("TargetPort", before.TargetPort)))))
		Expect(resources.LoginsIn(Get(SecretNamed(cache.Namespace, "cache-keys")))).To(HaveExactElements(
			HaveField("Digest", contract.DigestOfLogin(login["username"], login["password"])),
			HaveField("Digest", contract.DigestOfLogin([]byte("other"), []byte("second")))))
		running.expectRest()
		change(cache, "containerPort: 11211")
		Eventually(Live(ServiceOf(cache))).Should(HaveField("Spec.Ports", ConsistOf(before, HaveField("Port", int32(11300)))))

		By("dropping the previous port when its day is over")
		Edit(ServiceOf(cache), func(service *corev1.Service) {
			service.Annotations["cache.example.com/previous-port"] = "11300 until 2000-01-01T00:00:00Z"
		})
		Eventually(Live(ServiceOf(cache))).Should(HaveField("Spec.Ports", ConsistOf(before)))
	})
})
