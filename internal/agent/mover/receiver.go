package mover

import (
	"context"
	"errors"
	"io"
	"net"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// senderTimeout is how long a sender may be silent while it has leases.
const senderTimeout = 5 * time.Second

var errOtherTable = errors.New("it is at another table")

// Receiver takes in the items that a move brings to a member. Between batches, the member has no lease.
type Receiver struct {
	Member

	// slots bounds the batches at a time. Each has a filler, or nil.
	slots chan *filler

	// mutex is held for reading through a whole batch.
	mutex sync.RWMutex
	// table is zero while the member takes nothing.
	table contract.Table
	// start is how the member stood when the move's first sender called.
	start struct {
		move      int64
		room      welcome
		evictions int64
	}

	// disk is held through a batch where the member has extstore. impatientUntil is when it next waits for that.
	disk           sync.Mutex
	impatientUntil time.Time
}

// NewReceiver returns one that admits no sender yet.
func NewReceiver(member Member) *Receiver {
	r := &Receiver{Member: member, slots: make(chan *filler, maxLanes)}
	for range maxLanes {
		r.slots <- nil
	}
	return r
}

// Follow admits the senders of a table, and no others: a pod that has left it may hold replaced values.
// It returns once the member has no lease of an earlier one.
func (r *Receiver) Follow(table contract.Table) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.table = table
	for range maxLanes {
		if idle := <-r.slots; idle != nil {
			idle.close()
		}
		r.slots <- nil
	}
}

// Seal admits no more senders, and returns how many items were evicted since the move's first.
func (r *Receiver) Seal(ctx context.Context, move int64) (evicted int64) {
	r.Follow(contract.Table{})
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if r.start.move != move {
		return 0
	}
	stats, _ := r.stats(ctx, "")
	return max(0, stats["evictions"]-r.start.evictions)
}

// Serve takes one sender's batches. ctx must last as long as memcached.
func (r *Receiver) Serve(ctx context.Context, conn net.Conn) {
	from := newStream(conn, senderTimeout, recordBytes, 1<<10)
	sender, err := receiveJSON[hello](from)
	if err != nil {
		return
	}
	room, err := r.welcome(ctx, sender)
	if err != nil {
		room.Refusal = err.Error()
	}
	err = errors.Join(err, sendJSON(from, room))
	for batch := new(offer); err == nil; {
		// The sender may be listing its keys.
		if from.conn.timeout = 0; from.readOffer(batch) != nil {
			return
		}
		from.conn.timeout = senderTimeout
		if err = r.take(ctx, sender, from, *batch); err != nil && !errors.Is(err, errOtherTable) && !errors.Is(err, io.EOF) {
			r.Log.Info("A batch of items broke off", "pod", sender.From, "reason", err)
		}
	}
}

func (r *Receiver) admits(sender hello) bool {
	table := r.table
	return table.Phase == contract.Move && table.Epoch == sender.Epoch && sender.To == r.UID &&
		table.Feeds(contract.IndexOf(table.Members, sender.From), contract.IndexOf(table.Next, r.UID))
}

func (r *Receiver) welcome(ctx context.Context, sender hello) (room welcome, _ error) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if !r.admits(sender) {
		return room, errOtherTable
	}
	if r.start.move == r.table.Began {
		return r.start.room, nil
	}
	stats, err := r.stats(ctx, "")
	if err != nil {
		return room, err
	}
	classes, err := r.slabClasses(ctx)
	if err != nil {
		return room, err
	}
	for _, class := range classes {
		room.Used += class.usedChunks * class.chunkBytes
	}
	if stats["extstore_limit_maxbytes"] == 0 {
		room.Capacity = stats["limit_maxbytes"]
	}
	r.start.move, r.start.room, r.start.evictions = r.table.Began, room, stats["evictions"]
	return room, nil
}

func (r *Receiver) take(ctx context.Context, sender hello, from stream, batch offer) error {
	r.mutex.RLock()
	defer r.mutex.RUnlock()
	if !r.admits(sender) {
		return errOtherTable
	}
	slot := <-r.slots
	defer func() { r.slots <- slot }()
	if slot == nil {
		local, err := r.connect(ctx)
		if err != nil {
			return err
		}
		slot = &filler{session: local}
	}
	if r.start.room.Capacity == 0 {
		r.disk.Lock()
		defer r.disk.Unlock()
		r.awaitDisk(ctx)
	}
	err := slot.take(from, batch)
	if err != nil {
		slot.hangUp()
		slot = nil
		r.removeLeases(ctx, batch.keys)
	}
	return err
}

// removeLeases cannot fail: once the move has ended, routers would take a lease for an item.
func (r *Receiver) removeLeases(ctx context.Context, keys [][]byte) {
	for began := time.Now(); ctx.Err() == nil; sleep(ctx, retryPause) {
		local, err := r.connect(ctx)
		if err == nil {
			err = (&filler{session: local}).removeLeases(keys)
			local.close()
		}
		if err == nil {
			return
		}
		if time.Since(began) > hungAfter {
			r.giveUp(err)
		}
	}
}
