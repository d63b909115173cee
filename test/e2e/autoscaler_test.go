//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

const customMetrics = "custom.metrics.k8s.io/v1beta2"

// answerWithPodMetric scrapes the pods that the autoscaler selects.
func answerWithPodMetric(w http.ResponseWriter, r *http.Request) {
	var pods corev1.PodList
	selector, err := labels.Parse(r.FormValue("labelSelector"))
	if err == nil {
		err = API.List(r.Context(), &pods, client.InNamespace(r.PathValue("namespace")), client.MatchingLabelsSelector{Selector: selector})
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusInternalServerError)
		return
	}
	var items []string
	for _, pod := range pods.Items {
		text, _ := realmemcached.Scrape(net.JoinHostPort(pod.Status.PodIP, "9150"))
		if found := regexp.MustCompile(`\n` + regexp.QuoteMeta(r.PathValue("metric")) + ` (\S+)`).FindStringSubmatch(text); found != nil {
			value, _ := strconv.ParseFloat(found[1], 64)
			items = append(items, fmt.Sprintf(`{"describedObject": {"kind": "Pod", "name": %q}, "timestamp": %q, "value": "%.0f"}`,
				pod.Name, time.Now().Format(time.RFC3339), value))
		}
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"apiVersion": %q, "kind": "MetricValueList", "items": [%s]}`, customMetrics, strings.Join(items, ","))
}

// serveCustomMetrics stands in for a metrics adapter. The suite shares its loopback with the API server.
func serveCustomMetrics(namespace string) {
	GinkgoHelper()
	routes := http.NewServeMux()
	routes.HandleFunc("/apis/"+customMetrics+"/namespaces/{namespace}/pods/{pods}/{metric}", answerWithPodMetric)
	routes.HandleFunc("/apis/"+customMetrics, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": %q, "resources": [
			{"name": "pods/memcached_current_bytes", "namespaced": true, "kind": "MetricValueList", "verbs": ["get"]}]}`, customMetrics)
	})
	server := httptest.NewTLSServer(routes)
	DeferCleanup(server.Close)
	manifest := filepath.Join(GinkgoT().TempDir(), "adapter.yaml")
	Expect(os.WriteFile(manifest, fmt.Appendf(nil, `
apiVersion: v1
kind: Service
metadata: {name: adapter, namespace: %[1]s}
spec: {type: ExternalName, externalName: localhost}
---
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1beta2.custom.metrics.k8s.io}
spec:
  group: custom.metrics.k8s.io
  version: v1beta2
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {name: adapter, namespace: %[1]s, port: %[2]d}
`, namespace, server.Listener.Addr().(*net.TCPAddr).Port), 0o600)).To(Succeed())
	DeferCleanup(func() { kubectl("delete", "apiservice", "v1beta2.custom.metrics.k8s.io", "--ignore-not-found") })
	kubectl("apply", "--filename", manifest)
}

var _ = It("The sample's autoscaler grows a routed cache that fills up, and no item is lost", Serial, Label("router", "moves"), func() {
	const items = 96_000
	namespace := newNamespace()
	serveCustomMetrics(namespace)
	kubectl("apply", "--namespace", namespace, "--filename", Path("config", "samples", "autoscaled.yaml"))
	cache := &cachev1alpha1.Memcached{ObjectMeta: Named(namespace, "autoscaled")}
	Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Members", HaveLen(2))))
	address := servers(cache, plain)[0]
	plain.Fill(address, "item", items, 1000)
	load := overwrite(cache)

	Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Members", HaveLen(3))))
	Expect(expectNothingStale(load).Failed).To(BeZero())
	Expect(plain.Count(address, "item", 0, items, 1000)).To(Equal(items))
})
