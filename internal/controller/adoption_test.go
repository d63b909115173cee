package controller_test

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = Describe("An object with no owner", func() {
	const spec = "{size: 2, stableAddresses: true, handover: {enabled: true}, networkPolicy: {}}"

	It("is adopted and corrected when it was restored into another namespace", func() {
		source, target := NewNamespace(), NewNamespace()
		running := startOperator(source + "," + target)
		original := applied(source, spec)
		Restore(ObjectsOf(original), target)
		restored := Get(DeploymentOf(Cache(target, "cache", "{}")))

		cache := applied(target, spec)
		expectSnapshot(target, snapshot(source))
		Expect(Get(restored)).To(And(HaveField("UID", restored.UID), HaveField("Spec", restored.Spec)))
		Expect(ObjectsOf(cache)).To(HaveEach(WithTransform(metav1.GetControllerOf, HaveField("UID", cache.UID))))
		Expect(Get(SecretNamed(target, "cache-handover")).Data).NotTo(ContainElement(Get(SecretNamed(source, "cache-handover")).Data["current"]))
		running.expectRest()
	})

	It("is pruned if the new spec has no place for it", func() {
		source, target := NewNamespace(), NewNamespace()
		startOperator(source + "," + target)
		Restore(ObjectsOf(applied(source, spec)), target)
		applied(target, "{}")
		Eventually(serviceNames(target)).Should(ConsistOf("cache"))
	})

	It("is left alone if it is a user's copy under another name", func() {
		namespace := NewNamespace()
		running := startOperator(namespace)
		cache := applied(namespace, spec)
		copies := []client.Object{Get(SecretNamed(namespace, "cache-binding")), Get(&corev1.Service{ObjectMeta: Named(namespace, "cache-member-0")})}
		for _, object := range copies {
			object.SetName("mine")
		}
		Restore(copies, namespace)
		change(cache, "threads: 2")
		running.expectRest()
		Expect(running.writes()).NotTo(ContainElement(ContainSubstring("/mine")))
	})

	DescribeTable("is left alone",
		func(labels, annotations map[string]string) {
			namespace := NewNamespace()
			startOperator(namespace)
			stranger := &corev1.Service{ObjectMeta: Named(namespace, "cache"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
			stranger.Labels, stranger.Annotations = labels, annotations
			Create(stranger)
			before := Get(stranger)
			Eventually(Live(CreateCache(namespace, "{}"))).Should(BeDegraded("NameConflict", "Service cache"))
			Expect(Get(stranger)).To(Equal(before))
		},
		Entry("with only the label", map[string]string{cachev1alpha1.CacheLabel: "cache"}, nil),
		Entry("with another cache's marks", map[string]string{cachev1alpha1.CacheLabel: "other"}, map[string]string{"cache.example.com/applied": "1"}),
	)
})

var _ = It("An object of a deleted Memcached of the same name is waited for, and is no conflict", func() {
	namespace := NewNamespace()
	startOperator(namespace)
	old := applied(namespace, "{}")
	objects := ObjectsOf(old)
	// This API server has no garbage collector.
	Delete(old)
	cache := CreateCache(namespace, "{}")
	Eventually(Live(cache)).Should(BeHeldUp("Retrying", "NetworkPolicy cache of an earlier resource"))
	for _, object := range objects {
		Delete(object)
	}
	Eventually(Live(cache)).Should(BeApplied())
})

var _ = Describe("A Deployment named NAME-memcached", func() {
	DescribeTable("once the cache's own pods are available",
		func(ctx context.Context, isAnsibles bool) {
			namespace := NewNamespace()
			cache, old := LeaveAnsibleObjects(namespace, "memcached")
			if !isAnsibles {
				Edit(old, func(old *appsv1.Deployment) { old.OwnerReferences = nil })
			}
			running := startOperator(namespace)
			Eventually(Live(cache)).Should(BeApplied())
			running.expectRest()
			Expect(IsGone(old)()).To(BeFalse())

			ours := Get(DeploymentOf(cache))
			ours.Status = appsv1.DeploymentStatus{Replicas: 2, ReadyReplicas: 2, AvailableReplicas: 2}
			Expect(API.Status().Update(ctx, ours)).To(Succeed())
			Eventually(running.sent).Should(ContainElement(HaveSuffix("/deployments/cache-memcached")))
			running.expectRest()
			Expect(IsGone(old)()).To(Equal(isAnsibles))
		},
		Entry("is deleted if it is the Ansible tutorial's", true),
		Entry("stays if it is a stranger's", false),
	)
})

var _ = It("A leader whose Memcached is out of date removes no member that was just added", func() {
	namespace := NewNamespace()
	var lagging atomic.Bool
	DeferCleanup(lagging.Store, false)
	stale := launch{namespaces: namespace, intercept: func(request *http.Request, next http.RoundTripper) (*http.Response, error) {
		if !strings.HasSuffix(request.URL.Path, "/memcacheds") {
			return next.RoundTrip(request)
		}
		return withWatchFault(request, next, func() error {
			for lagging.Load() && request.Context().Err() == nil {
				time.Sleep(10 * time.Millisecond)
			}
			return nil
		})
	}}.start()
	cache := applied(namespace, "{size: 1, stableAddresses: true}")
	stale.expectRest()

	// This is what the previous leader would have written for the new size.
	lagging.Store(true)
	PatchSpec(cache, "size: 2")
	added := Get(&corev1.Service{ObjectMeta: Named(namespace, "cache-member-0")})
	added.Name, added.ResourceVersion, added.Labels[cachev1alpha1.MemberLabel] = "cache-member-1", "", "1"
	added.Spec.ClusterIP, added.Spec.ClusterIPs = "", nil
	Create(added)
	Eventually(Live(cache)).Should(BeApplied())
	Expect(Get(added).UID).To(Equal(added.UID))
	Expect(stale.writes()).NotTo(ContainElement(HavePrefix(http.MethodDelete)))
})
