package table

import (
	"slices"

	"github.com/cespare/xxhash/v2"
)

// Hash is the first half of a key's placement. Pods of different releases must agree on both halves, so
// neither may ever change.
func Hash(key []byte) uint64 {
	return xxhash.Sum64(key)
}

// Placement spreads keys over members.
type Placement struct {
	Size int `json:"size"`
	// Vacant lists, in order, the members that have no pod. The others stand in for them.
	Vacant []int `json:"vacant,omitempty"`
}

// Home is the member that has a key, or -1 if there is none. A vacant member's keys are hashed again, so
// a vacancy that opens or closes moves no other key.
func (p Placement) Home(hash uint64) int {
	if p.Count() == 0 {
		return -1
	}
	home := jump(hash, p.Size)
	for round := uint64(1); slices.Contains(p.Vacant, home); round++ {
		home = jump(splitMix(hash, round), p.Size)
	}
	return home
}

// Count is the number of members that have keys.
func (p Placement) Count() int {
	return p.Size - len(p.Vacant)
}

// Has reports whether a member has keys.
func (p Placement) Has(member int) bool {
	return member >= 0 && member < p.Size && !slices.Contains(p.Vacant, member)
}

// Equal reports whether two placements are the same.
func (p Placement) Equal(other Placement) bool {
	return p.Size == other.Size && slices.Equal(p.Vacant, other.Vacant)
}

// Without is the placement in which a member is vacant.
func (p Placement) Without(member int) Placement {
	if p.Has(member) {
		p.Vacant = slices.Sorted(slices.Values(append(slices.Clone(p.Vacant), member)))
	}
	return p
}

// Feeds reports whether a change to the next placement may take keys from one member to another.
func (p Placement) Feeds(next Placement, from, to int) bool {
	if from == to || !p.Has(from) || !next.Has(to) {
		return false
	}
	// A key that is hashed again can end anywhere, and whether it is depends on the size.
	scatters := p.Size != next.Size && len(p.Vacant)+len(next.Vacant) > 0
	return scatters || !next.Has(from) || !p.Has(to)
}

// Valid is false for a placement that Home cannot follow.
func (p Placement) Valid() bool {
	for i, member := range p.Vacant {
		if member < 0 || member >= p.Size || i > 0 && member <= p.Vacant[i-1] {
			return false
		}
	}
	return p.Size >= 0 && p.Size <= maxSize
}

// maxSize is well above the largest size that the API admits.
const maxSize = 4096

// Share is the keys that one member has under a placement. It names the same keys after any move.
type Share struct {
	Placement
	Member int
}

// Contains reports whether a key is in the share.
func (s Share) Contains(hash uint64) bool {
	return s.Home(hash) == s.Member
}

// jump is Lamping and Veach's jump hash, by which one more member takes an equal share from each of the others.
func jump(hash uint64, members int) int {
	home := -1
	for next := 0; next < members; {
		home = next
		hash = hash*2862933555777941757 + 1
		next = int(float64(home+1) * (float64(1<<31) / float64(hash>>33+1)))
	}
	return home
}

// splitMix is the nth output of Steele, Lea and Flood's SplitMix64.
func splitMix(seed, n uint64) uint64 {
	mixed := seed + n*0x9e3779b97f4a7c15
	mixed = (mixed ^ mixed>>30) * 0xbf58476d1ce4e5b9
	mixed = (mixed ^ mixed>>27) * 0x94d049bb133111eb
	return mixed ^ mixed>>31
}
