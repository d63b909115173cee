//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = Describe("From outside the checkout", Serial, Ordered, Label("install"), func() {
	const release, chart = "memcached-operator", "memcached-operator-1.2.3.tgz"
	var dir string
	crd := &apiextensionsv1.CustomResourceDefinition{ObjectMeta: Named("", "memcacheds.cache.example.com")}

	outside := func(command ...string) {
		GinkgoHelper()
		Run("env", append([]string{"--chdir", dir}, command...)...)
	}
	helm := func(args ...string) {
		GinkgoHelper()
		outside(append([]string{"helm", "--namespace", OperatorNamespace, "--timeout", "2m"}, args...)...)
	}
	// Every way to install gives the same names, so this clears the cluster of any.
	removeOperator := func() {
		GinkgoHelper()
		kubectl("delete", "--ignore-not-found", "--filename", manifestsOf("current"))
	}
	serveRouted := func() (*cachev1alpha1.Memcached, string) {
		GinkgoHelper()
		kubectl("wait", "--for", "condition=Established", "crd/"+crd.Name)
		cache := ready(newNamespace(), "{size: 2, router: {replicas: 1}}")
		address := servers(cache, plain)[0]
		store(plain.Client(address), "kept")
		expectStored(plain.Client(address), "kept")
		return cache, address
	}

	BeforeAll(func() {
		dir = GinkgoT().TempDir()
		Run("make", "chart", "build-installer", "DIST="+dir, "VERSION=1.2.3", "IMG="+os.Getenv("OPERATOR_IMAGE"), "MEMCACHED_IMG="+newImage)
		DeferCleanup(installOperator, "current")
	})
	BeforeEach(func() { removeOperator() })

	It("the packaged chart installs the operator, and neither an upgrade nor an uninstall touches a cache", func() {
		helm("install", release, chart, "--create-namespace", "--wait")
		cache, address := serveRouted()
		before := map[*cachev1alpha1.Memcached]footprint{cache: footprintOf(cache)}

		By("upgrading to a chart with another CRD, another default image, and Roles only")
		outside("tar", "--extract", "--file", chart)
		outside("sed", "--in-place", "s/^    - mc$/    - upgraded/", "memcached-operator/generated/crd/cache.example.com_memcacheds.yaml")
		helm("upgrade", release, "./memcached-operator", "--set", "memcachedImage="+oldImage+",watchNamespaces={"+cache.Namespace+"}")
		awaitOperatorRollout()
		Expect(Get(crd).Spec.Names.ShortNames).To(ConsistOf("upgraded"))
		Eventually(Live(cache)).Should(And(BeReady(), HaveCondition(cachev1alpha1.ConditionUpdateAvailable, metav1.ConditionTrue)))
		expectFootprints(before)

		By("uninstalling")
		helm("uninstall", release)
		Eventually(operatorPods).Should(BeEmpty())
		Expect(Get(crd).DeletionTimestamp).To(BeNil())
		expectFootprints(before)
		expectStored(plain.Client(address), "kept")
	})

	It("install.yaml installs the operator", func() {
		outside("kubectl", "apply", "--server-side", "--filename", "install.yaml")
		serveRouted()
	})

	It("kustomize installs the last commit's manifests from a git URL", Label("soak"), func() {
		repository, tag, _ := strings.Cut(os.Getenv("OPERATOR_IMAGE"), ":")
		memcachedRepository, memcachedTag, _ := strings.Cut(newImage, ":")
		Expect(os.WriteFile(filepath.Join(dir, "kustomization.yaml"), fmt.Appendf(nil, `
resources: ["file://%s//config/default"]
images:
- {name: controller, newName: %q, newTag: %q}
- {name: docker.io/library/memcached, newName: %q, newTag: %q}
`, Path(), repository, tag, memcachedRepository, memcachedTag), 0o600)).To(Succeed())
		outside("kubectl", "apply", "--server-side", "--kustomize", ".")
		serveRouted()
	})
})
