//go:build e2e && linux

package e2e_test

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"sigs.k8s.io/controller-runtime/pkg/client"

	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = Describe("The operator's ServiceMonitor", func() {
	It("names a Service and a token with which the metrics can be read", func(ctx context.Context) {
		objects := Decode([]byte(kubectl("kustomize", "config/prometheus")))
		for _, object := range objects {
			if err := API.Create(ctx, object); !meta.IsNoMatchError(err) {
				Expect(err).NotTo(HaveOccurred())
				DeferCleanup(Delete, object)
			}
		}
		monitor := OfType[*monitoringv1.ServiceMonitor](objects)[0]
		endpoint := monitor.Spec.Endpoints[0]

		var services corev1.ServiceList
		Expect(API.List(ctx, &services, client.InNamespace(monitor.Namespace), client.MatchingLabels(monitor.Spec.Selector.MatchLabels))).To(Succeed())
		Expect(services.Items).To(ConsistOf(HaveField("Spec.Ports", ContainElement(HaveField("Name", endpoint.Port)))))
		service := services.Items[0].Spec
		port := service.Ports[slices.IndexFunc(service.Ports, func(port corev1.ServicePort) bool { return port.Name == endpoint.Port })]
		target := url.URL{Scheme: string(*endpoint.Scheme), Host: net.JoinHostPort(service.ClusterIP, strconv.Itoa(int(port.Port))), Path: "/metrics"}

		scraper := &http.Client{Transport: &http.Transport{
			DisableKeepAlives: true,
			TLSClientConfig:   &tls.Config{InsecureSkipVerify: *endpoint.TLSConfig.InsecureSkipVerify},
		}}
		scrape := func(header http.Header) (*http.Response, error) {
			return scraper.Do((&http.Request{URL: &target, Header: header}).WithContext(ctx))
		}
		Expect(endpoint.Authorization).NotTo(BeNil())
		token := endpoint.Authorization.Credentials
		secret := &corev1.Secret{ObjectMeta: Named(monitor.Namespace, token.Name)}
		Eventually(func() bool { return len(Get(secret).Data[token.Key]) > 0 }).Should(BeTrue(), "the Secret has no token")
		Eventually(scrape).WithArguments(http.Header{"Authorization": {endpoint.Authorization.Type + " " + string(Get(secret).Data[token.Key])}}).
			Should(And(HaveHTTPStatus(http.StatusOK), HaveHTTPBody(ContainSubstring("go_goroutines"))))
		Eventually(scrape).WithArguments(http.Header{}).Should(HaveHTTPStatus(http.StatusUnauthorized))
	})
})
