//go:build e2e

// Package olm_test installs, upgrades and removes the operator through a real OLM. hack/test-olm.sh
// publishes the images that it uses.
package olm_test

import (
	"context"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	operatorsv2 "github.com/operator-framework/api/pkg/operators/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/config"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

var (
	previousVersion, version, nextVersion = os.Getenv("PREVIOUS_VERSION"), os.Getenv("VERSION"), os.Getenv("NEXT_VERSION")

	crd = &apiextensionsv1.CustomResourceDefinition{ObjectMeta: Named("", "memcacheds.cache.example.com")}
)

func TestOLM(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(4 * time.Minute)
	SetDefaultEventuallyPollingInterval(250 * time.Millisecond)
	SetDefaultConsistentlyDuration(5 * time.Second)
	SetDefaultConsistentlyPollingInterval(250 * time.Millisecond)
	RunSpecs(t, "OLM")
}

var _ = BeforeSuite(func() {
	log.SetLogger(GinkgoLogr)
	Expect(nextVersion).NotTo(BeEmpty(), "run this suite with make test-olm")
	cluster, err := config.GetConfig()
	Expect(err).NotTo(HaveOccurred())
	Connect(cluster)
	Expect(API.List(context.Background(), &operatorsv1alpha1.SubscriptionList{})).To(Succeed(), "the cluster needs OLM")
	Expect(IsGone(crd)()).To(BeTrue(), "this cluster already has the Memcached CRD, and the suite would delete it with every cache: use another cluster")
})

func image(kind, version string) string {
	return os.Getenv("IMAGE_TAG_BASE") + "-" + kind + ":test-" + version
}

func sdk(args ...string) {
	GinkgoHelper()
	Run(Path("bin", "tools", "operator-sdk"), args...)
}

// newOperatorNamespace enforces no Pod Security level, since the SDK's own pods need not meet one.
func newOperatorNamespace() string {
	namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-operator-"}}
	Create(namespace)
	DeferCleanup(Delete, namespace)
	return namespace.Name
}

func csvIn(namespace, version string) *operatorsv1alpha1.ClusterServiceVersion {
	return &operatorsv1alpha1.ClusterServiceVersion{ObjectMeta: Named(namespace, "memcached-operator.v"+version)}
}

func ready(namespace string) *cachev1alpha1.Memcached {
	GinkgoHelper()
	cache := CreateCache(namespace, "size: 1")
	Eventually(Live(cache)).Should(BeReady())
	return Get(cache)
}

var succeeded = HaveField("Status.Phase", operatorsv1alpha1.CSVPhaseSucceeded)

var _ = DescribeTable("run bundle serves its targets and no other namespace, and cleanup removes it",
	func(modeFor func(own, first, second string) (mode string, targets []string)) {
		own, first, second := newOperatorNamespace(), NewNamespace(), NewNamespace()
		mode, targets := modeFor(own, first, second)
		sdk(append([]string{
			"run", "bundle", image("bundle", version), "--namespace", own, "--install-mode", mode,
			// For a mirror of opm, the SDK's default mode would want the release that this bundle replaces.
			"--index-image", os.Getenv("OPM_IMG"), "--mode", "semver", "--timeout", "5m",
		}, strings.Fields(os.Getenv("RUN_BUNDLE_FLAGS"))...)...)

		var served, ignored []*cachev1alpha1.Memcached
		for _, namespace := range []string{own, first, second} {
			if slices.Contains(targets, namespace) {
				served = append(served, ready(namespace))
			} else {
				ignored = append(ignored, CreateCache(namespace, "size: 1"))
			}
		}
		for _, cache := range ignored {
			Consistently(Live(cache)).Should(HaveField("Status.ObservedGeneration", int64(-1)))
		}

		// The garbage collector can take a minute to watch a new kind, and never collects for one that is gone
		// by then. Only its watch ends a foreground deletion.
		Expect(API.Delete(context.Background(), served[0], client.PropagationPolicy(metav1.DeletePropagationForeground))).To(Succeed())
		Eventually(IsGone(served[0])).Should(BeTrue())
		served[0] = ready(served[0].Namespace)

		sdk("cleanup", "memcached-operator", "--namespace", own)
		Eventually(IsGone(crd)).Should(BeTrue())
		Eventually(IsGone(&appsv1.Deployment{ObjectMeta: Named(own, OperatorName)})).Should(BeTrue())
		for _, cache := range served {
			Eventually(IsGone(DeploymentOf(cache))).Should(BeTrue())
		}
	},
	Entry("OwnNamespace", func(own, _, _ string) (string, []string) { return "OwnNamespace", []string{own} }),
	Entry("SingleNamespace", func(_, first, _ string) (string, []string) { return "SingleNamespace=" + first, []string{first} }),
	Entry("MultiNamespace", func(_, first, second string) (string, []string) {
		return "MultiNamespace=" + first + "," + second, []string{first, second}
	}),
	Entry("AllNamespaces", func(own, first, second string) (string, []string) {
		return "AllNamespaces", []string{own, first, second}
	}),
)

var _ = Describe("A Subscription", Ordered, func() {
	var (
		own, plainNamespace, routedNamespace, laterNamespace string
		catalog                                              *operatorsv1alpha1.CatalogSource
		subscription                                         *operatorsv1alpha1.Subscription
		cache                                                *cachev1alpha1.Memcached
		template                                             corev1.PodTemplateSpec
		// Where an item is kept: in the plain cache's pod, and behind the routed cache's Service.
		targets []target
		pods    []corev1.Pod
	)
	upgradeable := func(status metav1.ConditionStatus) {
		GinkgoHelper()
		Eventually(Live(&operatorsv2.OperatorCondition{ObjectMeta: csvIn(own, version).ObjectMeta})).Should(
			HaveField("Status.Conditions", ContainElement(And(HaveField("Type", "Upgradeable"), HaveField("Status", status)))))
	}
	keep := func(owner *cachev1alpha1.Memcached, name string) {
		GinkgoHelper()
		kept := target{owner.Namespace, name}
		Expect(ask(kept, "set kept 0 0 5\r\nvalue\r\n")).To(Equal("STORED\r\n"))
		var list corev1.PodList
		Expect(API.List(context.Background(), &list, client.InNamespace(owner.Namespace))).To(Succeed())
		targets, pods = append(targets, kept), append(pods, list.Items...)
	}
	keepInRouted := func(namespace string) {
		GinkgoHelper()
		routed := CreateCache(namespace, "{size: 2, router: {replicas: 1}}")
		Eventually(Live(routed)).Should(BeReady())
		keep(routed, "service/"+routed.Name)
	}
	expectUntouched := func() {
		GinkgoHelper()
		for _, kept := range targets {
			Expect(ask(kept, "get kept\r\n")).To(Equal("VALUE kept 0 5\r\nvalue\r\nEND\r\n"))
		}
		for i := range pods {
			Expect(Get(&pods[i])).To(And(HaveField("DeletionTimestamp", BeNil()),
				HaveField("Status.ContainerStatuses", HaveEach(HaveField("RestartCount", BeZero())))))
		}
		Expect(Get(DeploymentOf(cache)).Spec.Template).To(BeComparableTo(template))
	}

	BeforeAll(func() {
		own, plainNamespace, routedNamespace, laterNamespace = newOperatorNamespace(), NewNamespace(), NewNamespace(), NewNamespace()
	})

	It("installs the last release from its catalog, with the documented sample", func() {
		sample, err := os.ReadFile(Path("config", "olm", "install.yaml"))
		Expect(err).NotTo(HaveOccurred())
		objects := Decode([]byte(strings.ReplaceAll(string(sample), OperatorNamespace, own)))[1:]
		catalog, subscription = OfType[*operatorsv1alpha1.CatalogSource](objects)[0], OfType[*operatorsv1alpha1.Subscription](objects)[0]
		catalog.Spec.Image = image("catalog", previousVersion)
		Create(objects...)
		Eventually(Live(csvIn(own, previousVersion))).Should(succeeded)

		cache = ready(plainNamespace)
		template = Get(DeploymentOf(cache)).Spec.Template
		keep(cache, "pod/"+cache.Status.Nodes[0])
		keepInRouted(routedNamespace)
	})

	It("is upgraded to this release, which restarts no pod", func() {
		Edit(catalog, func(source *operatorsv1alpha1.CatalogSource) { source.Spec.Image = image("catalog", version) })
		Eventually(Live(csvIn(own, version))).Should(And(succeeded, HaveField("Spec.Replaces", csvIn(own, previousVersion).Name)))
		Eventually(IsGone(csvIn(own, previousVersion))).Should(BeTrue())
		// The status of a new generation shows that the operator has been through the cache.
		PatchSpec(cache, "service: {labels: {upgraded: 'yes'}}")
		Eventually(Live(cache)).Should(BeReady())
		expectUntouched()
	})

	It("then serves a new routed cache", func() {
		keepInRouted(laterNamespace)
		upgradeable(metav1.ConditionTrue)
	})

	It("is held by a rollout that makes progress, and upgraded past one that is stuck", func() {
		slow := CreateCache(NewNamespace(), "rollout: {minReadySeconds: 3600}")
		upgradeable(metav1.ConditionFalse)
		Edit(catalog, func(source *operatorsv1alpha1.CatalogSource) { source.Spec.Image = image("catalog", nextVersion) })
		Eventually(Live(csvIn(own, nextVersion))).Should(HaveField("Status.Reason", operatorsv1alpha1.CSVReasonOperatorConditionNotUpgradeable))

		PatchSpec(slow, "memory: 900Gi")
		Eventually(Live(slow)).Should(BeDegraded(cachev1alpha1.ReasonUnschedulable))
		Eventually(Live(csvIn(own, nextVersion))).Should(succeeded)
		Eventually(IsGone(csvIn(own, version))).Should(BeTrue())
	})

	It("has restarted no pod by that, and says that a new image waits", func() {
		Eventually(Live(cache)).Should(HaveCondition(cachev1alpha1.ConditionUpdateAvailable, metav1.ConditionTrue,
			HaveField("Message", ContainSubstring(os.Getenv("NEXT_MEMCACHED_IMG")))))
		expectUntouched()
	})

	It("leaves the caches running when it is uninstalled", func() {
		Delete(subscription)
		Delete(csvIn(own, nextVersion))
		Eventually(IsGone(&appsv1.Deployment{ObjectMeta: Named(own, OperatorName)})).Should(BeTrue())
		expectUntouched()
	})
})

var _ = AfterEach(OncePerOrdered, func() {
	Delete(crd)
	Eventually(IsGone(crd)).Should(BeTrue())
})
