package controller_test

import (
	"os"
	"path/filepath"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/example/memcached-operator/internal/controller"
	"github.com/example/memcached-operator/internal/resources"
	. "github.com/example/memcached-operator/test/support/harness"
)

// kubectl runs against the suite's API server, as an administrator.
func kubectl(args ...string) string {
	GinkgoHelper()
	kubeconfig := filepath.Join(GinkgoT().TempDir(), "kubeconfig")
	Expect(os.WriteFile(kubeconfig, controller.APIServer.KubeConfig, 0o600)).To(Succeed())
	return string(Run(controller.APIServer.ControlPlane.KubectlPath, append([]string{"--kubeconfig", kubeconfig}, args...)...))
}

var _ = Describe("The manifests", func() {
	const deployed = "deployment.apps/" + OperatorName + " created"

	DescribeTable("apply from a git URL",
		func(overlay string) {
			Expect(kubectl("apply", "--dry-run=server", "-k", "file://"+Path()+"//config/"+overlay)).To(ContainSubstring(deployed))
		},
		Entry(nil, "default"),
		Entry(nil, "namespaced"),
	)

	It("apply as one file, which names the image and the manager's own default", func() {
		const image = "registry.example.com:5000/operator@sha256:0000000000000000000000000000000000000000000000000000000000000000"
		manifests, file := Run("hack/render.sh", "default", image), filepath.Join(GinkgoT().TempDir(), "install.yaml")
		Expect(os.WriteFile(file, manifests, 0o600)).To(Succeed())
		Expect(kubectl("apply", "--dry-run=server", "-f", file)).To(ContainSubstring(deployed))
		manager := OfType[*appsv1.Deployment](Decode(manifests))[0].Spec.Template.Spec.Containers[0]
		Expect(manager.Image).To(Equal(image))
		Expect(manager.Env).To(ContainElement(HaveField("Value", resources.DefaultImage)))
	})
})
