package member

import (
	"context"
	"fmt"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/table"
)

const (
	retryPause = 100 * time.Millisecond
	// revivalLimit outlasts memcached's queue of reads to note, each of which can bring a flushed item back.
	revivalLimit = 1500 * time.Millisecond
	// maxHeaderBytes is more than memory holds of an item whose value is in extstore.
	maxHeaderBytes = 1 << 10
)

// List tries until it succeeds: memcached lists nothing during a crawl of its own, or while its hash table grows.
func (r *run) List(asked replica.Listing) {
	r.stopListing()
	ctx, stop := context.WithCancel(r.ctx)
	r.stopListing = stop
	go func() {
		for ctx.Err() == nil {
			listed, err := r.list(ctx, asked)
			r.member.poller.Post(func() { r.noteListing(ctx, listed, err) })
			if err == nil {
				return
			}
			time.Sleep(retryPause)
		}
	}()
}

func (r *run) noteListing(ctx context.Context, listed *keys, err error) {
	switch {
	case ctx.Err() != nil && err == nil:
		listed.Close()
	case ctx.Err() != nil:
	case err == nil:
		r.blocked = ""
		r.replica.Listed(listed)
	case r.blocked != err.Error():
		r.blocked = err.Error()
		r.log.Info("Cannot list the keys yet", "reason", r.blocked)
	}
}

// list runs beside the loop.
func (r *run) list(ctx context.Context, asked replica.Listing) (*keys, error) {
	deadline := time.Now().Add(asked.TimeLeft)
	now, err := readMemory(ctx, r.client)
	if asked.AfterFlush {
		// Two rounds of the LRU thread have emptied that queue.
		for began, first := time.Now(), now.juggles; err == nil && now.juggles < first+2 && time.Since(began) < revivalLimit; {
			time.Sleep(5 * time.Millisecond)
			now, err = readMemory(ctx, r.client)
		}
	}
	if err != nil {
		return nil, err
	}
	listed, wanted, total, err := r.spoolKeys(ctx, r.client, now, func(key []byte) bool { return asked.Wanted(table.Hash(key)) })
	if err != nil {
		return nil, err
	}
	if asked.Fits == nil {
		listed.schedule = newSchedule(listed.spool.newestFirst(), 1, time.Time{})
		return listed, nil
	}
	listed.schedule = newSchedule(listed.spool.newestFirst(), asked.Fits(wanted, total), deadline)
	if r.disk != nil {
		listed.closed = r.disk.borrowToGive(r.ctx)
	}
	return listed, nil
}

// spoolKeys returns keys that have no schedule yet, with the memory of their items and of all.
func (r *run) spoolKeys(ctx context.Context, from *memcached.Client, now memory, isWanted func(key []byte) bool) (_ *keys, wanted, total int64, _ error) {
	into, err := newSpool(r.member.config.StateDir)
	if err != nil {
		return nil, 0, 0, err
	}
	err = from.Dump(ctx, func(item *memcached.DumpedItem) error {
		chunk := now.classes[item.Class].ChunkBytes
		footprint := max(item.Size, chunk)
		if total += footprint; !isWanted(item.Key) {
			return nil
		}
		wanted += footprint
		return into.add(item.Key, now.time-item.LastUsed, footprint, chunk > 0 && chunk < min(item.Size, maxHeaderBytes))
	})
	if err != nil {
		into.close()
		return nil, 0, 0, err
	}
	return &keys{spool: into, run: r}, wanted, total, nil
}

// keys is a replica.Keys.
type keys struct {
	*schedule
	spool *spool
	// unread is the rest of the page that is being gone through, and unreadKeys their number.
	unread     []byte
	unreadKeys int64
	isCold     bool
	buffer     [pageBytes]byte
	run        *run
	closed     func()
}

func (k *keys) Next() (key []byte, size int, isCold bool) {
	if k.unreadKeys == 0 {
		k.inHurry = k.inHurry || k.run.hasShortNotice()
		next := k.next(time.Now())
		var err error
		if k.unread, err = k.spool.read(next, &k.buffer); err != nil {
			// The walk must not end without these keys.
			k.run.member.end(fmt.Errorf("reading a list of keys: %w", err))
			select {}
		}
		k.unreadKeys, k.isCold = next.keys, next.band >= ageBands
	}
	k.unreadKeys--
	key, size, k.unread = cutEntry(k.unread)
	return key, size, k.isCold
}

func (k *keys) Left() int64    { return k.left + k.unreadKeys }
func (k *keys) Skipped() int64 { return k.skipped }

func (k *keys) Close() {
	if k.spool.close(); k.closed != nil {
		go k.closed()
	}
}
