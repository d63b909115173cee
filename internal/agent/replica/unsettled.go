package replica

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/peer"
)

const (
	// SendLimit is how long the host lets its kernel try to deliver a command to an old server.
	SendLimit = time.Second
	// lateWindow is how long a write that got no answer may still arrive there. Its key is refused meanwhile.
	lateWindow = 2 * SendLimit
	// maxUnsettled bounds the keys that wait for an old server to come back, and maxSettling those that are seen to at once.
	maxUnsettled, maxSettling = 20_000, 1024
)

// unsettledKey has no item here, and needs something of its old server. Its mark is part of its state, and so
// reaches followers with it.
type unsettledKey struct {
	key    string
	hash   uint64
	server *OldServer
	// mark is what earlier writes have left to do, from due. That is 0 for one which another primary has left.
	mark peer.Mark
	due  time.Duration
	// writes counts those that are being forwarded. Of these, replacements leave no old value, and deletes are owed for
	// writes that have failed, so that no read may get ahead of them.
	writes, replacements, deletes int
	isBeingCopied                 bool

	// With a server that lacks TTLs, the item's is known only from a write. It is ttl seconds from ttlSince, unless that is 0.
	ttl      uint64
	ttlSince time.Duration
}

func (r *Replica) unsettle(server *OldServer, key string, hash uint64) *unsettledKey {
	if r.unsettled[key] == nil {
		r.unsettled[key] = &unsettledKey{key: key, hash: hash, server: server}
	}
	return r.unsettled[key]
}

func (u *unsettledKey) leave(mark peer.Mark, due time.Duration) {
	if u.mark < peer.Unsure || u.due != 0 {
		u.due = max(u.due, due)
	}
	u.mark, u.server.hasUnsettled = max(u.mark, mark), true
}

// markOf is what a follower would have to do if it took over now.
func (r *Replica) markOf(key string) peer.Mark {
	switch u := r.unsettled[key]; {
	case u == nil:
		return peer.Settled
	case u.replacements > 0:
		return peer.Replaced
	case u.writes > 0:
		return max(u.mark, peer.Unsure)
	default:
		return u.mark
	}
}

func (r *Replica) applyMark(entry *peer.Entry, hash uint64) {
	if len(r.unsettled) > 0 {
		delete(r.unsettled, string(entry.Key))
	}
	if entry.Mark != peer.Settled && r.table.Import != nil && entry.Epoch >= r.table.Import.Since {
		r.unsettle(r.oldServerOf(entry.Key), string(entry.Key), hash).mark = entry.Mark
	}
}

func (r *Replica) dropIfSettled(u *unsettledKey) {
	isOurs := slices.Contains(r.oldServers, u.server) && r.table.Placement.Home(u.hash) == r.member
	if r.unsettled[u.key] == u && u.writes == 0 && (u.mark == peer.Settled || !isOurs) {
		delete(r.unsettled, u.key)
	}
}

// forgetUnsettled leaves the keys whose writes have yet to end, since an ended stream is told how they did.
func (r *Replica) forgetUnsettled(scope func(hash uint64) bool) {
	maps.DeleteFunc(r.unsettled, func(_ string, u *unsettledKey) bool { return u.writes == 0 && scope(u.hash) })
}

// sortedUnsettled has an order, so that the simulation can play a run again.
func (r *Replica) sortedUnsettled(matches func(*unsettledKey) bool) (found []*unsettledKey) {
	for _, u := range r.unsettled {
		if matches(u) {
			found = append(found, u)
		}
	}
	slices.SortFunc(found, func(a, b *unsettledKey) int { return cmp.Compare(a.key, b.key) })
	return found
}

func (r *Replica) settleKeys() {
	for _, s := range r.oldServers {
		s.hasUnsettled = false
	}
	if len(r.unsettled) == 0 || !r.isPrimary {
		return
	}
	waiting := r.sortedUnsettled(func(u *unsettledKey) bool {
		isLeft := u.mark != peer.Settled && r.owns(u.hash)
		u.server.hasUnsettled = u.server.hasUnsettled || isLeft
		return isLeft && u.server.isUp()
	})
	for _, u := range waiting {
		if r.forwarding+u.server.answers.Len() < maxSettling {
			r.settle(u)
		}
	}
}

// settle does what a key's mark asks for, if the time has come.
func (r *Replica) settle(u *unsettledKey) {
	switch {
	case u.writes > 0 || u.isBeingCopied || !r.mayWrite(u.hash, false):
	case u.mark == peer.Uncopied && (!r.table.IsCopying() || u.server.lacksTTL):
		u.mark = peer.Settled
		r.dropIfSettled(u)
		r.publishEffect(op{key: u.key, hash: u.hash})
	case u.mark == peer.Uncopied:
		if r.mayCopy(u.server, u.hash) {
			u.isBeingCopied = true
			r.copyFromOld(u.server, u.key, u.hash, func() { u.isBeingCopied = false })
		}
	case u.due == 0:
		u.due = r.now + lateWindow
	case r.now >= u.due && r.isSteady(u.server):
		r.forward(&forwardedWrite{key: u, isDelete: u.mark == peer.Replaced, replaces: u.mark == peer.Replaced})
	}
}

// readTTL comes before a write removes the item here, so that one which keeps its TTL can be stored again.
func (r *Replica) readTTL(u *unsettledKey) {
	r.dropIfVoid([]byte(u.key), u.hash)
	r.host.Fetch([]byte(u.key))
	r.push(op{kind: opFetch, fetched: func(item *peer.Item) {
		// It has been rounded up, which each write of a busy counter would add to.
		if u.ttl, u.ttlSince = max(item.TTL, 1)-1, 0; item.Present && item.TTL != 1 {
			u.ttlSince = r.now
		}
	}})
}

func (u *unsettledKey) noteTTL(answer *Answer, now time.Duration) {
	if answer.SetsTTL {
		u.ttl, u.ttlSince = answer.Item.TTL, now
	}
}

// withTTL returns no item where its TTL is not known, since it must not outlive the one at the old server.
func (u *unsettledKey) withTTL(item peer.Item, now time.Duration) peer.Item {
	if !u.server.lacksTTL {
		return item
	}
	passed := uint64((now - u.ttlSince) / time.Second) //nolint:gosec // Time does not go back.
	if u.ttlSince == 0 || u.ttl != 0 && u.ttl <= passed {
		return peer.Item{}
	}
	item.TTL = u.ttl - min(u.ttl, passed)
	return item
}
