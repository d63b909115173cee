package replica

import (
	"slices"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// SetTable takes up a table, if it is newer than the one in use.
func (r *Replica) SetTable(next *table.Table) {
	if next.Epoch <= r.table.Epoch {
		return
	}
	for _, l := range r.links {
		if l.epoch < next.Epoch {
			l.epoch = next.Epoch
			r.host.Send(l.Link, peer.NewTable(next))
		}
	}
	// The table that ended the move may have been missed, and what came after it has a meaning of its own.
	if move := r.table.Move; move != nil && next.Completed == move.ID {
		completed := r.table.Completion()
		completed.Epoch = next.Epoch
		r.changeRoles(completed, true)
	}
	r.changeRoles(next, false)

	if next.Move != nil && next.Move.Began != r.progress.Began {
		r.progress, r.knowsRoom = contract.Progress{Began: next.Move.Began}, false
	}
	r.recall()
	for _, s := range r.sources {
		r.follow(s.Primary.Run)
	}
	r.chooseWitnesses()
	r.nextBeat = 0
}

func (r *Replica) changeRoles(next *table.Table, completesMove bool) {
	before, member, self := r.table, r.member, r.self
	r.table = next
	r.member, r.self = next.Find(r.Run)
	r.isPrimary = next.Placement.Has(r.member) && next.Primary(r.member).Run == r.Run
	stays := member >= 0 && r.member == member && r.self.Since == self.Since

	streams := next.Streams(r.Run)
	r.changeSources(streams, stays, completesMove)
	r.changeFollowers(streams)

	gaveKeys := completesMove && slices.ContainsFunc(indexes(next.Members), func(to int) bool { return before.Placement.Feeds(next.Placement, member, to) })
	switch {
	case member >= 0 && !stays:
		r.unsure, r.needsRepair, r.flushAt = nil, false, 0
		r.void(func(uint64) bool { return true }, true)
	case stays && gaveKeys:
		r.void(func(hash uint64) bool {
			return before.Placement.Home(hash) == member && next.Placement.Home(hash) != member
		}, false)
	}
}

func indexes(members []table.Member) []int {
	all := make([]int, len(members))
	for i := range all {
		all[i] = i
	}
	return all
}

// changeSources ends the streams that the table no longer has this run follow, and begins the new ones.
func (r *Replica) changeSources(streams []table.Stream, stays, completesMove bool) {
	for _, s := range r.sources {
		if s.ended || s.continueIn(streams, r.table) {
			continue
		}
		// The member's keys stay with the member. Those of a move stay only if it was completed.
		keepsItems := stays && (s.From == s.To || completesMove)
		r.endSource(s, keepsItems)
	}
	for _, stream := range streams {
		if stream.Follower.Run == r.Run && r.findSource(Link{stream.Primary.Run, Callee}, stream.Term) == nil {
			r.sources = append(r.sources, &source{streamEnd: r.newStreamEnd(stream, Link{stream.Primary.Run, Callee})})
		}
	}
}

func (r *Replica) changeFollowers(streams []table.Stream) {
	for _, f := range r.followers {
		if !f.ended && !f.continueIn(streams, r.table) {
			r.endStream(&f.streamEnd)
		}
	}
	for _, stream := range streams {
		name := Link{stream.Follower.Run, Caller}
		if stream.Primary.Run == r.Run && r.findFollower(name, stream.Term) == nil {
			r.addFollower(stream, name)
		}
	}
}

// owns reports whether this run is the primary of a key.
func (r *Replica) owns(hash uint64) bool {
	return r.isPrimary && r.table.Placement.Home(hash) == r.member
}
