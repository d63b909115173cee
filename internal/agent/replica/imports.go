package replica

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/hashing"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// In an import, a key's old server orders its writes, and the members never hold an item that differs from the one
// there. docs/design.md has the rules.

// deliveryTime is how long a run stays after it has ended a stream. Only its last entries tell the next primary what
// the old servers answered, and a pod's end could lose them.
const deliveryTime = 500 * time.Millisecond

// importing is a run's part in one.
type importing struct {
	// oldServers are the table's. connected also has earlier ones that still owe an answer.
	oldServers, connected []*OldServer
	oldHome               hashing.Home

	// unsent are the writes that followers are being told of. forwarding counts all that have not ended.
	unsent                      fifo.Queue[*forwardedWrite]
	forwarding, forwardingBytes int
	lastForwarded               uint64
	barriers                    []*barrier
	unsettled                   map[string]*unsettledKey
	hasOverflowed               bool
	lingersUntil                time.Duration

	// generation rises whenever what an old server has said until now may no longer be stored.
	generation uint64
	// emptying is set while the pipeline may read items from before the members were emptied.
	emptying int
	imported contract.ImportCounts
}

// changeImport follows a new table, after its roles.
func (r *Replica) changeImport(before *table.Table, wasPrimary bool) {
	now := r.table
	if now.Emptied > before.Emptied {
		r.void(func(uint64) bool { return true }, true)
		r.imported = contract.ImportCounts{}
		r.emptying++
		r.after(func() { r.emptying-- })
	}
	if wasPrimary != r.isPrimary {
		r.generation++
	}
	if now.Import == nil || before.Import == nil || now.Import.Since != before.Import.Since {
		r.changeOldServers()
	} else if wasPrimary != r.isPrimary || now.Emptied != before.Emptied || !now.Placement.Equal(before.Placement) {
		r.restartCopy()
	}
}

func (r *Replica) changeOldServers() {
	r.restartCopy()
	r.forgetUnsettled(func(uint64) bool { return true })
	r.oldServers, r.hasOverflowed = nil, false
	if r.table.Import == nil {
		return
	}
	listed := r.table.Import.OldServers
	r.oldHome = hashing.New(listed.Client, listed.Addresses)
	for _, address := range listed.Addresses {
		added := &OldServer{Address: address, changed: r.now}
		added.link = r.host.Import(added)
		r.oldServers, r.connected = append(r.oldServers, added), append(r.connected, added)
	}
}

func (r *Replica) oldServerOf(key []byte) *OldServer { return r.oldServers[r.oldHome(key)] }

// hidesItems is true while routers must not read memcached because of an import. With a memcached that cannot be given
// the old server's CAS tokens, that is throughout.
func (r *Replica) hidesItems() bool {
	if r.table.Import == nil {
		return r.forwarding > 0
	}
	return !r.table.IsCopying() || r.LacksCAS
}

// keep stores what an old server has said of a key, and reports whether it could.
func (r *Replica) keep(key string, hash uint64, item *peer.Item) bool {
	// The right to renew an item can be given only once, so the item stays with its old server until that has given it.
	if !item.Present || item.Stale && !item.Claimed {
		return true
	}
	if r.purge.isFull() {
		return false
	}
	r.noteWritten(hash)
	r.host.Store([]byte(key), item)
	r.push(op{kind: opImport})
	return true
}

// publish streams a key's mark with the reply to a write, and then tells the entry.
func (r *Replica) publish(key string, hash uint64, write requestID, then func(entry uint64)) {
	r.publishEffect(op{key: key, hash: hash, request: write, streamed: func(entry uint64) {
		r.replies.noteMarked(write.writeID)
		then(entry)
	}})
}

// publishEffect streams a key's state, and the reply to the effect's request if it has one.
func (r *Replica) publishEffect(effect op) {
	key, homes := []byte(effect.key), r.table.Homes(effect.hash)
	r.noteMissed(key)
	if slices.ContainsFunc(r.followers, func(f *follower) bool { return f.carries(effect.hash, homes) }) {
		r.dropIfVoid(key, effect.hash)
		r.host.Fetch(key)
		effect.kind, effect.isImported = opEffect, true
		r.push(effect)
	} else if then := effect.streamed; then != nil {
		r.after(func() { then(0) })
	}
}

func (r *Replica) reportImport() *contract.ImportReport {
	if len(r.connected) == 0 {
		return nil
	}
	report := &contract.ImportReport{
		InStep: r.table.Import != nil && r.permitsAreBack() && !r.isFenced(0, true), Overflowed: r.hasOverflowed, Counts: r.imported,
	}
	for index, s := range r.oldServers {
		isDown := !s.isUp() && !r.isAwaited(s)
		if isDown {
			report.Down = append(report.Down, index)
		}
		if s.isUnlisted {
			report.Unlisted = append(report.Unlisted, index)
		}
		if s.keys != nil {
			report.Counts.Left += s.keys.Left()
		}
		if r.isPrimary && (s.hasUnsettled || r.mustCopy() && !r.hasCopied(s) || r.ending > 0 || r.needsRepair) {
			report.Busy, report.Blocked = report.Busy || !isDown, report.Blocked || isDown
		}
	}
	return report
}
