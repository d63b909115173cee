package member

import (
	"context"
	"time"

	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/peer"
)

// evictionPeriod is how often a run that is being filled counts what it has evicted.
const evictionPeriod = time.Second

// intake is how a run takes the items of a move.
type intake struct {
	// isAsking is set while a goroutine asks memcached, which it last did at asked.
	isAsking bool
	asked    time.Duration
	// evictedBefore is memcached's count at the start of the move.
	evictedBefore, evicted int64
	// countedEpoch is the table that was in use before they were last counted.
	countedEpoch int64

	// With extstore, batchBytes have come since memory was last known to be there, and coldBytes of them from a disk.
	batchBytes, coldBytes int64
	impatientUntil        time.Duration
	// giveBack is set while memory is borrowed.
	giveBack func()
}

func (r *run) countIntake(message peer.Message) {
	entry, isEntry := message.(*peer.Entry)
	if !isEntry || entry.Kind != peer.Fill || r.disk == nil || !entry.Cold && r.member.now < r.impatientUntil {
		return
	}
	size := int64(len(entry.Key) + len(entry.Item.Value))
	if r.batchBytes += size; entry.Cold {
		r.coldBytes += size
	}
}

func (r *run) awaitsDisk() bool { return r.batchBytes >= diskBatchBytes }

// watchIntake asks memcached what a move needs to know, one question at a time.
func (r *run) watchIntake() {
	switch isFilling := r.replica.IsFilling(); {
	case r.isAsking:
	case isFilling && r.disk != nil && r.giveBack == nil:
		var giveBack func()
		r.beside(func() { giveBack = r.disk.borrowToTake(r.ctx) }, func() { r.giveBack = giveBack })
	case !isFilling && r.giveBack != nil:
		giveBack := r.giveBack
		r.beside(func() {
			r.disk.setEager(r.ctx, false)
			giveBack()
		}, func() { r.giveBack, r.batchBytes, r.coldBytes = nil, 0, 0 })
	case !isFilling:
		r.evicted = 0
	case r.replica.NeedsRoom():
		r.measure(func(now memory) {
			if r.evictedBefore, r.evicted = now.evictions, 0; r.disk != nil {
				now.limit = 0
			}
			r.replica.SetRoom(now.limit, now.used)
		})
	case r.awaitsDisk() && r.questions.Len() == 0:
		cold, hasRoom := r.coldBytes, false
		r.beside(func() { hasRoom = r.disk.pace(r.ctx, cold) }, func() {
			if r.batchBytes, r.coldBytes = 0, 0; !hasRoom {
				r.impatientUntil = r.member.now + diskRespite
			}
		})
	case r.member.now-r.asked > evictionPeriod || r.countedEpoch != r.epoch:
		epoch := r.epoch
		r.measure(func(now memory) {
			r.evicted, r.countedEpoch = now.evictions-r.evictedBefore, epoch
			r.member.report()
		})
	}
}

// beside runs a function beside the loop, and then another in it.
func (r *run) beside(ask, then func()) {
	r.isAsking = true
	go func() {
		ask()
		r.member.poller.Post(func() {
			r.isAsking = false
			then()
		})
	}()
}

func (r *run) measure(use func(memory)) {
	var now memory
	var err error
	r.beside(func() {
		if now, err = readMemory(r.ctx, r.client); err != nil {
			time.Sleep(retryPause)
		}
	}, func() {
		if r.asked = r.member.now; err == nil {
			use(now)
		}
	})
}

// memory is what memcached says of its own.
type memory struct {
	limit, used, evictions, sparePages int64
	// written is the bytes that it has given extstore.
	written int64
	// time is its clock, and juggles counts the rounds of its LRU thread.
	time, juggles int64
	classes       map[int64]memcached.SlabClass
}

func readMemory(ctx context.Context, client *memcached.Client) (now memory, _ error) {
	stats, err := client.Numbers(ctx, "")
	if err != nil {
		return now, err
	}
	now = memory{
		limit: stats["limit_maxbytes"], evictions: stats["evictions"], sparePages: stats["slab_global_page_pool"],
		written: stats["extstore_bytes_written"], time: stats["time"], juggles: stats["lru_maintainer_juggles"],
	}
	now.classes, err = client.SlabClasses(ctx)
	for _, class := range now.classes {
		now.used += class.UsedChunks * class.ChunkBytes
	}
	return now, err
}
