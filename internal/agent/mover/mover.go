// Package mover rids a member of the keys that a move gives to other pods.
package mover

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/example/memcached-operator/internal/contract"
)

const (
	batchKeys = 512
	// queuedBatches bounds the mover's memory, at 4 MiB for the longest keys.
	queuedBatches = 32
	retryPause    = 100 * time.Millisecond
)

// Job is one member's part in one move.
type Job struct {
	// Address and Login are those of the member's own memcached.
	Address, Login string
	UID            string
	Table          contract.Table
	Log            *slog.Logger
}

// Run returns nil once a whole listing has had no key that leaves. It fails only when ctx ends.
func (j Job) Run(ctx context.Context) error {
	if !j.losesKeys() {
		return nil
	}
	began, removed, lastFailure := time.Now(), 0, ""
	for ctx.Err() == nil {
		taken, err := j.pass(ctx)
		removed += taken
		if err == nil && taken == 0 {
			j.Log.Info("Holds no key that belongs elsewhere", "epoch", j.Table.Epoch, "removed", removed, "seconds", time.Since(began).Seconds())
			return nil
		}
		if err != nil && ctx.Err() == nil {
			if err.Error() != lastFailure {
				lastFailure = err.Error()
				j.Log.Info("Will list the keys again", "reason", err)
			}
			time.Sleep(retryPause)
		}
	}
	return ctx.Err()
}

// losesKeys saves a listing where the member stays and none is added, or where it is new.
func (j Job) losesKeys() bool {
	isSelf := func(pod contract.Pod) bool { return pod.UID == j.UID }
	stays := slices.ContainsFunc(j.Table.Next, isSelf) && len(j.Table.Next) <= len(j.Table.Members)
	return slices.ContainsFunc(j.Table.Members, isSelf) && !stays
}

func (j Job) leaves(key []byte) bool {
	home := contract.Home(contract.HashKey(key), len(j.Table.Next))
	return home < 0 || j.Table.Next[home].UID != j.UID
}

// pass lists the keys once, and removes those that leave. While a listing waits for its reader, memcached
// holds a lock that the removal may need. So it never waits: what the queue has no room for is left for
// the next pass.
func (j Job) pass(ctx context.Context) (taken int, err error) {
	group, ctx := errgroup.WithContext(ctx)
	queue := make(chan [][]byte, queuedBatches)
	group.Go(func() error {
		defer close(queue)
		var batch [][]byte
		offer := func() {
			select {
			case queue <- batch:
				taken += len(batch)
			default:
			}
			batch = nil
		}
		defer offer()
		return j.list(ctx, func(key []byte) {
			if len(queue) < cap(queue) && j.leaves(key) {
				if batch = append(batch, slices.Clone(key)); len(batch) == batchKeys {
					offer()
				}
			}
		})
	})
	group.Go(func() error { return j.remove(ctx, queue) })
	err = group.Wait()
	return taken, err
}
