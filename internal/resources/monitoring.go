package resources

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

const runbookURL = "https://github.com/example/memcached-operator/blob/main/docs/monitoring.md#"

// alert is a rule in which $cache stands for the labels of one cache's series, $size for its number of pods, and
// ${holder} for the program that holds its Secrets.
type alert struct {
	name, severity string
	after          monitoringv1.Duration
	expression     string
	summary        string
}

var alerts = []alert{
	{
		"MemcachedMemberDown", "critical", "5m",
		`(sum(memcached_up{$cache}) or vector(0)) < $size`,
		"Only {{ $value }} of $size pods serve.",
	},
	{
		"MemcachedEvictingFreshItems", "warning", "15m",
		`min by (pod) (memcached_slab_items_evicted_time_seconds{$cache} and rate(memcached_slab_items_evicted_total{$cache}[5m]) > 0) < 300`,
		"{{ $labels.pod }} evicts items that were used {{ $value }} s before.",
	},
	{
		"MemcachedConnectionsNearLimit", "warning", "5m",
		`max by (pod) (memcached_current_connections{$cache} / memcached_max_connections{$cache}) > 0.8`,
		"{{ $labels.pod }} has {{ $value | humanizePercentage }} of its connections in use.",
	},
	{
		// A fifth of its life is less than cert-manager leaves when it renews, however short that life is.
		"MemcachedCertificateExpiring", "warning", "15m",
		`min(memcached_${holder}_certificate_not_after_timestamp_seconds{$cache} - time() < clamp_max(` +
			`(memcached_${holder}_certificate_not_after_timestamp_seconds{$cache} - memcached_${holder}_certificate_not_before_timestamp_seconds{$cache}) / 5, 14 * 86400))`,
		"The served certificate expires in {{ $value | humanizeDuration }}.",
	},
	{
		"MemcachedSecretRefused", "warning", "5m",
		`min by (secret) (memcached_${holder}_secret_valid{$cache}) == 0`,
		"The {{ $labels.secret }} Secret cannot be used, so its last good version is.",
	},
	{
		// A pod publishes its handover for as long as it lives, so only a new series counts.
		"MemcachedItemsLost", "warning", "0m",
		`sum by (result) (increase(memcached_router_moves_total{$cache,result!="warm"}[15m]) > 0 or ` +
			`(memcached_agent_handover_info{$cache,result!="warm"} unless memcached_agent_handover_info{$cache} offset 15m))`,
		"A move or a handover in the last 15 minutes was {{ $labels.result }}.",
	},
}

var routerAlerts = []alert{
	{
		"MemcachedRouterDown", "critical", "5m",
		`(count(memcached_router_table_epoch{$cache} > 0) or vector(0)) < $routers`,
		"Only {{ $value }} of $routers routers serve.",
	},
	{
		"MemcachedMemberShortOfCopies", "warning", "15m",
		`max by (member) (memcached_router_member_copies{$cache} < ignoring (member) group_left memcached_router_wanted_copies{$cache})`,
		"Member {{ $labels.member }} has only {{ $value }} of its copies in sync.",
	},
	{
		"MemcachedRouterErrors", "warning", "5m",
		`sum by (member) (rate(memcached_router_errors_total{$cache}[5m])) / sum by (member) (rate(memcached_router_requests_total{$cache}[5m])) > 0.01`,
		"Member {{ $labels.member }} leaves {{ $value | humanizePercentage }} of its requests unanswered.",
	},
	{
		// Each router's share counts by its part of the member's requests.
		"MemcachedHotKey", "warning", "10m",
		`sum by (member) (memcached_router_hottest_key_share{$cache} * on (pod, member) sum by (pod, member) (rate(memcached_router_requests_total{$cache}[5m]))) / ` +
			`(sum by (member) (rate(memcached_router_requests_total{$cache}[5m])) > 1000) > 0.25`,
		"One key has {{ $value | humanizePercentage }} of the requests of member {{ $labels.member }}.",
	},
	{
		"MemcachedRouterConnectionsNearLimit", "warning", "5m",
		`max by (pod) (memcached_router_connections{$cache} / memcached_router_max_connections{$cache}) > 0.8`,
		"{{ $labels.pod }} has {{ $value | humanizePercentage }} of its connections in use.",
	},
}

// serviceMonitor has Prometheus scrape each pod. It is nil without metrics, or without its kind.
func (b *builder) serviceMonitor() *monitoringv1.ServiceMonitor {
	if !b.spec.Metrics.Enabled || !b.env.Monitoring.ServiceMonitors {
		return nil
	}
	endpoint := monitoringv1.Endpoint{Port: metricsPortName}
	if b.isRouted() {
		// The alerts and the dashboard know a cache by the name of its own Service.
		endpoint.RelabelConfigs = []monitoringv1.RelabelConfig{{Action: "replace", TargetLabel: "service", Replacement: new(ServiceName(b.owner))}}
	}
	return &monitoringv1.ServiceMonitor{
		ObjectMeta: b.objectMeta(b.owner.Name, cachev1alpha1.Metadata{Labels: b.spec.Metrics.Labels}),
		Spec: monitoringv1.ServiceMonitorSpec{
			// Of the cache's Services, only the pods' own has this port.
			Selector:  *b.labelSelector(),
			Endpoints: []monitoringv1.Endpoint{endpoint},
		},
	}
}

// prometheusRule holds the cache's alerts. It is nil without metrics, or without its kind.
func (b *builder) prometheusRule() *monitoringv1.PrometheusRule {
	if !b.spec.Metrics.Enabled || !b.env.Monitoring.PrometheusRules {
		return nil
	}
	service := ServiceName(b.owner)
	rules, holder := alerts, "agent"
	if b.isRouted() {
		rules, holder = slices.Concat(alerts, routerAlerts), "router"
	}
	fill := strings.NewReplacer(
		"$cache", fmt.Sprintf("namespace=%q,service=%q", b.owner.Namespace, service),
		"$size", strconv.Itoa(int(Size(b.owner)*Copies(b.owner))),
		"$routers", strconv.Itoa(int(b.routers())),
		"${holder}", holder,
	).Replace
	group := monitoringv1.RuleGroup{Name: "memcached"}
	for _, alert := range rules {
		group.Rules = append(group.Rules, monitoringv1.Rule{
			Alert:       alert.name,
			Expr:        intstr.FromString(fill(alert.expression)),
			For:         new(alert.after),
			Labels:      map[string]string{"severity": alert.severity, "namespace": b.owner.Namespace, "service": service},
			Annotations: map[string]string{"summary": fill(alert.summary), "runbook_url": runbookURL + strings.ToLower(alert.name)},
		})
	}
	return &monitoringv1.PrometheusRule{
		ObjectMeta: b.objectMeta(b.owner.Name, cachev1alpha1.Metadata{Labels: b.spec.Metrics.Labels}),
		Spec:       monitoringv1.PrometheusRuleSpec{Groups: []monitoringv1.RuleGroup{group}},
	}
}
