package resources_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/resources"
)

var _ = Describe("For other platforms, a cache", func() {
	const handover = "{stableAddresses: true, handover: {enabled: true}}"

	DescribeTable("lists each port that is dialled at a pod's IP, whatever the pod's state", func(spec string, ports ...int32) {
		objects := build(spec).Objects
		peers := objects[slices.IndexFunc(objects, func(object resources.Object) bool { return object.GetName() == "cache-peers" })].(*corev1.Service)
		Expect(peers.Spec).To(And(HaveField("ClusterIP", corev1.ClusterIPNone), HaveField("PublishNotReadyAddresses", true), HaveField("Ports", HaveLen(len(ports)))))
		for _, port := range ports {
			Expect(peers.Spec.Ports).To(ContainElement(And(HaveField("Port", port), HaveField("TargetPort.IntVal", port), HaveField("AppProtocol", HaveValue(Equal("tcp"))))))
		}
	},
		Entry("with routers", "{router: {}, containerPort: 11300}", int32(9151), int32(11300)),
		Entry("with handover", handover, int32(9151)),
	)

	It("asks for a proxy that outlasts its container, unless the spec says otherwise", func() {
		const key = "sidecar.istio.io/nativeSidecar"
		routers := firstOf[*appsv1.DaemonSet](build("router: {}")).Spec.Template
		for _, template := range []corev1.PodTemplateSpec{routers, deploymentOf("router: {}").Spec.Template, deploymentOf(handover).Spec.Template} {
			Expect(template.Annotations).To(And(HaveKeyWithValue(key, "true"), HaveKeyWithValue("config.beta.linkerd.io/proxy-enable-native-sidecar", "true")))
		}
		Expect(routers.Spec.Containers[0].ReadinessProbe.HTTPGet).NotTo(BeNil())
		Expect(deploymentOf("{router: {}, podTemplate: {annotations: {" + key + ": 'false'}}}").Spec.Template.Annotations).To(HaveKeyWithValue(key, "false"))
	})

	DescribeTable("has a grace period that a node autoscaler allows", func(spec string) {
		Expect(podOf(spec).TerminationGracePeriodSeconds).To(HaveValue(BeNumerically("<", 600)))
	}, Entry("with routers", "router: {}"), Entry("with handover", handover))
})
