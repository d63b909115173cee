package proxy

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/contract"
)

// Routers publish the outcomes of moves, since the pod that gave its items is gone before a scrape.
var (
	movingDesc      = describe("moving", "Whether a move is in progress.")
	movesDesc       = describe("moves_total", "Moves that ended while this router ran.", "result")
	moveItemsDesc   = describe("last_move_items", "The items that the last move carried.")
	moveBytesDesc   = describe("last_move_bytes", "The bytes that the last move carried.")
	moveSecondsDesc = describe("last_move_seconds", "How long the last move took.")
	moveDroppedDesc = describe("last_move_dropped_items", "The items that the last move cost.", "reason")
)

func (c *counts) noteMove(last *contract.MoveOutcome) {
	if c.moves == nil {
		c.moves = map[contract.Result]uint64{contract.Warm: 0, contract.Partial: 0, contract.Empty: 0}
	} else if last != nil && last.Began != c.lastMove {
		c.moves[last.Result()]++
	}
	if last != nil {
		c.lastMove = last.Began
	}
}

func (p *Proxy) collectMoves() (metrics []prometheus.Metric) {
	gauge := func(desc *prometheus.Desc, value float64, labels ...string) {
		metrics = append(metrics, prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, value, labels...))
	}
	for result, count := range p.counts.moves {
		metrics = append(metrics, prometheus.MustNewConstMetric(movesDesc, prometheus.CounterValue, float64(count), string(result)))
	}
	if p.route.Table().Move == nil {
		gauge(movingDesc, 0)
	} else {
		gauge(movingDesc, 1)
	}
	if last := p.route.Table().LastMove; last != nil {
		gauge(moveItemsDesc, float64(last.Items))
		gauge(moveBytesDesc, float64(last.Bytes))
		gauge(moveSecondsDesc, last.Duration().Seconds())
		for _, loss := range last.Losses() {
			gauge(moveDroppedDesc, float64(loss.Items), loss.Reason)
		}
	}
	return metrics
}
