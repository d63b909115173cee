package resources

import (
	"regexp"
	"slices"
	"strings"

	monitoringv1 "github.com/prometheus-operator/prometheus-operator/pkg/apis/monitoring/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// fleetJob selects what config/prometheus/scrape-config.yaml scrapes.
const fleetJob = `job="memcached"`

// These match as far as the place where more labels go: "sum(", and "sum by (" or "on (".
var (
	totalAggregation = regexp.MustCompile(`\b(sum|min|max|avg|count)\(`)
	labelList        = regexp.MustCompile(`\b(by|on) \(`)
)

// FleetRules are the alerts of every cache at once, for a Prometheus that reads a rules file.
func FleetRules() monitoringv1.PrometheusRuleSpec {
	group := monitoringv1.RuleGroup{Name: "memcached"}
	for _, alert := range slices.Concat(alerts, routerAlerts) {
		group.Rules = append(group.Rules, monitoringv1.Rule{
			Alert:  alert.name,
			Expr:   intstr.FromString(forEveryCache(alert.expression)),
			For:    new(alert.after),
			Labels: map[string]string{"severity": alert.severity},
			Annotations: map[string]string{
				"summary":     strings.NewReplacer("$size", "the", "$routers", "the").Replace(alert.summary),
				"runbook_url": runbookURL + strings.ToLower(alert.name),
			},
		})
	}
	return monitoringv1.PrometheusRuleSpec{Groups: []monitoringv1.RuleGroup{group}}
}

// forEveryCache turns one cache's expression into one that has a result for each namespace and service.
func forEveryCache(expression string) string {
	expression = labelList.ReplaceAllString(expression, "$1 (namespace, service, ")
	expression = totalAggregation.ReplaceAllString(expression, "$1 by (namespace, service) (")

	// A rules file knows no spec, so it expects as many pods to serve as Prometheus has found.
	for variable, container := range map[string]string{"$size": cachev1alpha1.ContainerName, "$routers": cachev1alpha1.RouterContainerName} {
		if strings.Contains(expression, variable) {
			found := `count by (namespace, service) (up{$cache,container="` + container + `"})`
			expression = strings.NewReplacer(variable, found, "vector(0)", "0 * "+found).Replace(expression)
		}
	}
	if strings.Contains(expression, "${holder}") {
		expression = "(" + strings.ReplaceAll(expression, "${holder}", "agent") + ") or (" + strings.ReplaceAll(expression, "${holder}", "router") + ")"
	}
	return strings.ReplaceAll(expression, "$cache", fleetJob)
}
