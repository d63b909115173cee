package replica

import (
	"maps"
	"slices"
)

// maxWrittenKeys bounds a purge's memory. Writes wait once so many void keys have been written in one.
const maxWrittenKeys = 400_000

// purge removes items that must not be read again: those that were flushed, or given to another member.
// memcached's own flush misses items that are in use, and cannot choose among keys. So until a listing has
// been through them, the run grants no permit, and deletes each void key before it first uses it.
type purge struct {
	scopes []func(hash uint64) bool
	// written are the keys in scope that have been given a new item.
	written map[uint64]struct{}
	// flushed is set where memcached was told to flush too, which shortens the listing.
	flushed bool
}

// maxScopes is how many a purge takes before its run's writes wait for it.
const maxScopes = 1024

func (p *purge) isFull() bool {
	return p != nil && (len(p.written) >= maxWrittenKeys || len(p.scopes) >= maxScopes)
}

func (p *purge) isVoid(hash uint64) bool {
	_, written := p.written[hash]
	return !written && inAny(p.scopes, hash)
}

func inAny(scopes []func(uint64) bool, hash uint64) bool {
	return slices.ContainsFunc(scopes, func(has func(uint64) bool) bool { return has(hash) })
}

// void begins a purge of some keys. isAll says that memcached has no other item worth keeping.
// A listing calls scope from another goroutine, so it must read only values that never change.
func (r *Replica) void(scope func(hash uint64) bool, isAll bool) {
	if r.generation++; !r.HasItems {
		return
	}
	if r.purge == nil {
		r.purge = &purge{written: map[uint64]struct{}{}}
	}
	if isAll {
		r.purge.scopes, scope = nil, func(uint64) bool { return true }
		// A memcached that this run no longer speaks for may have been given to another.
		if r.member >= 0 {
			r.purge.flushed = true
			r.host.FlushAll()
			r.push(op{})
		}
	}
	r.purge.scopes = append(r.purge.scopes, scope)
	maps.DeleteFunc(r.purge.written, func(hash uint64, _ struct{}) bool { return scope(hash) })
	r.stopWalk()
	r.recall()
}

// discard is void for keys that this run no longer answers for.
func (r *Replica) discard(scope func(hash uint64) bool, isAll bool) {
	r.forgetUnsettled(scope)
	r.void(scope, isAll)
}

func (r *Replica) dropIfVoid(key []byte, hash uint64) {
	if r.purge != nil && r.purge.isVoid(hash) {
		r.delete(key)
	}
}

// noteWritten must follow dropIfVoid, unless the write replaces whatever is there.
func (r *Replica) noteWritten(hash uint64) {
	if r.HasItems = true; r.purge != nil && r.purge.isVoid(hash) {
		r.purge.written[hash] = struct{}{}
	}
}
