package proxy

import (
	"strconv"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/router/route"
)

var (
	copiesDesc       = describe("member_copies", "The member's copies that are in sync.", "member")
	wantedCopiesDesc = describe("wanted_copies", "The copies that each member should have.")
	failoversDesc    = describe("failovers_total", "Primaries that failed while this router ran, and had a follower to take over.")
	hitBytesDesc     = describe("hit_bytes_total", "The bytes of hits, by whether they came from the router's own zone.", "zone")
)

type copyCounts struct {
	sameZoneBytes, otherZoneBytes uint64
	// failovers are those since the first table. tableFailovers is the last table's own count, once there is one.
	failovers      int64
	tableFailovers *int64
}

// countHit takes the copy that answered, or nil. A cluster without zones has nothing to count.
func (p *Proxy) countHit(from *route.Target, reply *wire.Reply) {
	switch {
	case reply.Outcome != wire.Found || from == nil || from.Zone == "":
	case p.route.IsInZone(from):
		p.counts.sameZoneBytes += uint64(reply.Size()) //nolint:gosec // It is a length.
	default:
		p.counts.otherZoneBytes += uint64(reply.Size()) //nolint:gosec // It is a length.
	}
}

func (c *copyCounts) noteFailovers(inTable int64) {
	if c.tableFailovers != nil {
		c.failovers += max(0, inTable-*c.tableFailovers)
	}
	c.tableFailovers = &inTable
}

func (p *Proxy) collectCopies() []prometheus.Metric {
	current := p.route.Table()
	metrics := []prometheus.Metric{
		prometheus.MustNewConstMetric(wantedCopiesDesc, prometheus.GaugeValue, float64(max(1, current.Copies))),
		prometheus.MustNewConstMetric(failoversDesc, prometheus.CounterValue, float64(p.counts.failovers)),
		prometheus.MustNewConstMetric(hitBytesDesc, prometheus.CounterValue, float64(p.counts.sameZoneBytes), "same"),
		prometheus.MustNewConstMetric(hitBytesDesc, prometheus.CounterValue, float64(p.counts.otherZoneBytes), "other"),
	}
	for index, member := range current.Members[:current.Placement.Size] {
		metrics = append(metrics, prometheus.MustNewConstMetric(copiesDesc, prometheus.GaugeValue, float64(len(member.InSync())), strconv.Itoa(index)))
	}
	return metrics
}
