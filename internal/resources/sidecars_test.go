package resources_test

import (
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	podsecurity "k8s.io/pod-security-admission/api"
	"k8s.io/pod-security-admission/policy"

	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/test/support/harness"
)

func podSpecsOf(spec string) (pods []corev1.PodSpec) {
	GinkgoHelper()
	for _, object := range build(spec).Objects {
		if deployment, ok := object.(*appsv1.Deployment); ok {
			pods = append(pods, deployment.Spec.Template.Spec)
		} else if routers, ok := object.(*appsv1.DaemonSet); ok {
			pods = append(pods, routers.Spec.Template.Spec)
		}
	}
	return pods
}

func refusalOf(spec string) error {
	_, err := resources.Build(harness.Cache("shop", "cache", spec), environment, live())
	return err
}

var _ = Describe("Sidecars, their volumes and env", func() {
	const additions = `{env: [{name: A, value: b}], volumes: [{name: logs, emptyDir: {}}], ` +
		`sidecars: [{name: shipper, image: "shipper:1", imagePullPolicy: Always, volumeMounts: [{name: logs, mountPath: /logs}]}]}`
	haveAdditions := And(
		HaveField("Containers", ConsistOf(HaveField("Env", ConsistOf(corev1.EnvVar{Name: "A", Value: "b"})))),
		HaveField("Volumes", ContainElement(HaveField("Name", "logs"))),
		HaveField("InitContainers", ContainElement(And(HaveField("Name", "shipper"), HaveField("ImagePullPolicy", corev1.PullAlways),
			HaveField("RestartPolicy", HaveValue(Equal(corev1.ContainerRestartPolicyAlways)))))))

	DescribeTable("join a pod that stays restricted", func(features string) {
		template := deploymentOf("{podTemplate: " + additions + ", " + features + "}").Spec.Template
		Expect(template.Spec).To(haveAdditions)
		evaluator, err := policy.NewEvaluator(policy.DefaultChecks(), nil)
		Expect(err).NotTo(HaveOccurred())
		restricted := podsecurity.LevelVersion{Level: podsecurity.LevelRestricted, Version: podsecurity.LatestVersion()}
		Expect(evaluator.EvaluatePod(restricted, &template.ObjectMeta, &template.Spec)).To(HaveEach(HaveField("Allowed", true)))
	}, Entry(nil, "size: 1"), Entry(nil, "stableAddresses: true, handover: {enabled: true}"), Entry(nil, "router: {}"))

	It("reach only the tier that names them", func() {
		without := podSpecsOf("router: {}")
		Expect(podSpecsOf("{router: {}, podTemplate: " + additions + "}")).To(HaveExactElements(haveAdditions, Equal(without[1])))
		Expect(podSpecsOf("router: {podTemplate: " + additions + "}")).To(HaveExactElements(Equal(without[0]), haveAdditions))
	})

	DescribeTable("may take no name that the operator uses, even with its feature off", func(spec string) {
		for _, pod := range podSpecsOf("{tls: {secretName: server, clientCASecretName: clients, plaintextPort: 11212}, auth: {secretName: login}, " +
			"metrics: {enabled: true}, " + spec + "}") {
			for _, volume := range pod.Volumes {
				Expect(refusalOf(fmt.Sprintf("podTemplate: {volumes: [{name: %s}]}", volume.Name))).To(MatchError(ContainSubstring("spec.podTemplate.volumes[0].name")))
			}
			for _, container := range append(pod.InitContainers, pod.Containers...) {
				Expect(refusalOf(fmt.Sprintf("podTemplate: {sidecars: [{name: %s, image: a}]}", container.Name))).To(
					MatchError(ContainSubstring("spec.podTemplate.sidecars[0].name")))
				for _, port := range container.Ports {
					Expect(refusalOf(fmt.Sprintf("podTemplate: {sidecars: [{name: a, image: a, ports: [{name: %s, containerPort: 1}]}]}", port.Name))).To(
						MatchError(ContainSubstring("spec.podTemplate.sidecars[0].ports[0].name")))
				}
			}
		}
	}, Entry(nil, "stableAddresses: true, handover: {enabled: true}"), Entry(nil, "router: {}, extstore: {size: 1Gi}"))

	DescribeTable("are refused with the field and the fix", func(spec, sidecar, message string) {
		Expect(refusalOf(fmt.Sprintf(spec, "podTemplate: {sidecars: [{"+sidecar+"}]}"))).To(MatchError(MatchRegexp(message)))
	},
		Entry(nil, "{%s}", "name: a", `sidecars\[0\].image.*give the sidecar's image`),
		Entry(nil, "{%s}", "name: My_Helper, image: a", `sidecars\[0\].name.*lower-case`),
		Entry(nil, "{%s}", "name: a, image: a, restartPolicy: Never", `restartPolicy.*remove it`),
		Entry(nil, "{%s}", "name: a, image: a, ports: [{containerPort: 11211}]", `ports\[0\].containerPort.*taken by spec.containerPort`),
		Entry(nil, "{metrics: {enabled: true}, %s}", "name: a, image: a, ports: [{containerPort: 9150}]", `taken by spec.metrics`),
		Entry(nil, "{router: {%s}}", "name: a, image: a, ports: [{containerPort: 9151}]", `spec.router.podTemplate.sidecars\[0\].ports\[0\]`),
		Entry(nil, "{router: {}, %s}", "name: a, image: a, volumeMounts: [{name: keys, mountPath: /k}]", `is not in spec.podTemplate.volumes: add it`),
	)

	It("may use the metrics port of a cache without metrics", func() {
		Expect(refusalOf("podTemplate: {sidecars: [{name: exporter, image: a, ports: [{containerPort: 9150}]}]}")).To(Succeed())
	})
})
