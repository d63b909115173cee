// Package mover carries items from their old home to their new one, while both serve. For each key:
//
//  1. The new home's Receiver adds a lease.
//  2. The old home's Sender reads the item, and takes it: it deletes it, if its CAS value is still the same.
//  3. The Receiver puts the item in the lease's place, if the lease is still there.
//
// So an item is never at both homes, and a write at the old home cannot be missed. A router that finds
// the lease waits for the item, and one that writes over the lease keeps the item out.
package mover

import (
	"context"
	"log/slog"
	"strconv"
	"strings"
	"time"

	"github.com/example/memcached-operator/internal/memcached"
)

const (
	retryPause = 100 * time.Millisecond
	// hungAfter is how long memcached may fail to do what a move cannot end without.
	hungAfter = time.Minute
)

// Member is the pod's own memcached.
type Member struct {
	UID   string
	Admin *memcached.Admin
	// Kill ends memcached, which is the last way to rid it of keys and leases.
	Kill func()
	Log  *slog.Logger
}

func (m Member) giveUp(cause error) {
	m.Log.Error("Ending memcached, which holds up a move", "error", cause)
	m.Kill()
}

// numbers are statistics. One that is missing, or no whole number, is 0.
type numbers map[string]int64

func (m Member) stats(ctx context.Context, group string) (numbers, error) {
	stats, err := m.Admin.Stats(ctx, group)
	parsed := numbers{}
	for name, value := range stats {
		parsed[name], _ = strconv.ParseInt(value, 10, 64)
	}
	return parsed, err
}

// slabClass is the memory for items of about one size.
type slabClass struct {
	chunkBytes, usedChunks, freeChunks int64
}

func (m Member) slabClasses(ctx context.Context) (map[uint64]slabClass, error) {
	stats, err := m.stats(ctx, "slabs")
	classes := map[uint64]slabClass{}
	for name, value := range stats {
		if id, found := strings.CutSuffix(name, ":chunk_size"); found {
			classes[number([]byte(id))] = slabClass{value, stats[id+":used_chunks"], stats[id+":free_chunks"]}
		}
	}
	return classes, err
}

func sleep(ctx context.Context, duration time.Duration) {
	select {
	case <-time.After(duration):
	case <-ctx.Done():
	}
}
