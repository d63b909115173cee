package monitoring_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	corev1 "k8s.io/api/core/v1"

	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = Describe("The operator's ServiceMonitor", func() {
	It("takes its token from a Secret, since OpenShift rejects a monitor that names a file", func() {
		manifest := readFile("config", "prometheus", "monitor.yaml")
		Expect(string(manifest)).NotTo(MatchRegexp(`\wFile:`))
		monitor := OfType[*monitoringv1.ServiceMonitor](Decode(manifest))[0]
		secret := OfType[*corev1.Secret](Decode(readFile("config", "prometheus", "scraper.yaml")))[0]
		Expect(secret.Namespace).To(Equal(monitor.Namespace))
		Expect(monitor.Spec.Endpoints).To(ConsistOf(HaveField("Authorization.Credentials", And(
			HaveField("Name", secret.Name), HaveField("Key", corev1.ServiceAccountTokenKey),
		))))
	})
})
