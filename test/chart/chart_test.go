//go:build e2e

// Package chart_test holds the Helm chart to the kustomize manifests and the bundle. hack/test-chart.sh provides Helm.
package chart_test

import (
	"fmt"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/operator-framework/api/pkg/manifests"
	operatorsv1alpha1 "github.com/operator-framework/api/pkg/operators/v1alpha1"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/test/support/harness"
)

const source, keep = "config/chart", "helm.sh/resource-policy"

func TestChart(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Chart")
}

func templateArgs(chart string, flags ...string) []string {
	return append([]string{"template", "any-name", chart, "--namespace", OperatorNamespace, "--kube-version", "1.30.0"}, flags...)
}

func render(chart string, flags ...string) []client.Object {
	GinkgoHelper()
	return Decode(Run("helm", templateArgs(chart, flags...)...))
}

// bundled is the committed bundle's CSV, which make verify holds to the Makefile's VERSION.
func bundled() *operatorsv1alpha1.ClusterServiceVersion {
	GinkgoHelper()
	bundle, err := manifests.GetBundleFromDir(Path("bundle"))
	Expect(err).NotTo(HaveOccurred())
	return bundle.CSV
}

func overlay(name string) []client.Object {
	GinkgoHelper()
	return Decode(Run("hack/render.sh", name, bundled().Annotations["containerImage"]))
}

func podOf(objects []client.Object) *corev1.PodTemplateSpec {
	return &OfType[*appsv1.Deployment](objects)[0].Spec.Template
}

// normalized gives objects by name, without the namespace itself and what only Helm has.
func normalized(objects []client.Object) map[string]client.Object {
	byName := map[string]client.Object{}
	for _, object := range objects {
		switch typed := object.(type) {
		case *corev1.Namespace:
			continue
		case *appsv1.Deployment:
			slices.SortFunc(typed.Spec.Template.Spec.Containers[0].Env, func(a, b corev1.EnvVar) int { return strings.Compare(a.Name, b.Name) })
		}
		delete(object.GetLabels(), "app.kubernetes.io/managed-by")
		delete(object.GetLabels(), "helm.sh/chart")
		delete(object.GetAnnotations(), keep)
		byName[fmt.Sprintf("%T %s", object, client.ObjectKeyFromObject(object))] = object
	}
	return byName
}

func expectSame(chart, kustomized []client.Object) {
	GinkgoHelper()
	got, want := normalized(chart), normalized(kustomized)
	Expect(slices.Collect(maps.Keys(got))).To(ConsistOf(slices.Collect(maps.Keys(want))))
	for name := range want {
		Expect(got[name]).To(BeComparableTo(want[name]), name)
	}
}

var _ = Describe("The chart", func() {
	It("installs what config/default does, at the bundle's version", func() {
		expectSame(render(source), overlay("default"))
		Expect(string(Run("helm", "show", "chart", source))).To(ContainSubstring("\nversion: %s\n", bundled().Spec.Version))
	})

	It("installs what config/namespaced does, to watch its own namespace", func() {
		want := overlay("namespaced")
		env := podOf(want).Spec.Containers[0].Env
		env[slices.IndexFunc(env, func(variable corev1.EnvVar) bool { return variable.Name == "WATCH_NAMESPACE" })] = corev1.EnvVar{
			Name: "WATCH_NAMESPACE", Value: OperatorNamespace,
		}
		expectSame(render(source, "--set", "watchNamespaces={"+OperatorNamespace+"}"), want)
	})

	It("adds what config/prometheus does, with monitoring", func() {
		monitoring := Decode(Run("bin/tools/kustomize", "build", "config/prometheus"))
		for _, object := range monitoring {
			object.SetLabels(map[string]string{"app.kubernetes.io/name": "memcached-operator"})
		}
		OfType[*monitoringv1.ServiceMonitor](monitoring)[0].Labels["release"] = "prometheus"
		expectSame(render(source, "--set", "monitoring.enabled=true,monitoring.labels.release=prometheus"), append(overlay("default"), monitoring...))
	})

	It("keeps the CRD on uninstall, and can leave it out", func() {
		crds := OfType[*apiextensionsv1.CustomResourceDefinition]
		Expect(crds(render(source))).To(HaveEach(HaveField("Annotations", HaveKeyWithValue(keep, "keep"))))
		Expect(crds(render(source, "--set", "crd.install=false"))).To(BeEmpty())
	})

	It("binds a Role in each watched namespace, and no ClusterRole", func() {
		objects := render(source, "--set-json", `watchNamespaces=["shop", "123"]`)
		Expect(OfType[*rbacv1.ClusterRole](objects)).To(BeEmpty())
		Expect(OfType[*rbacv1.ClusterRoleBinding](objects)).To(BeEmpty())
		Expect(OfType[*rbacv1.RoleBinding](objects)).To(And(
			ConsistOf(HaveField("Namespace", "shop"), HaveField("Namespace", "123"), HaveField("Namespace", OperatorNamespace)),
			HaveEach(HaveField("Subjects", ConsistOf(HaveField("Namespace", OperatorNamespace))))))
		Expect(podOf(objects).Spec.Containers[0].Env).To(ContainElement(corev1.EnvVar{Name: "WATCH_NAMESPACE", Value: "shop,123"}))
	})

	It("hands every other value to the Deployment", func() {
		got := OfType[*appsv1.Deployment](render(source, "--values", "test/chart/testdata/values.yaml"))[0]
		image := "registry.example.com:5000/operator:20261225@sha256:" + strings.Repeat("0", 64)
		Expect(got.Spec.Replicas).To(HaveValue(BeEquivalentTo(3)))
		Expect(got.Spec.Template).To(And(
			HaveField("Labels", And(HaveKeyWithValue("team", "web"), HaveKeyWithValue("control-plane", "controller-manager"))),
			HaveField("Annotations", HaveKeyWithValue("note", "yes"))))
		Expect(got.Spec.Template.Spec).To(And(
			HaveField("ImagePullSecrets", ConsistOf(HaveField("Name", "pull"))),
			HaveField("NodeSelector", HaveKeyWithValue("pool", "system")),
			HaveField("Affinity", And(HaveField("NodeAffinity", Not(BeNil())), HaveField("PodAntiAffinity", BeNil()))),
			HaveField("Tolerations", ConsistOf(HaveField("Key", "system"))),
			HaveField("TopologySpreadConstraints", ConsistOf(HaveField("TopologyKey", "zone"))),
			HaveField("PriorityClassName", "high")))
		Expect(got.Spec.Template.Spec.Containers[0]).To(And(
			HaveField("Image", image), HaveField("ImagePullPolicy", corev1.PullAlways),
			HaveField("Args", ContainElement("--cluster-domain=example.org")),
			HaveField("Env", ContainElements(corev1.EnvVar{Name: "RELATED_IMAGE_AGENT", Value: image},
				corev1.EnvVar{Name: "RELATED_IMAGE_MEMCACHED", Value: "mirror/memcached:1.6"}, corev1.EnvVar{Name: "GOGC", Value: "50"}))))
		Expect(got.Spec.Template.Spec.Containers[0].Resources.Limits.Memory().String()).To(Equal("1Gi"))
	})

	It("is packaged to install the images that install.yaml does", func() {
		const image = "registry.example.com:5000/operator:v1.2.3"
		GinkgoT().Setenv("MEMCACHED_IMG", "mirror/memcached:1.6")
		dir := GinkgoT().TempDir()
		Run("hack/chart.sh", dir, "1.2.3", image)
		expectSame(render(filepath.Join(dir, "memcached-operator-1.2.3.tgz")), Decode(Run("hack/render.sh", "default", image)))
	})

	DescribeTable("names the value that it refuses",
		func(ctx SpecContext, setting, named string) {
			output, err := exec.CommandContext(ctx, "helm", templateArgs(Path(source), "--set", setting)...).CombinedOutput()
			Expect(err).To(HaveOccurred())
			Expect(string(output)).To(ContainSubstring(named))
		},
		Entry(nil, "replicaCount=1", "replicaCount"),
		Entry(nil, "replicas=-1", "replicas"),
		Entry(nil, "image.repository=operator:v1", "repository"),
		Entry(nil, "watchNamespaces=shop", "watchNamespaces"),
		Entry("an empty namespace, which would widen a Role to the cluster", "watchNamespaces={shop,}", "watchNamespaces"),
		Entry(nil, "watchNamespaces={shop},monitoring.enabled=true", "unset one of them"),
	)
})
