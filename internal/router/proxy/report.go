package proxy

import (
	"slices"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/router/route"
)

// countPeriod bounds how often a router's counts make the operator write a status.
const countPeriod = 10 * time.Second

var importHitsDesc = describe("import_hits_total", "Hits during an import, by whether a member or an old server gave them.", "source")

// reporting is what the operator has been told.
type reporting struct {
	reported contract.RouterReport
	isReady  bool
	// importHits are all so far, and countedHits those up to the time counted.
	importHits, countedHits contract.HitCounts
	counted                 time.Duration
}

func (p *Proxy) report() {
	report := p.route.Report()
	if report.Hits, report.Unsecured = p.reported.Hits, p.reported.Unsecured; p.now-p.counted >= countPeriod || p.counted == 0 {
		report.Hits, report.Unsecured = p.takeCounts()
	}
	for _, target := range p.route.Targets() {
		if port := memberOf(target).blockedPort(); port != 0 {
			if report.Blocked == nil {
				report.Blocked = map[contract.Run]int{}
			}
			report.Blocked[target.Run] = port
		}
	}
	if !report.Equal(p.reported) {
		p.reported = report
		p.Report(report)
	}
	if !p.isReady && p.reported.Epoch > 0 && !slices.ContainsFunc(p.route.Targets(), func(t *route.Target) bool { return !t.IsUp() && !t.IsDown() }) {
		p.isReady = true
		p.Ready()
	}
}

func (p *Proxy) takeCounts() (hits contract.HitCounts, unsecured contract.Unsecured) {
	current := p.route.Table()
	if current.IsCopying() {
		hits = contract.HitCounts{Members: p.importHits.Members - p.countedHits.Members, OldServers: p.importHits.OldServers - p.countedHits.OldServers}
	}
	if current.OptionalLogin || current.OptionalTLS {
		unsecured = p.countUnsecured(p.counts.closed)
	}
	p.counted, p.countedHits, p.counts.closed = p.now, p.importHits, contract.Unsecured{}
	return hits, unsecured
}

func (p *Proxy) collectImport() []prometheus.Metric {
	return []prometheus.Metric{
		prometheus.MustNewConstMetric(importHitsDesc, prometheus.CounterValue, float64(p.importHits.Members), "member"),
		prometheus.MustNewConstMetric(importHitsDesc, prometheus.CounterValue, float64(p.importHits.OldServers), "old_server"),
	}
}
