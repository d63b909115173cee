package controller_test

import (
	"context"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

func applied(namespace, spec string) *cachev1alpha1.Memcached {
	GinkgoHelper()
	cache := CreateCache(namespace, spec)
	Eventually(Live(cache)).Should(BeApplied())
	return cache
}

func change(cache *cachev1alpha1.Memcached, spec string) {
	GinkgoHelper()
	PatchSpec(cache, spec)
	Eventually(Live(cache)).Should(BeApplied())
}

// awaitFullPass proves that the operator has been through every resource of the namespaces: one that
// is created later comes later in the queue.
func awaitFullPass(running *runningOperator, namespaces ...string) {
	GinkgoHelper()
	Eventually(running.watched).Should(ContainElements(alwaysWatched))
	running.expectRest()
	for _, namespace := range namespaces {
		marker := Cache(namespace, "marker", "paused: true")
		Create(marker)
		Eventually(Live(marker)).Should(BeApplied())
		defer Delete(marker)
	}
	running.expectRest()
}

// expectQuietRestart replaces the operator with one that remembers no write, and so compares every field.
func expectQuietRestart(running *runningOperator, namespaces ...string) *runningOperator {
	GinkgoHelper()
	running.expectRest()
	running.stop()
	running = startOperator(strings.Join(namespaces, ","))
	awaitFullPass(running, namespaces...)
	Expect(running.writes()).To(HaveEach(ContainSubstring("/memcacheds/marker")))
	return running
}

var _ = Describe("A Memcached", func() {
	var namespace string
	var running *runningOperator

	BeforeEach(func() {
		namespace = NewNamespace()
		running = startOperator(namespace)
	})

	It("yields its objects in seven writes, and none at rest or on restart", func() {
		cache := applied(namespace, "size: 3")
		Expect(Get(DeploymentOf(cache)).Spec.Replicas).To(HaveValue(BeEquivalentTo(3)))
		Expect(Get(ServiceOf(cache)).Spec.ClusterIP).To(Equal(corev1.ClusterIPNone))
		Expect(Get(BudgetOf(cache)).Spec.UnhealthyPodEvictionPolicy).To(HaveValue(Equal(policyv1.AlwaysAllow)))
		for _, object := range []client.Object{Get(DeploymentOf(cache)), Get(ServiceOf(cache)), Get(BudgetOf(cache))} {
			Expect(metav1.IsControlledBy(object, cache)).To(BeTrue())
		}
		Expect(Get(cache).Finalizers).To(BeEmpty())
		running.expectRest()
		Expect(running.writes()).To(HaveLen(7))
		expectQuietRestart(running, namespace)
	})

	It("scales through its subresource, which gives an autoscaler the selector", func(ctx context.Context) {
		cache := applied(namespace, "{}")
		scale := &autoscalingv1.Scale{}
		Expect(API.SubResource("scale").Get(ctx, cache, scale)).To(Succeed())
		Expect(scale.Status.Selector).To(Equal("cache.example.com/memcached=cache"))
		scale.Spec.Replicas = 4
		Expect(API.SubResource("scale").Update(ctx, cache, client.WithSubResourceBody(scale))).To(Succeed())
		Eventually(Live(DeploymentOf(cache))).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(4))))
	})

	It("drops from its objects what is removed from its spec", func() {
		cache := applied(namespace, "{podTemplate: {nodeSelector: {disk: ssd}, labels: {team: a}}, service: {annotations: {team: a}}}")
		Expect(Get(DeploymentOf(cache)).Spec.Template.Spec.NodeSelector).To(HaveKey("disk"))
		Expect(Get(ServiceOf(cache)).Annotations).To(HaveKey("team"))
		change(cache, "{podTemplate: null, service: null}")
		Expect(Get(DeploymentOf(cache)).Spec.Template).To(And(HaveField("Spec.NodeSelector", BeEmpty()), HaveField("Labels", Not(HaveKey("team")))))
		Expect(Get(ServiceOf(cache)).Annotations).NotTo(HaveKey("team"))
	})

	DescribeTable("works under any name",
		func(name string) {
			cache := Cache(namespace, name, "{}")
			Create(cache)
			Eventually(Live(cache)).Should(BeApplied())
			service, _, _ := strings.Cut(Get(cache).Status.Endpoints[0], ".")
			Expect(metav1.IsControlledBy(Get(&corev1.Service{ObjectMeta: Named(namespace, service)}), cache)).To(BeTrue())
		},
		Entry("with dots", "cache.example.com"),
		Entry("with a digit first", "1st"),
		Entry("of 253 characters", strings.Repeat("n", 253)),
	)

	DescribeTable("leaves the running cache as it is over a bad spec, and is fixed by the next edit",
		func(bad, fix, reason, field string) {
			cache := applied(namespace, "{}")
			deployment, service := Get(DeploymentOf(cache)), Get(ServiceOf(cache))
			PatchSpec(cache, "{containerPort: 11212, "+bad+"}")
			Eventually(Live(cache)).Should(BeDegraded(reason, field))
			Eventually(EventsOf(cache)).Should(ContainElement(HavePrefix(reason)))
			Expect(Get(deployment)).To(Equal(deployment))
			Expect(Get(service)).To(Equal(service))
			change(cache, fix)
			Expect(Get(service).Spec.Ports[0].Port).To(BeEquivalentTo(11212))
		},
		Entry("that the operator finds", "extraArgs: [--thr=2]", "extraArgs: null", "InvalidSpec", "spec.extraArgs[0]"),
		Entry("that the API server finds", "podTemplate: {tolerations: [{operator: Maybe}]}", "podTemplate: null",
			"WriteRefused", "spec.podTemplate.tolerations[0].operator"),
	)

	It("holds changes back while paused", func() {
		cache := applied(namespace, "{}")
		PatchSpec(cache, "{paused: true, size: 2}")
		Eventually(Live(cache)).Should(HaveCondition(cachev1alpha1.ConditionReady, metav1.ConditionFalse, HaveField("Reason", "Paused")))
		Expect(Get(DeploymentOf(cache)).Spec.Replicas).To(HaveValue(BeEquivalentTo(1)))
		change(cache, "paused: false")
		Expect(Get(DeploymentOf(cache)).Spec.Replicas).To(HaveValue(BeEquivalentTo(2)))
	})

	Describe("whose name is taken", func() {
		It("never touches a stranger's Deployment", func() {
			labels := map[string]string{"app": "stranger"}
			stranger := &appsv1.Deployment{ObjectMeta: Named(namespace, "cache"), Spec: appsv1.DeploymentSpec{
				Selector: &metav1.LabelSelector{MatchLabels: labels},
				Template: corev1.PodTemplateSpec{
					ObjectMeta: metav1.ObjectMeta{Labels: labels},
					Spec:       corev1.PodSpec{Containers: []corev1.Container{{Name: "web", Image: "web"}}},
				},
			}}
			Create(stranger)
			before := Get(stranger)
			cache := CreateCache(namespace, "{}")
			Eventually(Live(cache)).Should(BeDegraded("NameConflict", "Deployment cache"))
			Expect(Get(stranger)).To(Equal(before))
			Expect(IsGone(ServiceOf(cache))()).To(BeTrue())
		})

		It("never touches a stranger's Service, and carries on once that is gone", func() {
			stranger := &corev1.Service{ObjectMeta: Named(namespace, "cache"), Spec: corev1.ServiceSpec{ClusterIP: corev1.ClusterIPNone}}
			Create(stranger)
			before := Get(stranger)
			cache := CreateCache(namespace, "{}")
			Eventually(Live(cache)).Should(BeDegraded("NameConflict", "Service cache"))
			Expect(Get(stranger)).To(Equal(before))
			Delete(stranger)
			Eventually(Live(cache)).Should(BeApplied())
		})
	})

	Describe("with deletionProtection", func() {
		var cache *cachev1alpha1.Memcached

		BeforeEach(func() {
			cache = applied(namespace, "deletionProtection: true")
			Expect(Get(cache).Finalizers).To(ConsistOf(cachev1alpha1.Finalizer))
		})

		It("loses the finalizer with the flag", func() {
			change(cache, "deletionProtection: false")
			Expect(Get(cache).Finalizers).To(BeEmpty())
		})

		DescribeTable("outlives its deletion",
			func(release func()) {
				Delete(cache)
				Eventually(Live(cache)).Should(BeDegraded("DeletionProtected", "spec.deletionProtection"))
				Delete(ServiceOf(cache))
				Get(ServiceOf(cache))
				release()
				Eventually(IsGone(cache)).Should(BeTrue())
			},
			Entry("until the flag is cleared", func() { PatchSpec(cache, "deletionProtection: false") }),
			Entry("until its Deployment is gone", func() { Delete(DeploymentOf(cache)) }),
		)
	})
})

var _ = Describe("A tutorial operator's objects", func() {
	for tutorial, selector := range TutorialSelectors {
		It("are taken over in place from "+tutorial, func() {
			namespace := NewNamespace()
			cache, old := LeaveTutorialObjects(namespace, "cache", "memcached:1.4.36-alpine", selector("cache"))
			running := startOperator(namespace)
			Eventually(Live(cache)).Should(And(BeApplied(), HaveField("Finalizers", BeEmpty())))
			fresh := Cache(namespace, "fresh", "size: 2")
			Create(fresh)

			taken := Get(old)
			Expect(taken.UID).To(Equal(old.UID))
			Expect(taken.Generation).To(Equal(old.Generation+1), "one rollout")
			Expect(taken.Spec.Selector).To(Equal(old.Spec.Selector))
			Expect(taken.Spec.Template.Spec.Containers).To(Equal(Get(DeploymentOf(fresh)).Spec.Template.Spec.Containers))
			Expect(Get(ServiceOf(cache)).Spec.Selector).To(Equal(map[string]string{cachev1alpha1.CacheLabel: "cache"}))
			Eventually(EventsOf(cache)).Should(ContainElement(HavePrefix("Adopted")))
			running.expectRest()
		})
	}
})
