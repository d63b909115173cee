// Package monitoring_test checks the alerts, the dashboard and the Argo CD health check with the programs that run them.
package monitoring_test

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"github.com/prometheus/client_golang/api"
	prometheusv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/test/support/agentpod"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

func TestMonitoring(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(200 * time.Millisecond)
	RunSpecs(t, "Monitoring")
}

var _ = BeforeSuite(func() {
	agentpod.Program, routerpod.Program = agentpod.Build(false), agentpod.BuildCommand("router", false)
})

func readFile(elements ...string) []byte {
	GinkgoHelper()
	content, err := os.ReadFile(Path(elements...))
	Expect(err).NotTo(HaveOccurred())
	return content
}

const directSpec, routedSpec = "{size: 2, metrics: {enabled: true}}", "{size: 2, metrics: {enabled: true}, router: {replicas: 2}}"

func alertRules(spec string) monitoringv1.PrometheusRuleSpec {
	env := resources.Environment{AgentImage: "agent", Monitoring: resources.Monitoring{PrometheusRules: true}}
	desired, err := resources.Build(Cache("shop", "cache", spec), env, resources.Live{NewKey: agentpod.NewKey})
	Expect(err).NotTo(HaveOccurred())
	var rule resources.Object
	Expect(desired.Objects).To(ContainElement(BeAssignableToTypeOf(&monitoringv1.PrometheusRule{}), &rule))
	return rule.(*monitoringv1.PrometheusRule).Spec
}

// dashboardQueries returns each panel's queries by its title, as Grafana would send them.
func dashboardQueries() map[string][]string {
	GinkgoHelper()
	var dashboard struct {
		Panels []struct {
			Title   string
			Targets []struct{ Expr string }
		}
	}
	Expect(json.Unmarshal(readFile("config", "grafana", "memcached.json"), &dashboard)).To(Succeed())
	variables := strings.NewReplacer("$namespace", "shop", "$service", "cache", "$__rate_interval", "1m")
	queries := map[string][]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[panel.Title] = append(queries[panel.Title], variables.Replace(target.Expr))
		}
	}
	return queries
}

var _ = DescribeTable("The alerts fire when they should, and only then",
	func(spec, file string) {
		dir := GinkgoT().TempDir()
		rules, err := yaml.Marshal(alertRules(spec))
		Expect(err).NotTo(HaveOccurred())
		cases := readFile("test", "monitoring", "testdata", file)
		Expect(os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600)).To(Succeed())
		Expect(os.WriteFile(filepath.Join(dir, "cases.yaml"), cases, 0o600)).To(Succeed())
		Expect(Run("promtool", "test", "rules", filepath.Join(dir, "cases.yaml"))).To(ContainSubstring("SUCCESS"))

		cases = append(cases, readFile("test", "monitoring", "testdata", "alerts.yaml")...)
		for _, rule := range alertRules(spec).Groups[0].Rules {
			Expect(cases).To(ContainSubstring(rule.Alert), "a case for each")
			Expect(readFile("docs", "monitoring.md")).To(ContainSubstring("### "+rule.Alert+"\n"), "a runbook entry for each")
		}
	},
	Entry("without routers", directSpec, "alerts.yaml"),
	Entry("with routers", routedSpec, "router-alerts.yaml"),
)

var _ = Describe("A real Prometheus that scrapes real pods", realmemcached.Linux, func() {
	It("has data for every query of the dashboard, and every metric of the alerts", func(ctx context.Context) {
		authority, pod := pki.NewAuthority(), agentpod.New(realmemcached.Newest())
		pod.Settings.MemoryMiB = 4
		pod.Config.TLSDir = pod.Mount("tls", authority.Issue("cache").Secret())
		access := realmemcached.Access{TLS: authority.ClientConfig("cache", nil)}
		Eventually(access.Ping).WithArguments(pod.Start().Address()).Should(Succeed())
		routed := routerpod.NewCache()
		router := routed.NewRouter()
		router.Router.TLSDir = router.Mount("tls", authority.Issue("cache").Secret())
		routed.Serve(routed.StartMembers(realmemcached.Newest(), 1), router)
		prometheus := startPrometheus(pod.At(pod.Config.MetricsPort), router.At(router.Config.MetricsPort), routed.Member(0).At(router.Config.MetricsPort))

		queries := slices.Concat(slices.Collect(maps.Values(dashboardQueries()))...)
		Expect(len(queries)).To(BeNumerically(">=", 18))
		for _, rule := range slices.Concat(alertRules(directSpec).Groups[0].Rules, alertRules(routedSpec).Groups[0].Rules) {
			queries = append(queries, regexp.MustCompile(`memcached_\w+\{[^}]*\}`).FindAllString(rule.Expr.StrVal, -1)...)
		}

		// Only a pod that has taken over has this one, and the handover's tests look for it.
		queries = slices.DeleteFunc(queries, func(query string) bool { return strings.HasPrefix(query, "memcached_agent_handover_info") })

		for _, query := range queries {
			Eventually(func() (model.Value, error) {
				// This overfills the cache, so there are hits, misses and evictions to see.
				for _, address := range []string{pod.Address(), router.Address()} {
					access.Fill(address, "key", 5000, 1000)
					access.Count(address, "key", 0, 5000, 1000)
				}
				// NaN, as from a ratio of nothing, fails the comparison.
				result, _, _, err := prometheus.Query(ctx, "("+query+") >= 0", time.Now())
				return result, err
			}).ShouldNot(BeEmpty(), query)
		}
	})
})

// startPrometheus scrapes targets with the labels that a ServiceMonitor would give them.
func startPrometheus(targets ...string) prometheusv1.API {
	dir, address := GinkgoT().TempDir(), realmemcached.Address(realmemcached.FreePort())
	config := fmt.Sprintf(`{global: {scrape_interval: 1s}, scrape_configs: [{job_name: cache, static_configs: [
		{targets: ["%s"], labels: {namespace: shop, service: cache, pod: cache-0}}]}]}`, strings.Join(targets, `", "`))
	Expect(os.WriteFile(filepath.Join(dir, "config.yaml"), []byte(config), 0o600)).To(Succeed())
	session, err := gexec.Start(exec.CommandContext(context.Background(), "prometheus", "--config.file", filepath.Join(dir, "config.yaml"),
		"--storage.tsdb.path", dir, "--web.listen-address", address), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred(), "run the tests with make test, which provides Prometheus")
	DeferCleanup(func() { session.Kill().Wait() })
	client, err := api.NewClient(api.Config{Address: "http://" + address})
	Expect(err).NotTo(HaveOccurred())
	return prometheusv1.NewAPI(client)
}
