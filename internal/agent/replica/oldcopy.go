package replica

import (
	"slices"

	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/table"
)

// oldCopy is how far a primary has come with the items that one old server has of its keys.
type oldCopy struct {
	isAsked, isUnlisted bool
	keys                Keys
	// ops and bytes are what it has asked the server for.
	ops, bytes int
	// isRead is set once it has read them all, and lastEntry is then the stream's last with one of them.
	isRead    bool
	lastEntry uint64
	// round tells this copy from one that was given up.
	round uint64
}

func (r *Replica) mustCopy() bool {
	return r.isPrimary && r.table.IsCopying() && !r.table.Import.Copied
}

func (r *Replica) hasCopied(s *OldServer) bool {
	return s.isRead && !r.isOwed(s.lastEntry, table.Homes{}, true)
}

func (r *Replica) restartCopy() {
	for _, s := range r.oldServers {
		if s.keys != nil {
			s.keys.Close()
		}
		s.oldCopy = oldCopy{isUnlisted: s.isUnlisted, round: s.round + 1}
	}
}

// OldListed takes the answer to the last listing of an old server, or nil where that refuses to list its keys.
func (r *Replica) OldListed(s *OldServer, keys Keys) {
	switch {
	case s.isAsked && keys == nil:
		s.isUnlisted, s.isRead = true, true
	case s.isAsked && s.keys == nil && !s.isRead:
		s.isUnlisted, s.keys = false, keys
		r.imported.NoRoom += keys.Skipped()
	case keys != nil:
		keys.Close()
	}
}

// advanceCopy takes one server at a time. Each member begins at another, since a server makes one listing at a time.
func (r *Replica) advanceCopy() {
	if !r.mustCopy() || r.purge != nil || r.needsRepair || r.isFenced(0, true) {
		return
	}
	for step := range r.oldServers {
		index := (r.member + step) % len(r.oldServers)
		switch s := r.oldServers[index]; {
		case s.isRead || !s.isUp():
			continue
		case !s.isAsked:
			share, home := table.Share{Placement: r.table.Placement, Member: r.member}, r.oldHome
			s.isAsked = true
			// An item on another server than its key's home is one that no client would find, and may be long out of date.
			s.link.List(func(key []byte) bool { return share.Contains(table.Hash(key)) && home(key) == index })
		case s.keys != nil:
			r.copyListed(s)
		}
		return
	}
}

func (r *Replica) copyListed(s *OldServer) {
	round := s.round
	if s.keys.Left() == 0 && s.ops == 0 {
		s.keys.Close()
		s.keys = nil
		r.after(func() {
			if s.round == round {
				s.isRead, s.lastEntry = true, r.lastEntry
			}
		})
		return
	}
	// Waiting for half to be answered makes for fewer and larger writes.
	if s.ops > walkKeys/2 || s.bytes > walkBytes/2 || r.ops.Len() > 2*walkKeys {
		return
	}
	for s.keys.Left() > 0 && s.ops < walkKeys && s.bytes < walkBytes && r.logBytes+s.bytes < fillWindowBytes {
		key, size, _ := s.keys.Next()
		s.ops, s.bytes = s.ops+1, s.bytes+size
		r.copyFromOld(s, string(key), table.Hash(key), func() {
			if s.round == round {
				s.ops, s.bytes, r.imported.Items = s.ops-1, s.bytes-size, r.imported.Items+1
			}
		})
	}
}

// mayCopy is false while an earlier primary may be writing the key, in no order with this one's read.
func (r *Replica) mayCopy(s *OldServer, hash uint64) bool {
	return r.table.IsCopying() && s.isUp() && !s.lacksTTL && slices.Contains(r.oldServers, s) && r.owns(hash) && r.mayWrite(hash, false)
}

// copyFromOld reads a key in the order of its writes, and calls done once that has ended.
func (r *Replica) copyFromOld(s *OldServer, key string, hash uint64, done func()) {
	generation := r.generation
	s.link.Fetch([]byte(key))
	r.expect(s, func(answer *Answer) {
		done()
		switch u := r.unsettled[key]; {
		case !r.owns(hash) || !r.table.IsCopying() || !slices.Contains(r.oldServers, s) || r.markOf(key) > peer.Uncopied:
			return
		case answer == nil || generation != r.generation || !r.keep(key, hash, &answer.Item):
			r.unsettle(s, key, hash).leave(peer.Uncopied, r.now)
		case u != nil:
			delete(r.unsettled, key)
		case !answer.Item.Present:
			return
		}
		r.publishEffect(op{key: key, hash: hash})
	})
}
