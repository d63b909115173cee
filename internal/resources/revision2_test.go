package resources_test

import (
	"os"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/test/support/harness"
)

func firstRevision() *appsv1.Deployment {
	GinkgoHelper()
	content, err := os.ReadFile("testdata/empty.deployment.yaml")
	Expect(err).NotTo(HaveOccurred())
	var deployment appsv1.Deployment
	Expect(yaml.UnmarshalStrict(content, &deployment)).To(Succeed())
	return &deployment
}

var _ = Describe("A new pod revision", func() {
	It("waits through scaling, and comes with the next change of the pods", func() {
		scaled := deploymentAfter(firstRevision(), environment, "size: 2")
		Expect(scaled.Spec.Template).To(BeComparableTo(firstRevision().Spec.Template))
		Expect(environment.WaitingUpdate(&cachev1alpha1.Memcached{}, scaled)).To(Equal(resources.Update{Revision: "pod revision 2 (in place of 1)"}))

		changed := deploymentAfter(scaled, environment, "threads: 2")
		Expect(changed.Spec.Template).To(Equal(deploymentOf("threads: 2").Spec.Template))
		Expect(environment.WaitingUpdate(&cachev1alpha1.Memcached{}, changed)).To(BeZero())
	})

	It("does not come with a repair, whichever of the Deployment's annotations were removed", func() {
		for _, running := range []*appsv1.Deployment{firstRevision(), deploymentOf("{}")} {
			for key := range running.Annotations {
				one, all := running.DeepCopy(), running.DeepCopy()
				delete(one.Annotations, key)
				all.Annotations = nil
				for _, edited := range []*appsv1.Deployment{one, all} {
					resources.TrimTemplate(edited)
					Expect(deploymentAfter(edited, upgraded(), "{}").Spec.Template).To(BeComparableTo(running.Spec.Template), key)
				}
			}
		}
	})
})

var _ = Describe("A pod", func() {
	It("leaves a lost node after 20 s, unless the spec tolerates that", func() {
		Expect(podOf("{}").Tolerations).To(And(HaveLen(2), HaveEach(HaveField("TolerationSeconds", HaveValue(BeEquivalentTo(20))))))
		Expect(podOf("podTemplate: {tolerations: [{operator: Exists}]}").Tolerations).To(HaveLen(1))
		Expect(podOf("podTemplate: {tolerations: [{operator: Exists, effect: NoSchedule}]}").Tolerations).To(HaveLen(3))
		Expect(podOf("podTemplate: {tolerations: [{key: node.kubernetes.io/unreachable, operator: Exists, tolerationSeconds: 90}]}").Tolerations).To(
			ConsistOf(HaveField("TolerationSeconds", HaveValue(BeEquivalentTo(90))), HaveField("Key", corev1.TaintNodeNotReady)))
	})

	It("keeps a spread constraint that has a selector of its own as it is", func() {
		Expect(podOf(`podTemplate: {topologySpreadConstraints: [{maxSkew: 1, topologyKey: a, whenUnsatisfiable: DoNotSchedule},
			{maxSkew: 1, topologyKey: b, whenUnsatisfiable: DoNotSchedule, labelSelector: {}}]}`).TopologySpreadConstraints).To(
			HaveExactElements(HaveField("MatchLabelKeys", ConsistOf("pod-template-hash")), HaveField("MatchLabelKeys", BeEmpty())))
	})

	It("lets cluster-autoscaler remove its node", func() {
		const key = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"
		Expect(deploymentOf("{metrics: {enabled: true}, extstore: {size: 1Gi}, podTemplate: {annotations: {" + key + ": mesh}}}").Spec.Template.Annotations).To(
			HaveKeyWithValue(key, "mesh,extstore,agent"))
	})

	DescribeTable("gets a UID where OpenShift assigns none",
		func(name string, labels map[string]string, expected OmegaMatcher) {
			openShift := environment
			openShift.AssignsUIDs = true
			desired, err := resources.Build(harness.Cache(name, "cache", "{}"), openShift, resources.Live{Namespace: &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Labels: labels}}})
			Expect(err).NotTo(HaveOccurred())
			Expect(firstOf[*appsv1.Deployment](desired).Spec.Template.Spec.SecurityContext.RunAsUser).To(expected)
		},
		Entry(nil, "default", nil, HaveValue(BeEquivalentTo(11211))),
		Entry(nil, "infra", map[string]string{"openshift.io/run-level": "0"}, HaveValue(BeEquivalentTo(11211))),
		Entry(nil, "shop", map[string]string{"openshift.io/run-level": ""}, BeNil()),
	)
})

var _ = It("The default image's full name is no update to a cache that has its short one", func() {
	released, current := environment, environment
	released.MemcachedImage, current.MemcachedImage = "memcached:1.6.45-alpine", resources.DefaultImage
	running := deploymentAfter(nil, released, "{}")
	Expect(current.WaitingUpdate(&cachev1alpha1.Memcached{}, running)).To(BeZero())
	Expect(deploymentAfter(running, current, "{}")).To(Equal(running))
})

var _ = It("The headless Service leaves spares out only once the pods that serve have their label", func() {
	seen := live()
	seen.Pods = []corev1.Pod{{Status: corev1.PodStatus{Conditions: []corev1.PodCondition{{Type: corev1.PodReady, Status: corev1.ConditionTrue}}}}}
	selector := func() map[string]string {
		return firstOf[*corev1.Service](buildIn(environment, "cache", "{stableAddresses: true, handover: {enabled: true}}", seen)).Spec.Selector
	}
	Expect(selector()).NotTo(HaveKey(cachev1alpha1.ServingLabel))
	seen.Pods[0].Labels = map[string]string{cachev1alpha1.ServingLabel: "true"}
	Expect(selector()).To(HaveKey(cachev1alpha1.ServingLabel))
})
