package child

import (
	"context"
	"maps"
	"slices"
	"strconv"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/memcached"
)

// While a dump waits for its reader, the crawler holds a lock. A stop needs that lock, and so does
// "lru_crawler disable", which until it has it hangs every client of one worker thread.

const crawlerThread = "mc-itemcrawler"

// hangsUpWhenInterrupted reports whether a release closes a dump's connection when a signal interrupts
// its wait for the reader. An earlier one skips items instead, and waits on to say that the dump is complete.
func hangsUpWhenInterrupted(version string) bool {
	return memcached.IsAtLeast(version, "1.6.26")
}

// cutOffDumps ends any dump that has to wait for its reader, until ctx ends. SIGHUP does no harm
// otherwise: memcached only reloads the credentials that it has.
func (p *Process) cutOffDumps(ctx context.Context) {
	crawler := p.threadsNamed(crawlerThread)
	for tick := time.Tick(2 * time.Millisecond); ; {
		select {
		case <-tick:
			p.interrupt(crawler, syscall.SIGHUP)
		case <-ctx.Done():
			return
		}
	}
}

// awaitNoDump fails if a dump outlasts ctx.
func (p *Process) awaitNoDump(ctx context.Context) error {
	for tick := time.Tick(20 * time.Millisecond); ; {
		if dumping, err := p.isDumping(ctx); err != nil || !dumping {
			return err
		}
		select {
		case <-tick:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

// isDumping also holds for a watch during a crawl of memcached's own, which it cannot tell from a dump.
func (p *Process) isDumping(ctx context.Context) (bool, error) {
	stats, err := p.Admin.Stats(ctx, "")
	if err != nil || stats["lru_crawler_running"] != "1" {
		return false, err
	}
	conns, err := p.Admin.Stats(ctx, "conns")
	return slices.Contains(slices.Collect(maps.Values(conns)), "conn_watch"), err
}

// awaitHashTable waits until the hash table is not due to grow, as it can be after a dump has held it up.
// To grow it memcached takes the crawler's lock and then waits for every worker, so a worker that is
// disabling the crawler at that moment deadlocks it.
func (p *Process) awaitHashTable(ctx context.Context) {
	// It grows once a second, unless that is turned off.
	ctx, cancel := context.WithTimeout(ctx, 4*time.Second)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
		stats, err := p.Admin.Stats(ctx, "")
		items, _ := strconv.ParseUint(stats["curr_items"], 10, 64)
		power, _ := strconv.ParseUint(stats["hash_power_level"], 10, 6)
		if err != nil || items <= 3<<power/2 {
			return
		}
	}
}

// disableCrawler lets a running crawl finish, but no other start.
func (p *Process) disableCrawler(ctx context.Context) {
	_, _ = p.Admin.Do(ctx, "lru_crawler disable")
}
