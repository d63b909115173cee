package proxy

import (
	"strconv"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/sizing"
	"github.com/example/memcached-operator/internal/traffic"
)

var hottestShareDesc = describe("hottest_key_share", "The share of a member's requests in the last 10 s that were for its hottest key.", "member")

// sampling is what the router notes of requests: some of all keys' for the hottest, and all of some keys' for the sizing.
type sampling struct {
	sampler traffic.Sampler
	// traced is 0 until a member has given one.
	traced sizing.Threshold
	batch  sizing.Batch
}

func (c *call) sample(reply *wire.Reply) {
	p, isRead, isFound := c.client.proxy, c.IsRetrieval(), reply.Outcome == wire.Found
	if p.sampler.Takes() {
		p.sampler.Add(traffic.Request{
			Key: c.Key, Client: c.client.peer, IsRead: isRead, IsHit: isRead && isFound,
			Member: int32(max(0, c.routed.Home())), Bytes: int32(c.routed.Size + reply.Size()), //nolint:gosec // Both are bounded.
		})
	}
	if !isFound && reply.Outcome != wire.Missing || c.routed.IsPeek {
		return
	}
	if isRead {
		p.batch.Reads++
	}
	if isRead && !isFound {
		p.batch.Misses++
	}
	if p.traced.Admits(c.routed.Hash) {
		c.trace(reply)
	}
}

func (c *call) trace(reply *wire.Reply) {
	p, isDone := c.client.proxy, reply.Outcome == wire.Found && !reply.IsConflict()
	access := sizing.Access{Hash: c.routed.Hash, At: p.now, Bytes: int32(c.routed.Size + len(reply.Value())), TTL: sizing.KeepsTTL} //nolint:gosec // It is bounded.
	ttl, setsTTL := c.SecondsToLive(p.started.Add(p.now))
	if setsTTL {
		access.TTL = ttl
	}
	switch {
	case c.IsRetrieval() && isDone:
		access.Kind = sizing.Hit
	case c.IsRetrieval():
		access.Kind = sizing.Miss
	case reply.IsConflict():
		return
	case c.Verb == wire.Delete || c.Verb == wire.MetaDelete || isDone && ttl < 0:
		access.Kind = sizing.Remove
	case isDone && setsTTL && c.Verb.HasValue():
		access.Kind = sizing.Store
	default:
		access.Kind = sizing.Use
	}
	p.batch.Add(access)
}

// TakeTrace returns what has been traced since the last call, and the router's time. It goes on under a threshold,
// in the memory of a batch that is no longer needed.
func (p *Proxy) TakeTrace(threshold sizing.Threshold, spare sizing.Batch) (batch sizing.Batch, now time.Duration) {
	p.poller.Await(func() {
		batch, now = p.batch, p.now
		p.batch, p.traced = sizing.Batch{Accesses: spare.Accesses[:0]}, threshold
	})
	return batch, now
}

// Recent returns the samples of the last seconds.
func (p *Proxy) Recent() (recent traffic.Recent) {
	p.poller.Await(func() { recent = p.sampler.Recent() })
	return recent
}

// collectHottest counts beside the loop, where it delays no request.
func (p *Proxy) collectHottest(metrics chan<- prometheus.Metric) {
	for member, share := range p.Recent().HottestShares() {
		metrics <- prometheus.MustNewConstMetric(hottestShareDesc, prometheus.GaugeValue, share, strconv.Itoa(int(member)))
	}
}
