package mover

import (
	"context"
	"time"
)

const (
	// diskPatience is longer than memcached's writer sleeps.
	diskPatience = 2 * time.Second
	// diskRespite follows a wait in vain, so that a full memory slows a move by a fifth at most.
	diskRespite = 4 * diskPatience
)

// awaitDisk holds a batch back until extstore has made room for it. memcached writes items out in the
// background, and evicts them if they come faster.
func (r *Receiver) awaitDisk(ctx context.Context) {
	for began := time.Now(); began.After(r.impatientUntil) && r.isShortOfMemory(ctx); {
		if sleep(ctx, time.Millisecond); time.Since(began) > diskPatience {
			r.impatientUntil = time.Now().Add(diskRespite)
		}
	}
}

func (r *Receiver) isShortOfMemory(ctx context.Context) bool {
	if stats, err := r.stats(ctx, ""); err != nil || stats["slab_global_page_pool"] > 1 {
		return false
	}
	classes, _ := r.slabClasses(ctx)
	for _, class := range classes {
		if class.usedChunks > 0 && class.freeChunks < min(2*maxBatchKeys, 2*batchBytes/class.chunkBytes) {
			return true
		}
	}
	return false
}
