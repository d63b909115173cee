package proxy

import (
	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached/wire"
)

var (
	refusedDesc   = describe("refused_requests_total", "Requests that their login had no right to.", "cause")
	refusalLabels = map[wire.Refusal]string{wire.RefusedWrite: "read_only", wire.RefusedKey: "key_prefix", wire.RefusedFlush: "flush"}
)

// SetUsers gives open connections their users' new rights, and closes those of a user that is gone. A
// client can log in as a new user only after it.
func (p *Proxy) SetUsers(users contract.Users) {
	rights := map[string]*wire.Rights{}
	for _, user := range users {
		rights[user.Name] = &wire.Rights{ReadOnly: user.ReadOnly, KeyPrefixes: user.KeyPrefixes}
	}
	p.poller.Await(func() {
		p.users, p.rights = users, rights
		for c := range p.clients {
			if c.isLoggedIn && c.user == "" {
				// The cache's own login may have become a user's.
				c.user = p.userOf(c.login)
			}
			if c.parser.Rights = rights[c.user]; c.user != "" && c.parser.Rights == nil {
				c.close()
			}
		}
	})
}

// userOf is "" for a login that is no user's.
func (p *Proxy) userOf(digest string) string {
	for _, known := range p.users {
		if contract.Admits(known.Logins, digest) {
			return known.Name
		}
	}
	return ""
}

// identify checks a login. The users go first, so that a login which has just become a user's does not keep
// every right while it overlaps.
func (p *Proxy) identify(username, password []byte) (digest, user string, isAccepted bool) {
	digest = contract.DigestOfLogin(username, password)
	user = p.userOf(digest)
	return digest, user, user != "" || p.Accepts(username, password)
}

// isHalfRight tells a mistaken login from an ordinary value.
func (p *Proxy) isHalfRight(username, password []byte) bool {
	for _, known := range p.users {
		if known.Username == string(username) || contract.Admits(known.Logins, contract.DigestOfLogin([]byte(known.Username), password)) {
			return true
		}
	}
	return p.IsHalfRight(username, password)
}

func (c *call) logIn() {
	client, p := c.client, c.client.proxy
	if client.login, client.user, client.isLoggedIn = p.identify(c.Key, c.Value); !client.isLoggedIn {
		p.counts.failedLogins++
	}
	client.parser.Locked, client.parser.Rights = !client.isLoggedIn && !p.settings.OptionalLogin, p.rights[client.user]
	c.respond(func(out []byte) []byte { return c.AppendLogin(out, client.isLoggedIn) })
}

func (p *Proxy) collectRefusals() (metrics []prometheus.Metric) {
	for refusal, label := range refusalLabels {
		metrics = append(metrics, prometheus.MustNewConstMetric(refusedDesc, prometheus.CounterValue, float64(p.refused[refusal]), label))
	}
	return metrics
}
