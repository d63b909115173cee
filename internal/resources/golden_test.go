package resources_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
)

// goldenFile holds the Deployment that a revision makes of a spec.
func goldenFile(specFile, revision string) string {
	if revision == "" {
		return strings.Replace(specFile, ".spec.", ".deployment.", 1)
	}
	return strings.Replace(specFile, ".spec.", ".deployment-"+revision+".", 1)
}

// A change to a golden file would restart users' caches when they upgrade. To add a case or a revision,
// run the test with WRITE_GOLDEN=1, which never replaces a file.
var _ = Describe("A released Deployment", func() {
	specs, err := filepath.Glob("testdata/*.spec.yaml")
	It("is there to compare with", func() { Expect(specs, err).NotTo(BeEmpty()) })
	read := func(file string) []byte {
		GinkgoHelper()
		content, err := os.ReadFile(file)
		Expect(err).NotTo(HaveOccurred())
		return content
	}

	for _, specFile := range specs {
		It("is there for the newest revision: "+specFile, func() {
			newest := deploymentOf(string(read(specFile)))
			file := goldenFile(specFile, newest.Annotations["cache.example.com/pod-revision"])
			if _, err := os.Stat(file); os.IsNotExist(err) && os.Getenv("WRITE_GOLDEN") != "" {
				delete(newest.Annotations, loadedAnnotation)
				content, err := yaml.Marshal(newest)
				Expect(err).NotTo(HaveOccurred())
				Expect(os.WriteFile(file, content, 0o644)).To(Succeed())
			}
			Expect(file).To(BeARegularFile())
		})

		goldenFiles, _ := filepath.Glob(strings.Replace(specFile, ".spec.", ".deployment*.", 1))
		for _, file := range goldenFiles {
			It("stays as it is under a new operator with new default images: "+file, func() {
				var released appsv1.Deployment
				Expect(yaml.UnmarshalStrict(read(file), &released)).To(Succeed())
				kept := deploymentAfter(&released, upgraded(), string(read(specFile)))
				delete(kept.Annotations, loadedAnnotation)
				delete(released.Annotations, loadedAnnotation)
				expected, err := yaml.Marshal(&released)
				Expect(err).NotTo(HaveOccurred())
				Expect(yaml.Marshal(kept)).To(MatchYAML(expected))
			})
		}
	}
})

var _ = DescribeTable("Released routers stay as they are under a new operator, which announces its image", func(file, router string) {
	golden, err := os.ReadFile("testdata/routed.spec.yaml")
	Expect(err).NotTo(HaveOccurred())
	spec := strings.Replace(string(golden), "router: {}", router, 1)
	routers := func(environment resources.Environment, seen resources.Live) []byte {
		objects := buildIn(environment, "cache", spec, seen).Objects
		content, err := yaml.Marshal(objects[slices.IndexFunc(objects, func(object resources.Object) bool { return object.GetName() == "cache-router" })])
		Expect(err).NotTo(HaveOccurred())
		return content
	}
	if _, err := os.Stat(file); os.IsNotExist(err) && os.Getenv("WRITE_GOLDEN") != "" {
		Expect(os.WriteFile(file, routers(environment, live()), 0o644)).To(Succeed())
	}
	golden, err = os.ReadFile(file)
	Expect(err).NotTo(HaveOccurred())
	seen := live()
	if strings.Contains(file, "node-routers") {
		Expect(yaml.UnmarshalStrict(golden, &seen.NodeRouters)).To(Succeed())
	} else {
		Expect(yaml.UnmarshalStrict(golden, &seen.Routers)).To(Succeed())
	}
	released := seen.RouterWorkload()
	expectRestricted(released.Spec.Template)
	Expect(routers(upgraded(), seen)).To(MatchYAML(golden))
	Expect(upgraded().WaitingUpdate(&cachev1alpha1.Memcached{}, released).Images).To(ConsistOf(HavePrefix("operator:next")))
},
	Entry(nil, "testdata/routed.routers-2.yaml", "router: {}"),
	Entry(nil, "testdata/routed.routers-3.yaml", "router: {replicas: 2}"),
	Entry(nil, "testdata/routed.node-routers-3.yaml", "router: {}"),
)

var _ = DescribeTable("A routed cache of 0.2.0 takes the update in both tiers, or in neither", func(change string, revision string) {
	seen := live()
	for file, into := range map[string]**appsv1.Deployment{"deployment-2": &seen.Deployment, "routers-2": &seen.Routers} {
		golden, err := os.ReadFile("testdata/routed." + file + ".yaml")
		Expect(err, yaml.UnmarshalStrict(golden, into)).NotTo(HaveOccurred())
		resources.TrimTemplate(*into)
	}
	Expect(resources.MakesFrozenPods(seen.Deployment)).To(BeTrue())
	spec, err := os.ReadFile("testdata/routed.spec.yaml")
	Expect(err).NotTo(HaveOccurred())
	var revisions []string
	for _, object := range buildIn(upgraded(), "cache", strings.Replace(string(spec), "router: {}", change, 1), seen).Objects {
		if recorded := object.GetAnnotations()["cache.example.com/pod-revision"]; recorded != "" {
			revisions = append(revisions, recorded)
		}
	}
	Expect(revisions).To(Equal([]string{revision, revision}))
},
	Entry(nil, "router: {replicas: 5}", "2"),
	Entry(nil, "router: {maxConnections: 99}", "3"),
	Entry(nil, "router: {}\nthreads: 2", "3"),
	Entry(nil, "router: {copies: 2}", "3"),
	Entry(nil, "router: {perNode: true}", "3"),
)

// loadedAnnotation follows the Secrets, which differ in each run, and is no part of the pods.
const loadedAnnotation = "cache.example.com/tls-loaded"

var _ = Describe("A new default image", func() {
	It("waits through scaling, and comes with the next change of the pods", func() {
		running := deploymentOf("size: 1")
		Expect(environment.WaitingUpdate(&cachev1alpha1.Memcached{}, running)).To(BeZero())

		scaled := deploymentAfter(running, upgraded(), "size: 2")
		Expect(scaled.Spec.Template).To(Equal(running.Spec.Template))
		Expect(upgraded().WaitingUpdate(&cachev1alpha1.Memcached{}, scaled).Images).To(ConsistOf("memcached:next (in place of memcached:default)"))

		changed := deploymentAfter(scaled, upgraded(), "podTemplate: {annotations: {a: b}}")
		Expect(changed.Spec.Template.Spec.Containers[0].Image).To(Equal("memcached:next"))
		Expect(upgraded().WaitingUpdate(&cachev1alpha1.Memcached{}, changed)).To(BeZero())
	})

	It("is nothing to a cache that names its image", func() {
		Expect(upgraded().WaitingUpdate(&cachev1alpha1.Memcached{}, deploymentOf("image: mine"))).To(BeZero())
	})
})

var _ = DescribeTable("An image is pulled as Kubernetes would by default",
	func(image string, policy corev1.PullPolicy) {
		Expect(deploymentOf("image: " + image).Spec.Template.Spec.Containers[0].ImagePullPolicy).To(Equal(policy))
	},
	Entry(nil, "memcached", corev1.PullAlways),
	Entry(nil, "memcached:latest", corev1.PullAlways),
	Entry(nil, "example.com:5000/memcached", corev1.PullAlways),
	Entry(nil, "example.com:5000/memcached:1.6", corev1.PullIfNotPresent),
	Entry(nil, "memcached@sha256:"+strings.Repeat("0", 64), corev1.PullIfNotPresent),
)
