package child

import (
	"context"
	"net"
	"syscall"
	"time"
)

// quiesceTimeout bounds the wait for background work, during which memcached still serves.
const quiesceTimeout = 10 * time.Second

// Quiesce ends the background work that a graceful stop would wait for: a crawl, which can take
// seconds, or for ever if it is a dump that is not read, and a page's move between classes, in
// which the stop can hang. It reports whether both are over.
func (p *Process) Quiesce(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, quiesceTimeout)
	defer cancel()
	if _, err := p.Admin.Do(ctx, "slabs automove 0"); err != nil {
		return false
	}
	stats, err := p.Admin.Stats(ctx, "")
	if err != nil {
		return false
	}
	p.leftDump.Store(false)
	if hangsUpWhenInterrupted(stats["version"]) {
		go p.cutOffDumps(ctx)
	}
	if p.awaitNoDump(ctx) != nil {
		p.leftDump.Store(true)
		return false
	}
	p.awaitHashTable(ctx)
	p.disableCrawler(ctx)
	for ctx.Err() == nil {
		stats, err := p.Admin.Stats(ctx, "")
		if err != nil || stats["slab_reassign_running"] != "1" && stats["lru_crawler_running"] != "1" {
			return err == nil
		}
		time.Sleep(2 * time.Millisecond)
	}
	return false
}

// StopGracefully has memcached save its memory file and exit, and hurries it until it has or ctx ends.
// Left alone it would sleep twice, for up to 1.7 s.
func (p *Process) StopGracefully(ctx context.Context) {
	if p.leftDump.Load() {
		// The stop does not wait for a disabled crawler, so a dump that still moves is left behind.
		p.disableCrawler(ctx)
	}
	// These sleep between rounds of their work.
	sleepers := p.threadsNamed("mc-lrumaint", "mc-idletimeout", "mc-log")
	p.Signal(syscall.SIGUSR1)
	for hurry := time.Tick(time.Millisecond); ; {
		// The main thread sees the signal only when it next has an event.
		if conn, err := new(net.Dialer).DialContext(ctx, "tcp", p.Admin.Address); err == nil {
			_ = conn.Close()
		}
		select {
		case <-hurry:
			p.interrupt(sleepers, syscall.SIGUSR1)
		case <-p.done:
			return
		case <-ctx.Done():
			return
		}
	}
}
