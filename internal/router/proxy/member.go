package proxy

import (
	"context"
	"log/slog"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/router/route"
	"github.com/example/memcached-operator/internal/socket"
)

// pollAfter is well within the route's patience.
const pollAfter = 100 * time.Millisecond

// blockedAfter is longer than a network takes to apply its policies to a new pod.
const blockedAfter = 10 * time.Second

// member is the route.Link to a run of the table. One connection carries all requests for its agent, and
// another all reads of its memcached.
type member struct {
	proxy  *Proxy
	target *route.Target
	log    *slog.Logger
	// stop ends the dialling for good.
	stop context.CancelFunc
	// greeting is the same on every connection to one run.
	greeting contract.Greeting

	agent, memcached connection
	// connected is when both were last seen open, or else when the dialling began.
	connected time.Duration
	reads
}

func memberOf(target *route.Target) *member { return target.Link().(*member) }

func (p *Proxy) newMember(target *route.Target) route.Link {
	ctx, stop := context.WithCancel(context.Background())
	m := &member{proxy: p, target: target, log: p.Log.With("pod", target.Pod, "ip", target.IP), stop: stop, connected: p.now}
	m.agent = connection{proxy: p, parse: m.parseMessages, progressed: m.agentProgressed, lost: func() { p.route.AgentClosed(target) }}
	m.memcached = connection{proxy: p, parse: m.parseReplies, progressed: m.memcachedProgressed, lost: m.loseMemcached}
	var dialMemcached sync.Once
	run := target.Copy
	go pod.Redial(ctx, m.log, func() error {
		conn, greeting, err := p.Dialer.DialAgent(ctx, run)
		if err != nil {
			return err
		}
		m.agent.use(ctx, conn, func() {
			m.greeting = greeting
			p.route.AgentOpened(target)
			dialMemcached.Do(func() { go m.keepMemcachedOpen(ctx, greeting) })
		})
		return nil
	})
	return m
}

func (m *member) keepMemcachedOpen(ctx context.Context, greeting contract.Greeting) {
	pod.Redial(ctx, m.log, func() error {
		conn, err := m.proxy.Dialer.DialMemcached(ctx, greeting)
		if err == nil {
			m.memcached.use(ctx, conn, func() { m.proxy.route.MemcachedOpened(m.target) })
		}
		return err
	})
}

func (m *member) CloseAgent() { m.agent.close((*socket.Stream).Reset) }

func (m *member) Stop() {
	m.stop()
	m.agent.close((*socket.Stream).Linger)
	m.CloseMemcached()
}

// poll reads what has come. Among thousands of busy clients, a member's own event can be many turns away.
func (m *member) poll() {
	for _, c := range []*connection{&m.agent, &m.memcached} {
		if c.IsOpen() && m.proxy.now-c.read > pollAfter && len(m.proxy.clients) >= socket.EventsPerTurn/2 {
			c.Ready(socket.Readable)
		}
	}
	if m.agent.IsOpen() && m.memcached.IsOpen() {
		m.connected = m.proxy.now
	}
	m.checkStats()
}

// blockedPort is one that has taken no connection for a while, or 0.
func (m *member) blockedPort() int {
	switch {
	case m.proxy.now-m.connected < blockedAfter:
		return 0
	case !m.agent.IsOpen():
		return contract.ControlPort
	case !m.memcached.IsOpen():
		return m.greeting.Port
	}
	return 0
}
