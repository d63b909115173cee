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
	before, wasPrimary := r.table, r.isPrimary
	// The table that ended the move may have been missed, and what came after it has a meaning of its own.
	if move := r.table.Move; move != nil && next.Completed == move.ID {
		completed := r.table.Completion()
		completed.Epoch = next.Epoch
		r.changeRoles(completed, true)
	}
	r.changeRoles(next, false)
	r.changeImport(before, wasPrimary)

	if next.Move != nil && next.Move.Began != r.progress.Began {
		r.progress, r.knowsRoom = contract.Progress{Began: next.Move.Began}, false
	}
	r.recall()
	r.followAll()
	r.chooseWitnesses()
	r.nextBeat = 0
}

func (r *Replica) changeRoles(next *table.Table, completesMove bool) {
	before, member, self, wasPrimary := r.table, r.member, r.self, r.isPrimary
	r.table = next
	r.member, r.self = next.Find(r.Run)
	r.isPrimary = next.Placement.Has(r.member) && next.Primary(r.member).Run == r.Run
	stays := member >= 0 && r.member == member && r.self.Since == self.Since

	isAbsent := next.Expects(r.Run, r.holds)
	if !stays {
		r.resumes = r.self.Returns != 0 && r.self.Returns == r.holds
		if r.self.Filling {
			r.forgetReplies()
		}
	}
	keepsItems := stays || isAbsent || r.resumes

	if wasPrimary && !r.isPrimary && keepsItems {
		r.stepDown()
	}
	streams := next.Streams(r.Run)
	r.changeSources(streams, keepsItems, completesMove)
	r.changeFollowers(streams, wasPrimary)

	gaveKeys := completesMove && slices.ContainsFunc(indexes(next.Members), func(to int) bool { return before.Placement.Feeds(next.Placement, member, to) })
	switch {
	case r.holds != 0 && !keepsItems:
		r.unsure, r.needsRepair, r.flushAt = nil, false, 0
		r.discard(func(uint64) bool { return true }, true)
	case stays && gaveKeys:
		r.giveAway(func(hash uint64) bool {
			return before.Placement.Home(hash) == member && next.Placement.Home(hash) != member
		})
	}
	if !isAbsent {
		r.holds = r.self.Since
	}
}

func (r *Replica) giveAway(keys func(hash uint64) bool) {
	r.discard(keys, false)
	for _, s := range r.sources {
		if s.From == s.To {
			s.given = append(s.given, givenKeys{r.table.Epoch, keys})
		}
	}
}

// forgetReplies drops those of writes that perhaps only this run has applied. Its new primary sends the ones that
// count. The effects that are still in the pipeline need theirs, so it follows nobody until those have gone out.
func (r *Replica) forgetReplies() {
	r.forgetting++
	r.afterForwarded(func() {
		r.replies = newReplyMemory()
		r.forgetting--
		r.followAll()
	})
}

// stepDown is rule 8 for a primary that keeps its items: it names the keys whose writes only it may have.
func (r *Replica) stepDown() {
	for _, s := range r.sources {
		if s.draining {
			r.closeSource(s)
		}
	}
	for _, f := range r.followers {
		if f.stage >= joining {
			keys, _ := r.unacknowledgedKeys(f)
			for _, key := range keys {
				r.unsure = append(r.unsure, []byte(key))
			}
		}
	}
	r.unsureEpoch, r.needsRepair = r.table.Epoch, false
}

// hasCopies reports whether this run is in sync with another of its member.
func (r *Replica) hasCopies() bool {
	if r.member < 0 || r.self.Filling {
		return false
	}
	return slices.ContainsFunc(r.table.Members[r.member].Copies, func(c table.Copy) bool { return c.Run != r.Run && !c.Filling })
}

func indexes(members []table.Member) []int {
	all := make([]int, len(members))
	for i := range all {
		all[i] = i
	}
	return all
}

// changeSources ends the streams that the table no longer has this run follow, and begins the new ones.
func (r *Replica) changeSources(streams []table.Stream, keepsItems, completesMove bool) {
	for _, s := range r.sources {
		if s.ended || s.continueIn(streams, r.table) {
			continue
		}
		// The member's keys stay with the member. Those of a move stay only if it was completed.
		r.endSource(s, keepsItems && (s.From == s.To || completesMove))
	}
	for _, stream := range streams {
		if stream.Follower.Run == r.Run && r.findSource(Link{stream.Primary.Run, Callee}, stream.Term) == nil {
			added := &source{streamEnd: r.newStreamEnd(stream, Link{stream.Primary.Run, Callee}), hasItems: r.resumes && stream.From == stream.To}
			r.sources = append(r.sources, added)
		}
	}
}

func (r *Replica) changeFollowers(streams []table.Stream, wasPrimary bool) {
	earlier := r.changeAbsentees(wasPrimary)
	for _, f := range r.followers {
		if !f.ended && !f.continueIn(streams, r.table) {
			r.endStream(&f.streamEnd)
		}
	}
	for _, stream := range streams {
		name := Link{stream.Follower.Run, Caller}
		if stream.Primary.Run == r.Run && r.findFollower(name, stream.Term) == nil {
			r.addFollower(stream, name, earlier)
		}
	}
}

// owns reports whether this run is the primary of a key.
func (r *Replica) owns(hash uint64) bool {
	return r.isPrimary && r.table.Placement.Home(hash) == r.member
}
