package proxy

import (
	"bytes"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached/wire"
)

// The table can make a login or TLS optional, so that clients can take them up one by one. Requiring them again
// closes only the connections that do without.

var (
	unsecuredDesc      = describe("unsecured_connections", "Connections that have used the cache with no login, or with no TLS.", "lacks")
	unsecuredTotalDesc = describe("unsecured_connections_total", "The same, with those that have closed.", "lacks")
)

// security is what a client has shown.
type security struct {
	// lacksTLS is not set on the port that is meant for plaintext.
	lacksTLS, isLoggedIn, hasUsedCache bool
	// login is the digest of its last login. user names whose that is, and is "" for the cache's own.
	login, user string
}

func (s security) addTo(counts *contract.Unsecured) {
	if s.hasUsedCache && !s.isLoggedIn {
		counts.NoLogin++
	}
	if s.hasUsedCache && s.lacksTLS {
		counts.NoTLS++
	}
}

type securityCounts struct {
	noLogin, noTLS uint64
	// closed are those that have closed since the last report, without which that would miss clients that connect for each request.
	closed contract.Unsecured
}

func (c *client) followSettings() {
	p, settings := c.proxy, c.proxy.settings
	c.parser.Locked = p.Accepts != nil && !settings.OptionalLogin && !c.isLoggedIn
	if c.parser.Locked && c.hasUsedCache || c.lacksTLS && p.HasTLS && !settings.OptionalTLS {
		c.close()
	}
}

// findLogin is for one in text, which looks like a set wherever a client may do without. A mistaken one must not be
// stored, since it has the password, or nearly.
func (c *client) findLogin(next *call) {
	if c.isLoggedIn || c.hasUsedCache || c.proxy.Accepts == nil {
		return
	}
	username, password := next.AsLogin()
	if len(password) == 0 {
		return
	}
	isTwoWords := len(bytes.TrimSpace(next.Value)) <= len(username)+1+len(password)
	if _, _, isRight := c.proxy.identify(username, password); isRight || isTwoWords && c.proxy.isHalfRight(username, bytes.TrimSpace(password)) {
		next.Verb, next.Key, next.Value = wire.Login, append(next.Key[:0], username...), password
	}
}

func (c *client) noteUse() {
	var first contract.Unsecured
	c.hasUsedCache = true
	c.addTo(&first)
	c.proxy.counts.noLogin += uint64(first.NoLogin) //nolint:gosec // It is 0 or 1.
	c.proxy.counts.noTLS += uint64(first.NoTLS)     //nolint:gosec // As above.
}

func (p *Proxy) countUnsecured(counts contract.Unsecured) contract.Unsecured {
	for c := range p.clients {
		c.addTo(&counts)
	}
	return counts
}

func (p *Proxy) collectSecurity() []prometheus.Metric {
	open := p.countUnsecured(contract.Unsecured{})
	return []prometheus.Metric{
		prometheus.MustNewConstMetric(unsecuredDesc, prometheus.GaugeValue, float64(open.NoLogin), "login"),
		prometheus.MustNewConstMetric(unsecuredDesc, prometheus.GaugeValue, float64(open.NoTLS), "tls"),
		prometheus.MustNewConstMetric(unsecuredTotalDesc, prometheus.CounterValue, float64(p.counts.noLogin), "login"),
		prometheus.MustNewConstMetric(unsecuredTotalDesc, prometheus.CounterValue, float64(p.counts.noTLS), "tls"),
	}
}
