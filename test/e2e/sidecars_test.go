//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"net"
	"os"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/yaml"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

// stubbornSidecar is a second memcached, which outlasts its pod's deletion by longer than a spec waits.
func stubbornSidecar(name, more string) string {
	return fmt.Sprintf(`{name: %s, image: %s, command: [memcached, -p, "11300"], lifecycle: {preStop: {sleep: {seconds: 140}}}, %s}`, name, newImage, more)
}

// expectPromptRollout changes a cache, whose old pods must still be held by their sidecars when it is ready again.
func expectPromptRollout(cache *cachev1alpha1.Memcached) {
	GinkgoHelper()
	old := podsOf(cache)
	change(cache, "threads: 2")
	for _, pod := range old {
		Expect(Get(cache).Status.Members).NotTo(ContainElement(HaveField("Pod", pod.Name)))
		Expect(Get(pod).Status.Phase).To(Equal(corev1.PodRunning))
	}
}

var _ = Describe("A sidecar that outlasts memcached", Label("sidecars"), func() {
	It("runs with its volume, and holds up no handover", func() {
		cache := ready(newNamespace(), "{size: 2, stableAddresses: true, handover: {enabled: true}, podTemplate: {env: [{name: GREETING, value: hello}], "+
			"volumes: [{name: scratch, emptyDir: {}}], sidecars: ["+stubbornSidecar("helper", "volumeMounts: [{name: scratch, mountPath: /scratch}]")+"]}}")
		pod := podOfMember(cache, 0)
		Eventually(plain.Ping).WithArguments(net.JoinHostPort(pod.Status.PodIP, "11300")).Should(Succeed())
		Expect(os.ReadFile("/proc/" + strconv.Itoa(processIn(pod, "agent")) + "/environ")).To(ContainSubstring("GREETING=hello"))
		plain.Fill(servers(cache, plain)[0], "kept", 100, 100)
		expectPromptRollout(cache)
		Expect(plain.Count(servers(cache, plain)[0], "kept", 0, 100, 100)).To(Equal(100))
	})

	DescribeTable("and that was injected holds up no rollout", func(spec string) {
		cache := ready(newNamespace(), spec)
		var sidecar corev1.Container
		Expect(yaml.UnmarshalStrict([]byte(stubbornSidecar("injected", "securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}")), &sidecar)).To(Succeed())
		without := podsOf(cache)
		Edit(DeploymentOf(cache), func(deployment *appsv1.Deployment) {
			deployment.Spec.Template.Spec.Containers = append([]corev1.Container{sidecar}, deployment.Spec.Template.Spec.Containers...)
		})
		awaitReplaced(cache, without...)
		expectPromptRollout(cache)
	},
		Entry("with handover", "{size: 1, stableAddresses: true, handover: {enabled: true}}"),
		Entry("behind a router", "{size: 2, router: {replicas: 1}}"),
	)
})
