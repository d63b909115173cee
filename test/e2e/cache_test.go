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
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = Describe("A cache", func() {
	var namespace string

	BeforeEach(func() { namespace = newNamespace() })

	It("runs at size 3, 5 and 0, and works with kubectl", func(ctx context.Context) {
		cache := CreateCache(namespace, "size: 3")
		kubectl("wait", "--namespace", namespace, "--for", "condition=Ready", "--timeout", "2m", "memcached/cache")
		Expect(podsOf(cache)).To(HaveLen(3))
		for _, pod := range podsOf(cache) {
			store(clientOf(pod), pod.Name)
			expectStored(clientOf(pod), pod.Name)
		}
		Eventually(func() ([]*net.SRV, error) {
			_, records, err := net.DefaultResolver.LookupSRV(ctx, "", "", Get(cache).Status.Discovery+".")
			return records, err
		}).Should(HaveLen(3))
		Expect(kubectl("get", "--namespace", namespace, "memcached")).To(MatchRegexp(`cache +3 +3 +True`))
		Expect(kubectl("explain", "memcached.spec.memory")).To(ContainSubstring("item memory"))

		change(cache, "size: 5")
		Expect(Get(cache).Status).To(And(HaveField("Nodes", HaveLen(5)), HaveField("ReadyReplicas", int32(5))))

		kubectl("scale", "--namespace", namespace, "memcached/cache", "--replicas", "0")
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Nodes", BeEmpty())))
	})

	It("is scaled by an autoscaler", func() {
		cache := ready(namespace, "size: 1")
		kubectl("autoscale", "--namespace", namespace, "memcached/cache", "--min", "2", "--max", "3")
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Nodes", HaveLen(2))))
	})

	It("repairs drift, and lets a restart through", func() {
		cache := ready(namespace, "size: 2")
		kubectl("scale", "--namespace", namespace, "deployment/cache", "--replicas", "1")
		Eventually(Live(DeploymentOf(cache))).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(2))))
		service := Get(ServiceOf(cache))
		Delete(service)
		Expect(Get(service).UID).NotTo(Equal(service.UID))

		Eventually(Live(cache)).Should(BeReady())
		before := Get(cache).Status.Nodes
		kubectl("rollout", "restart", "--namespace", namespace, "deployment/cache")
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Nodes", Not(ContainElement(BeElementOf(before))))))
		Expect(Get(DeploymentOf(cache)).Annotations).To(HaveKeyWithValue("deployment.kubernetes.io/revision", "2"))
	})

	It("is garbage collected with no operator", Serial, func() {
		cache := ready(namespace, "size: 1")
		pod := podsOf(cache)[0]
		stopOperator()
		Delete(cache)
		for _, isGone := range []func() bool{IsGone(cache), IsGone(DeploymentOf(cache)), IsGone(ServiceOf(cache)), IsGone(BudgetOf(cache)), IsGone(pod)} {
			Eventually(isGone).Should(BeTrue())
		}
	})

	DescribeTable("reports a fault while its old pod serves, and is fixed by the next edit",
		func(bad, fix, reason, text string) {
			cache := ready(namespace, "size: 1")
			client := clientOf(podsOf(cache)[0])
			store(client, "kept")
			PatchSpec(cache, bad)
			Eventually(Live(cache)).Should(And(BeDegraded(reason, text), HaveCondition(cachev1alpha1.ConditionAvailable, metav1.ConditionTrue)))
			Eventually(EventsOf(cache)).Should(ContainElement(HavePrefix(reason)))
			change(cache, fix)
			expectStored(client, "kept")
		},
		Entry("a bad image", "image: localhost/absent:1", "image: null", "ImagePullFailed", "localhost/absent:1"),
		Entry("a crash", "extraArgs: [-o, nonsense]", "extraArgs: null", "CrashLoop", "nonsense"),
	)

	It("reports a pod that runs out of memory", func() {
		// Each key touches a new page of this 2 GiB hash table.
		cache := ready(namespace, "extraArgs: [-o, hashpower=28]")
		client, keys := clientOf(podsOf(cache)[0]), 0
		Eventually(func() (*cachev1alpha1.Memcached, error) {
			for stop := keys + 10_000; keys < stop && client.Set(&memcache.Item{Key: fmt.Sprint(keys)}) == nil; {
				keys++
			}
			return Live(cache)()
		}).Should(BeDegraded("OutOfMemory", "OOMKilled"))
	})

	It("reports a quota", func() {
		Create(&corev1.ResourceQuota{ObjectMeta: Named(namespace, "small"), Spec: corev1.ResourceQuotaSpec{
			Hard: corev1.ResourceList{corev1.ResourceLimitsMemory: resource.MustParse("100Mi")},
		}})
		Eventually(Live(CreateCache(namespace, "{}"))).Should(BeDegraded("QuotaExceeded", "small"))
	})

	It("evicts when 128Mi are overfilled tenfold, and is not killed", Label("soak"), func() {
		pod := podsOf(ready(namespace, "memory: 128Mi"))[0]
		const total = 1280 << 20
		// The smallest items make the largest hash table, and the other sizes each open a slab class.
		for _, size := range []int{10, 100, 1000, 10_000, 100_000} {
			count := total / 5 / (size + 60)
			plain.Fill(addressOf(pod), fmt.Sprintf("%d:", size), count, size)
			Expect(clientOf(pod).Get(fmt.Sprintf("%d:%d", size, count-1))).To(HaveField("Value", HaveLen(size)))
		}
		Expect(clientOf(pod).Get("1000:0")).Error().To(MatchError(memcache.ErrCacheMiss))
		Consistently(Live(pod)).Should(HaveField("Status.ContainerStatuses", ConsistOf(And(HaveField("RestartCount", BeZero()), HaveField("Ready", true)))))
	})

	It("runs under the longest name, on a low port", func() {
		cache := Cache(namespace, "0."+strings.Repeat("n", 251), "containerPort: 211")
		Create(cache)
		Eventually(Live(cache)).Should(BeReady())
		Eventually(func() error { return plain.Client(Get(cache).Status.Endpoints...).Ping() }).Should(Succeed())
		store(plain.Client(Get(cache).Status.Endpoints...), "key")
	})

	It("is taken over from each tutorial operator, with one rollout", Serial, func() {
		restart := stopOperator()
		old := map[*cachev1alpha1.Memcached]*appsv1.Deployment{}
		for _, selector := range TutorialSelectors {
			// Two of each, since some tutorials give every cache the same selector.
			for range 2 {
				name := fmt.Sprint("cache-", len(old))
				cache, deployment := LeaveTutorialObjects(namespace, name, newImage, selector(name))
				old[cache] = deployment
				Eventually(Live(deployment)).Should(HaveField("Status.Replicas", int32(2)))
			}
		}
		restart()
		for cache, deployment := range old {
			Eventually(Live(cache)).Should(And(BeReady(), HaveField("Finalizers", BeEmpty()), HaveField("Status.Nodes", HaveLen(2))))
			Expect(Get(deployment)).To(And(HaveField("UID", deployment.UID),
				HaveField("Annotations", HaveKeyWithValue("deployment.kubernetes.io/revision", "2"))))
			store(clientOf(podsOf(cache)[0]), "key")
		}
	})
})
