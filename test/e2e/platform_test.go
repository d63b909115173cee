//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/property"
)

var _ = Describe("Among a cluster's other tools, a cache", func() {
	var namespace string

	BeforeEach(func() { namespace = newNamespace() })

	It("ends every rollout with one member on each node", Label("soak"), func() {
		cache, rollouts := ready(namespace, "{size: 3, stableAddresses: true}"), 3
		if property.Soaking() {
			rollouts = 16
		}
		for rollout := range rollouts {
			pods := podsOf(cache)
			PatchSpec(cache, fmt.Sprint("maxConnections: ", 100+rollout))
			awaitReplaced(cache, pods...)
			nodes := sets.New[string]()
			for _, pod := range podsOf(cache) {
				nodes.Insert(pod.Spec.NodeName)
			}
			Expect(nodes).To(HaveLen(3))
		}
	})

	It("runs with extstore under a LimitRange whose default for disk is smaller", func() {
		Create(&corev1.LimitRange{ObjectMeta: Named(namespace, "defaults"), Spec: corev1.LimitRangeSpec{Limits: []corev1.LimitRangeItem{{
			Type: corev1.LimitTypeContainer, Default: corev1.ResourceList{corev1.ResourceEphemeralStorage: resource.MustParse("256Mi")},
		}}}})
		store(clientOf(podsOf(ready(namespace, "{extstore: {size: 512Mi}, metrics: {enabled: true}, extraArgs: [-U, '0']}"))[0]), "key")
	})

	It("has Endpoints for kube-dns, which Kubernetes neither changes nor mirrors", func(ctx context.Context) {
		ready(namespace, "{size: 2, stableAddresses: true}")
		Expect(Get(&resources.LegacyEndpoints{ObjectMeta: Named(namespace, "cache-members")}).Subsets).To(ConsistOf(
			HaveField("Addresses", ConsistOf(HaveField("Hostname", "member-0"), HaveField("Hostname", "member-1")))))
		var slices discoveryv1.EndpointSliceList
		Expect(API.List(ctx, &slices, client.InNamespace(namespace), client.MatchingLabels{discoveryv1.LabelServiceName: "cache-members"})).To(Succeed())
		Expect(slices.Items).To(HaveLen(1))
	})

	It("reports a memory limit that was lowered from outside, before the pod is killed", func() {
		cache := ready(namespace, "memory: 256Mi")
		pod := podsOf(cache)[0]
		kubectl("patch", "--namespace", namespace, "pod", pod.Name, "--subresource", "resize", "--patch",
			`{"spec": {"containers": [{"name": "memcached", "resources": {"requests": {"memory": "128Mi"}, "limits": {"memory": "128Mi"}}}]}}`)
		Eventually(Live(cache)).Should(BeDegraded("MemoryLimitLowered", pod.Name, "lowered to 128Mi"))
		Delete(pod)
		Eventually(Live(cache)).Should(BeReady())
	})

	DescribeTable("names a flag that memcached does not know",
		func(spec string) {
			Eventually(Live(CreateCache(namespace, "{extraArgs: [--no-such-flag], "+spec+"}"))).Should(BeDegraded("CrashLoop", "no-such-flag", "spec.extraArgs"))
		},
		Entry("with no agent", "size: 1"),
		Entry("with handover", "stableAddresses: true, handover: {enabled: true}"),
	)
})

var _ = DescribeTable("A member with less than its grace period hands its items over in time,", Label("router", "moves"), func(end func(*corev1.Pod)) {
	namespace := newNamespace()
	cache := ready(namespace, "{size: 2, router: {replicas: 1}}")
	address, old := servers(cache, plain)[0], podOfMember(cache, 1)
	plain.Fill(address, "kept", 10_000, 10)
	// No successor can be made, and the usual wait for one is as long as the shorter notice.
	quota := &corev1.ResourceQuota{ObjectMeta: Named(namespace, "full"), Spec: corev1.ResourceQuotaSpec{Hard: corev1.ResourceList{corev1.ResourcePods: resource.MustParse("0")}}}
	Create(quota)
	Eventually(Live(quota)).Should(HaveField("Status.Hard", Not(BeEmpty())))
	end(old)
	Eventually(IsGone(old)).Should(BeTrue())
	Expect(plain.Count(address, "kept", 0, 10_000, 10)).To(Equal(10_000))
},
	Entry("when it is deleted with 10 s", func(pod *corev1.Pod) {
		kubectl("delete", "--namespace", pod.Namespace, "pod", pod.Name, "--grace-period", "10", "--wait=false")
	}),
	Entry("when its node ends it", func(pod *corev1.Pod) {
		signal(processIn(pod, "agent"), syscall.SIGTERM)
		Eventually(Live(pod)).Should(HaveField("Annotations", HaveKey(cachev1alpha1.EndedByNodeAnnotation)))
	}),
)
