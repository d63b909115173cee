package resources_test

import (
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"
)

// Each testdata/NAME.spec.yaml has the Deployment that a release made of it, in NAME.deployment.yaml.
// A change to one of those would restart users' caches when they upgrade. To add a case, write its
// spec and run the test with WRITE_GOLDEN=1, which never replaces a file.
var _ = Describe("A released Deployment", func() {
	specs, err := filepath.Glob("testdata/*.spec.yaml")
	It("is there to compare with", func() { Expect(specs, err).NotTo(BeEmpty()) })

	for _, specFile := range specs {
		It("stays as it is under a new operator with new default images: "+specFile, func() {
			spec, err := os.ReadFile(specFile)
			Expect(err).NotTo(HaveOccurred())
			goldenFile := strings.Replace(specFile, ".spec.", ".deployment.", 1)
			if _, err := os.Stat(goldenFile); os.IsNotExist(err) && os.Getenv("WRITE_GOLDEN") != "" {
				content, err := yaml.Marshal(resolve(string(spec)).Deployment(nil))
				Expect(err).NotTo(HaveOccurred())
				Expect(os.WriteFile(goldenFile, content, 0o644)).To(Succeed())
			}
			golden, err := os.ReadFile(goldenFile)
			Expect(err).NotTo(HaveOccurred())
			var released appsv1.Deployment
			Expect(yaml.UnmarshalStrict(golden, &released)).To(Succeed())

			Expect(yaml.Marshal(resolveIn(upgraded(), "cache", string(spec)).Deployment(&released))).To(MatchYAML(golden))
		})
	}
})

var _ = Describe("A new default image", func() {
	It("waits through scaling, and comes with the next change of the pods", func() {
		live := resolve("size: 1").Deployment(nil)
		Expect(environment.WaitingImages(live)).To(BeEmpty())

		scaled := resolveIn(upgraded(), "cache", "size: 2").Deployment(live)
		Expect(scaled.Spec.Template).To(Equal(live.Spec.Template))
		Expect(upgraded().WaitingImages(scaled)).To(ConsistOf("memcached:next (in place of memcached:default)"))

		changed := resolveIn(upgraded(), "cache", "podTemplate: {annotations: {a: b}}").Deployment(scaled)
		Expect(changed.Spec.Template.Spec.Containers[0].Image).To(Equal("memcached:next"))
		Expect(upgraded().WaitingImages(changed)).To(BeEmpty())
	})

	It("is nothing to a cache that names its image", func() {
		Expect(upgraded().WaitingImages(resolve("image: mine").Deployment(nil))).To(BeEmpty())
	})
})

var _ = DescribeTable("An image is pulled as Kubernetes would by default",
	func(image string, policy corev1.PullPolicy) {
		Expect(resolve("image: " + image).Deployment(nil).Spec.Template.Spec.Containers[0].ImagePullPolicy).To(Equal(policy))
	},
	Entry(nil, "memcached", corev1.PullAlways),
	Entry(nil, "memcached:latest", corev1.PullAlways),
	Entry(nil, "example.com:5000/memcached", corev1.PullAlways),
	Entry(nil, "example.com:5000/memcached:1.6", corev1.PullIfNotPresent),
	Entry(nil, "memcached@sha256:"+strings.Repeat("0", 64), corev1.PullIfNotPresent),
)
