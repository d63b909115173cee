//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// servers returns the addresses in a cache's binding, once each answers.
func servers(cache *cachev1alpha1.Memcached, access realmemcached.Access) []string {
	GinkgoHelper()
	addresses := strings.Split(string(Get(SecretNamed(cache.Namespace, Get(cache).Status.Binding.Name)).Data["servers"]), ",")
	for _, address := range addresses {
		Eventually(access.Ping).WithArguments(address).Should(Succeed())
	}
	return addresses
}

func podOfMember(cache *cachev1alpha1.Memcached, index int) *corev1.Pod {
	GinkgoHelper()
	return Get(&corev1.Pod{ObjectMeta: Named(cache.Namespace, Get(cache).Status.Members[index].Pod)})
}

func evict(pod *corev1.Pod) {
	GinkgoHelper()
	Eventually(func() error {
		return API.SubResource("eviction").Create(context.Background(), pod, &policyv1.Eviction{})
	}).Should(Succeed())
}

// awaitReplaced waits until the pods are gone, and the cache is ready without them.
func awaitReplaced(cache *cachev1alpha1.Memcached, pods ...*corev1.Pod) {
	GinkgoHelper()
	for _, pod := range pods {
		Eventually(IsGone(pod)).Should(BeTrue())
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Members", Not(ContainElement(HaveField("Pod", pod.Name))))))
	}
}

var _ = Describe("Stable addresses", func() {
	var namespace string

	BeforeEach(func() { namespace = newNamespace() })

	It("keep a client that resolved them once working through a deletion, an eviction and a rollout", func(ctx context.Context) {
		cache := ready(namespace, "{size: 3, stableAddresses: true}")
		client := plain.Client(servers(cache, plain)...)
		_, records, err := net.DefaultResolver.LookupSRV(ctx, "", "", cache.Status.Discovery+".")
		Expect(records, err).To(ConsistOf(HaveField("Target", HavePrefix("member-0.")), HaveField("Target", HavePrefix("member-1.")), HaveField("Target", HavePrefix("member-2."))))
		expectWorking := func() {
			GinkgoHelper()
			Eventually(func() error {
				for i := range 60 {
					if err := client.Set(&memcache.Item{Key: fmt.Sprint("key", i)}); err != nil {
						return err
					}
				}
				return nil
			}).Should(Succeed())
			var total int64
			for _, pod := range podsOf(cache) {
				items := plain.Stat(addressOf(pod), "curr_items")
				Expect(items).To(BeNumerically(">", 0))
				total += items
			}
			Expect(total).To(BeEquivalentTo(60), "each key is on one pod")
		}
		expectWorking()

		for _, replace := range []func(*corev1.Pod){func(pod *corev1.Pod) { Delete(pod) }, evict} {
			pod := podOfMember(cache, 1)
			replace(pod)
			awaitReplaced(cache, pod)
			expectWorking()
		}
		pods := podsOf(cache)
		PatchSpec(cache, "image: "+oldImage)
		awaitReplaced(cache, pods...)
		expectWorking()
	})

	It("keep members 0 and 1 intact when 3 become 2, and serve with the operator stopped", Serial, func() {
		cache := ready(namespace, "{size: 3, stableAddresses: true}")
		addresses := servers(cache, plain)
		for _, address := range addresses {
			plain.Fill(address, address, 100, 100)
		}
		change(cache, "size: 2")
		stopOperator()
		Expect(servers(cache, plain)).To(Equal(addresses[:2]))
		for _, address := range addresses[:2] {
			Expect(plain.Count(address, address, 0, 100, 100)).To(Equal(100))
		}
	})

	It("can be turned on and off on a live cache", func() {
		cache := ready(namespace, "size: 2")
		change(cache, "stableAddresses: true")
		Expect(servers(cache, plain)).To(HaveLen(2))
		change(cache, "stableAddresses: false")
		Expect(podsOf(cache)).To(And(HaveLen(2), HaveEach(HaveField("Spec.ReadinessGates", BeEmpty()))))
	})

	It("report a spare that cannot be scheduled, with a way out that works", func() {
		node := workers()[0]
		overHalf := node.Status.Allocatable.Memory().Value() * 6 / 10
		cache := ready(namespace, fmt.Sprintf("{stableAddresses: true, memory: 64Mi, resources: {requests: {memory: %d}}, podTemplate: {nodeSelector: {%s: %s}}}",
			overHalf, corev1.LabelHostname, node.Name))
		PatchSpec(cache, "threads: 2")
		Eventually(Live(cache)).Should(BeHeldUp("Unschedulable", "set spec.rollout.surge to false"))
		servers(cache, plain)
		change(cache, "rollout: {surge: false}")
		servers(cache, plain)
	})

	It("come through any run of specs that break the pods, once one is right", func() {
		cache := CreateCache(namespace, "{size: 2, stableAddresses: true, handover: {enabled: true}, image: localhost/absent:1}")
		Eventually(Live(cache)).Should(BeHeldUp("ImagePullFailed", "absent"))
		PatchSpec(cache, "{image: null, extraArgs: [-o, nonsense]}")
		Eventually(Live(cache)).Should(BeDegraded("CrashLoop", "nonsense"))
		change(cache, "extraArgs: null")
		addresses := servers(cache, plain)
		plain.Fill(addresses[0], "kept", 10, 10)
		PatchSpec(cache, "memory: 900Gi")
		Eventually(Live(cache)).Should(BeHeldUp("Unschedulable", "Insufficient memory"))
		change(cache, "memory: 100Mi")
		Expect(plain.Count(servers(cache, plain)[0], "kept", 0, 10, 10)).To(Equal(10))
	})

	It("are still paired while the cache is paused", func() {
		cache := ready(namespace, "stableAddresses: true")
		change(cache, "paused: true")
		pod := podOfMember(cache, 0)
		Delete(pod)
		awaitReplaced(cache, pod)
		servers(cache, plain)
	})
})
