package proxy

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/router/route"
)

// SinceLastNewcomer is how long ago a client last made its first request. A probe makes none.
func (p *Proxy) SinceLastNewcomer() (since time.Duration) {
	p.poller.Await(func() { since = p.now - p.lastNewcomer })
	return since
}

// ReachesMember reports whether any is of use to the clients.
func (p *Proxy) ReachesMember() (reaches bool) {
	p.poller.Await(func() { reaches = slices.ContainsFunc(p.route.Targets(), (*route.Target).IsUp) })
	return reaches
}

// ReachesEveryMember reports whether none is down.
func (p *Proxy) ReachesEveryMember() (reaches bool) {
	p.poller.Await(func() {
		reaches = !slices.ContainsFunc(p.route.Targets(), func(t *route.Target) bool { return !t.IsUp() })
	})
	return reaches
}

// Drain closes each connection for writing, as soon as it is between requests. A write that still arrives
// is applied, like that of a client which has hung up.
func (p *Proxy) Drain() {
	p.poller.Await(func() {
		p.isDraining = true
		for c := range p.clients {
			c.schedule()
		}
	})
}

// IsDrained reports whether there is no client left, and nothing that a member is yet to be told.
func (p *Proxy) IsDrained() (drained bool) {
	p.poller.Await(func() { drained = len(p.clients) == 0 && p.route.IsIdle() })
	return drained
}
