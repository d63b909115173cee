package mover

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// A lane carries one batch at a time, and so keeps about one core busy, at one home or the other. The
// mover yields to clients: while they are about it uses a single one, with small batches, and rests half the time.
const (
	maxLanes          = 3
	yieldingBatchKeys = 64
	// With fewer keys a haul is over in a moment, so neither more lanes nor yielding gains anything.
	longHaulKeys = 10_000
	// With more pods that send or receive side by side, more lanes gain nothing.
	maxPodsForLanes = 4
	trafficPeriod   = 100 * time.Millisecond
)

// haul is the work on one listing, which lanes share.
type haul struct {
	*Sender
	listed listing
	isLong bool
	// idle is set while no client uses the member, and done once no page is left.
	idle, done atomic.Bool

	mutex sync.Mutex
	order *schedule
}

func (s *Sender) haul(ctx context.Context, listed listing, homes map[int]*home) error {
	h := &haul{Sender: s, listed: listed, order: newSchedule(listed.newestFirst(), s.Deadline)}
	h.isLong = h.order.left >= longHaulKeys
	// A lane that fails stops the others between two batches, so that they lose nothing.
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	errs := make([]error, maxLanes)
	var extra sync.WaitGroup
	if h.isLong {
		extra.Go(func() { h.watchTraffic(ctx) })
	}
	if h.isLong && s.hasFewPeers(homes) {
		for lane := 1; lane < maxLanes; lane++ {
			extra.Go(func() {
				own, _ := s.callHomes(ctx)
				defer closeHomes(own)
				if errs[lane] = h.runLane(ctx, own, h.idle.Load); errs[lane] != nil {
					stop()
				}
			})
		}
	}
	if errs[0] = h.runLane(ctx, homes, func() bool { return true }); errs[0] != nil {
		stop()
	}
	extra.Wait()
	for _, err := range errs {
		if err != nil && !errors.Is(err, context.Canceled) {
			return err
		}
	}
	return ctx.Err()
}

func (s *Sender) hasFewPeers(homes map[int]*home) bool {
	for index := range homes {
		if sendersTo(s.Table, index) > maxPodsForLanes {
			return false
		}
	}
	return len(homes) <= maxPodsForLanes
}

// watchTraffic goes by stores and misses. The mover has next to none here, and a client's read of a key that has left is a miss.
func (h *haul) watchTraffic(ctx context.Context) {
	for before := int64(-1); !h.done.Load() && ctx.Err() == nil; sleep(ctx, trafficPeriod) {
		stats, err := h.stats(ctx, "")
		now := stats["cmd_set"] + stats["get_misses"]
		h.idle.Store(err == nil && now == before)
		before = now
	}
}

func (h *haul) nextPage() (_ page, newerShare float64, found bool) {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.order.left == 0 {
		h.done.Store(true)
		return page{}, 0, false
	}
	h.Count(func(progress *contract.Progress) { progress.Left, progress.Blocked = h.order.left, "" })
	next, newerShare := h.order.next(time.Now())
	return next, newerShare, true
}

func (h *haul) runLane(ctx context.Context, homes map[int]*home, mayRun func() bool) error {
	c, err := h.newCarrier(ctx)
	if err != nil {
		return err
	}
	defer c.close()
	buffer, byHome := new([pageBytes]byte), map[int][][]byte{}
	for ctx.Err() == nil && !h.done.Load() {
		if !mayRun() {
			sleep(ctx, trafficPeriod/10)
			continue
		}
		next, newerShare, found := h.nextPage()
		if !found {
			break
		}
		if err := h.listed.read(next, buffer, func(key []byte) {
			index := h.newHome(key)
			byHome[index] = append(byHome[index], key)
		}); err != nil {
			return err
		}
		for index, keys := range byHome {
			byHome[index] = keys[:0]
			if err := h.inBatches(ctx, c, keys, func(batch [][]byte) (contract.Tally, error) {
				return h.dispose(c, batch, index, homes[index], newerShare)
			}); err != nil {
				return err
			}
		}
	}
	return nil
}

func (h *haul) inBatches(ctx context.Context, c *carrier, keys [][]byte, dispose func([][]byte) (contract.Tally, error)) error {
	for len(keys) > 0 && ctx.Err() == nil {
		size, yields, began := min(c.batchKeys, len(keys)), h.yields(), time.Now()
		if yields {
			size = min(size, yieldingBatchKeys)
		}
		tally, err := dispose(keys[:size])
		if h.Count(func(progress *contract.Progress) { progress.Add(tally) }); err != nil {
			return err
		}
		if keys = keys[size:]; yields {
			sleep(ctx, time.Since(began))
		}
	}
	return nil
}

// yields is false once the deadline is in doubt, since a lost item costs a client more than a slower reply.
func (h *haul) yields() bool {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	return h.isLong && !h.idle.Load() && h.order.hurried == 0 && !h.isLate()
}

// dispose carries a batch or drops it. It leaves one whose home has not answered.
func (h *haul) dispose(c *carrier, batch [][]byte, index int, to *home, newerShare float64) (tally contract.Tally, err error) {
	switch began := time.Now(); {
	case !h.Table.Feeds(contract.IndexOf(h.Table.Members, h.UID), index) || h.Table.Next[index].Vacant():
		tally.NoHome, err = c.drop(batch)
	case h.isLate():
		tally.TooLate, err = c.drop(batch)
	case to == nil:
	case newerShare >= h.listed.shareThatFits(h.Table, index, to.room):
		tally.NoRoom, err = c.drop(batch)
	default:
		err = c.carry(to.stream, offer{keys: batch}, &tally)
		h.mutex.Lock()
		defer h.mutex.Unlock()
		h.order.note(len(batch), time.Since(began))
	}
	return tally, err
}
