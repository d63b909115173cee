package member

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/memcached"
)

// Left to itself, a memcached with extstore loses items to a move. It evicts to read an item back, and a new
// one fills its memory with what was on disk, and then evicts because its writer is slower than the network.
const (
	// borrowedMiB is part of what a pod sets aside for extstore.
	borrowedMiB = 16
	// After each diskBatchBytes of a fill, the run waits until there is memory for the next.
	diskBatchBytes = 256 << 10
	// maxUnwrittenBytes is how much of what was on the old home's disk may be in memory here.
	maxUnwrittenBytes = 4 << 20
	// diskPatience is how long a fill waits for a writer that writes nothing, which is longer than it sleeps. For one
	// that is only slow it waits maxDiskWait, which is less than a primary waits for a follower.
	diskPatience = 2 * time.Second
	maxDiskWait  = 6 * time.Second
	// diskRespite follows a wait in vain, so that a full memory slows a move by a fifth at most. It is not for items
	// from the old home's disk, which fit only if they reach this one's.
	diskRespite = 4 * diskPatience
)

// disk tunes such a memcached for a move. Its methods run beside the loop.
type disk struct {
	client *memcached.Client
	// limitMiB, itemAge and automove are memcached's own settings.
	limitMiB          int64
	itemAge, automove string

	mutex sync.Mutex
	// These count the fills that it is sending, and being sent.
	giving, taking int

	// These belong to the one goroutine that paces a fill. owed is what memcached's count of bytes written is to reach.
	isEager bool
	owed    int64
}

func (d *disk) borrowToGive(ctx context.Context) (giveBack func()) { return d.borrow(ctx, &d.giving) }
func (d *disk) borrowToTake(ctx context.Context) (giveBack func()) { return d.borrow(ctx, &d.taking) }

// borrow raises memcached's limit, and returns what lowers it again. The pages that it has taken meanwhile stay with it.
func (d *disk) borrow(ctx context.Context, fills *int) (giveBack func()) {
	change := func(by int) {
		d.mutex.Lock()
		defer d.mutex.Unlock()
		*fills += by
		// Reading values back leaves free chunks, so memcached would move their pages, and evict large values that
		// are yet to be sent. One that is being filled needs those pages for what comes next.
		automove := d.automove
		if d.giving > 0 && d.taking == 0 {
			automove = "0"
		}
		_ = d.client.Command(ctx, "slabs automove "+automove)
		_ = d.client.Command(ctx, fmt.Sprint("cache_memlimit ", d.limitMiB+borrowedMiB*int64(min(1, d.giving+d.taking))))
	}
	change(1)
	return func() { change(-1) }
}

// setEager has memcached write out every item that it can, or only those that it would by itself.
func (d *disk) setEager(ctx context.Context, isEager bool) {
	age := d.itemAge
	if isEager {
		age = "0"
	}
	if d.isEager != isEager && d.client.Command(ctx, "extstore item_age "+age) == nil {
		d.isEager = isEager
	}
}

// pace returns once there is room for another batch, or reports that it has waited in vain. coldBytes of the
// last were on the old home's disk. A fill brings all of those first.
func (d *disk) pace(ctx context.Context, coldBytes int64) (hasRoom bool) {
	if coldBytes > 0 && !d.isEager {
		now, _ := readMemory(ctx, d.client)
		d.owed = now.written
		d.setEager(ctx, true)
	}
	d.owed += coldBytes
	if coldBytes == 0 {
		defer d.setEager(ctx, false)
	}
	began, written := time.Now(), int64(-1)
	for progressed := began; time.Since(progressed) < diskPatience && time.Since(began) < maxDiskWait; time.Sleep(time.Millisecond) {
		now, err := readMemory(ctx, d.client)
		if err != nil || !now.isShort() && (!d.isEager || d.owed-now.written <= maxUnwrittenBytes) {
			return true
		}
		if now.written != written {
			progressed, written = time.Now(), now.written
		}
	}
	d.owed = 0
	return false
}

func (m memory) isShort() bool {
	for _, class := range m.classes {
		if m.sparePages <= 1 && class.UsedChunks > 0 && class.FreeChunks < max(2, min(512, 2*diskBatchBytes/class.ChunkBytes)) {
			return true
		}
	}
	return false
}
