package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"slices"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
)

const (
	keys           = 30_000
	readsPerSecond = 2000
	readsPerWrite  = 10
)

// application reads through its cache, stores what it misses, and now and then changes a value.
type application struct {
	host     string
	resolver *net.Resolver
	servers  *memcache.ServerList
	client   *memcache.Client
	// versions is the database. An item's flags hold its version.
	versions      [keys]uint32
	failed, stale int
}

func newApplication(host string) *application {
	servers := new(memcache.ServerList)
	return &application{host: host, servers: servers, client: memcache.NewFromSelector(servers), resolver: &net.Resolver{
		PreferGo: true, Dial: func(ctx context.Context, network, _ string) (net.Conn, error) {
			return new(net.Dialer).DialContext(ctx, network, net.JoinHostPort(os.Getenv("CLUSTER_DNS"), "53"))
		},
	}}
}

func (a *application) findServers(ctx context.Context) error {
	addresses, err := a.resolver.LookupHost(ctx, a.host)
	if err != nil {
		return err
	}
	slices.Sort(addresses)
	for i, address := range addresses {
		addresses[i] = net.JoinHostPort(address, "11211")
	}
	return a.servers.SetServers(addresses...)
}

func name(key int) string { return fmt.Sprint("demo:", key) }

func (a *application) store(key int) error {
	return a.client.Set(&memcache.Item{Key: name(key), Value: make([]byte, 1000), Flags: a.versions[key]})
}

func (a *application) fill(ctx context.Context) error {
	for key := range keys {
		for err := a.store(key); err != nil; err = a.store(key) {
			if ctx.Err() != nil {
				return err
			}
			time.Sleep(sample)
			_ = a.findServers(ctx)
		}
	}
	return nil
}

// runFor returns the hit ratio.
func (a *application) runFor(duration time.Duration) float64 {
	var reads, hits int
	for began := time.Now(); time.Since(began) < duration; reads++ {
		key := rand.IntN(keys) //nolint:gosec // It picks a key, not a secret.
		item, err := a.client.Get(name(key))
		switch {
		case err == nil && item.Flags < a.versions[key]:
			a.stale++
			fallthrough
		case err == nil:
			hits++
		case !errors.Is(err, memcache.ErrCacheMiss):
			a.failed++
		}
		changes := reads%readsPerWrite == 0
		if changes {
			a.versions[key]++
		}
		if (changes || err != nil) && a.store(key) != nil {
			a.failed++
		}
		time.Sleep(time.Until(began.Add(time.Duration(reads) * time.Second / readsPerSecond)))
	}
	return float64(hits) / float64(reads)
}
