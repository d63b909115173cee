package member

import (
	"context"
	"math/rand/v2"
	"slices"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/table"
)

// In an update from 0.2.0, an agent speaks for old members, whose own agents order no writes. Each is a run
// like its own, whose memcached happens to be in another pod. So the update is an ordinary move.

// adopt has a run for each of these, and for no other once that has handed over.
func (m *member) adopt(wanted []contract.Adoptee) {
	for _, adoptee := range wanted {
		if m.adoptees[adoptee] == nil {
			ctx, stop := context.WithCancel(m.ctx)
			m.adoptees[adoptee] = stop
			go pod.Redial(ctx, m.log.With("pod", adoptee.UID), func() error { return m.speakFor(ctx, adoptee) })
		}
	}
	for adoptee, stop := range m.adoptees {
		at := slices.IndexFunc(m.runs, func(r *run) bool { return r.greeting.UID == adoptee.UID })
		if slices.Contains(wanted, adoptee) || at >= 0 && m.runs[at].replica.IsNeeded() {
			continue
		}
		if at >= 0 {
			m.runs[at].end(nil)
		}
		stop()
		delete(m.adoptees, adoptee)
	}
	m.wanted = wanted
}

// speakFor runs beside the loop, and returns when the run has ended.
func (m *member) speakFor(ctx context.Context, adoptee contract.Adoptee) error {
	keys, err := pod.ReadKeys(m.config.KeysDir)
	if err != nil {
		return err
	}
	conn, err := control.Dial(ctx, keys, control.Address(adoptee.IP), contract.GreetingProtocol, pod.DialTimeout)
	if err != nil {
		return err
	}
	greeting, err := control.Greet(ctx, conn, adoptee.UID)
	if err != nil {
		return err
	}
	greeting.Host = adoptee.IP
	// An update is over long before the cache's keys have changed twice.
	client, err := pod.MemberClient(m.config.KeysDir, greeting)
	if err != nil {
		return err
	}
	defer client.Close()
	adopted, err := m.openRun(ctx, table.Run(rand.Uint64()), greeting, client) //nolint:gosec // It is a name, and no secret.
	if err != nil {
		return err
	}
	ended := make(chan error, 1)
	adopted.lost = func(cause error) { ended <- cause }
	m.poller.Await(func() {
		if err = ctx.Err(); err != nil {
			adopted.Stream.Close(&m.pool)
		} else {
			err = m.addRun(adopted)
		}
	})
	if err != nil {
		return err
	}
	return <-ended
}
