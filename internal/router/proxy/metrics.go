package proxy

import (
	"slices"
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached/wire"
)

var latencyBounds = [...]time.Duration{
	100 * time.Microsecond, 250 * time.Microsecond, 500 * time.Microsecond, time.Millisecond, 2500 * time.Microsecond,
	5 * time.Millisecond, 10 * time.Millisecond, 25 * time.Millisecond, 100 * time.Millisecond, 250 * time.Millisecond, time.Second,
}

// counts are plain numbers, which a scrape reads from within the loop.
type counts struct {
	// members is by index, so that a series outlasts its member's pods.
	members                                   []memberCounts
	failedLogins, shedClients, postponedReads uint64
	copyCounts
	securityCounts
	// moves is nil until the first table. lastMove is when the last that they count began.
	moves    map[contract.Result]uint64
	lastMove int64
}

type memberCounts struct {
	reads, writes, hits, errors uint64
	latencies                   [len(latencyBounds) + 1]uint64
	waited                      time.Duration
}

func (c *counts) member(index int) *memberCounts {
	for len(c.members) <= index {
		c.members = append(c.members, memberCounts{})
	}
	return &c.members[index]
}

func (m *memberCounts) record(read bool, outcome wire.Outcome, latency time.Duration) {
	if read {
		m.reads++
	} else {
		m.writes++
	}
	if read && outcome == wire.Found {
		m.hits++
	} else if outcome == wire.Failed {
		m.errors++
	}
	bucket := 0
	for bucket < len(latencyBounds) && latency > latencyBounds[bucket] {
		bucket++
	}
	m.latencies[bucket]++
	m.waited += latency
}

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("memcached_router_"+name, help, labels, nil)
}

var (
	requestsDesc     = describe("requests_total", "Requests, with one for each key of a multiget.", "member", "kind")
	hitsDesc         = describe("hits_total", "Reads that found an item.", "member")
	errorsDesc       = describe("errors_total", "Requests that the member did not answer. Such a read is a miss.", "member")
	latencyDesc      = describe("request_duration_seconds", "The time from reading a request to having its reply.", "member")
	upDesc           = describe("member_up", "Whether the router is connected to the member's pod.", "member")
	owedDeletesDesc  = describe("owed_deletes", "Keys of failed writes, to be deleted when their members are back.")
	epochDesc        = describe("table_epoch", "The epoch of the table in use.")
	connectionsDesc  = describe("connections", "Clients that are connected.")
	bufferDesc       = describe("buffer_bytes", "The memory that requests and replies hold.")
	bufferLimitDesc  = describe("buffer_limit_bytes", "The memory that requests and replies may hold.")
	failedLoginsDesc = describe("failed_logins_total", "Logins that were refused.")
	shedClientsDesc  = describe("shed_connections_total", "Clients that were closed for holding memory that others needed.")
	postponedDesc    = describe("postponed_reads_total", "Hits that were read again, since they first came when there was no room for them.")
)

// Describe sends nothing, which leaves the collector unchecked.
func (p *Proxy) Describe(chan<- *prometheus.Desc) {}

// Collect sends the proxy's metrics.
func (p *Proxy) Collect(metrics chan<- prometheus.Metric) {
	var collected []prometheus.Metric
	p.poller.Await(func() { collected = p.collect() })
	for _, metric := range collected {
		metrics <- metric
	}
	p.collectHottest(metrics)
}

func (p *Proxy) collect() (metrics []prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value int, labels ...string) {
		metrics = append(metrics, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...))
	}
	counter := func(desc *prometheus.Desc, value uint64, labels ...string) {
		metrics = append(metrics, prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...))
	}
	gauge(owedDeletesDesc, p.route.PendingDeletes())
	gauge(connectionsDesc, len(p.clients))
	gauge(bufferDesc, p.pool.Held)
	gauge(bufferLimitDesc, p.BufferBytes)
	counter(failedLoginsDesc, p.counts.failedLogins)
	counter(shedClientsDesc, p.counts.shedClients)
	counter(postponedDesc, p.counts.postponedReads)
	current := p.route.Table()
	if gauge(epochDesc, int(current.Epoch)); current.Epoch == 0 {
		return metrics
	}
	metrics = slices.Concat(metrics, p.collectMoves(), p.collectCopies(), p.collectSecurity(), p.collectRefusals(), p.collectImport())
	for index := range current.Placement.Size {
		up := 0
		if p.counts.member(index); p.route.Primary(index) != nil && p.route.Primary(index).IsUp() {
			up = 1
		}
		gauge(upDesc, up, strconv.Itoa(index))
	}
	for index, counted := range p.counts.members {
		label := strconv.Itoa(index)
		counter(requestsDesc, counted.reads, label, "read")
		counter(requestsDesc, counted.writes, label, "write")
		counter(hitsDesc, counted.hits, label)
		counter(errorsDesc, counted.errors, label)
		buckets, within := map[float64]uint64{}, uint64(0)
		for i, bound := range latencyBounds {
			within += counted.latencies[i]
			buckets[bound.Seconds()] = within
		}
		metrics = append(metrics, prometheus.MustNewConstHistogram(latencyDesc, counted.reads+counted.writes, counted.waited.Seconds(), buckets, label))
	}
	return metrics
}
