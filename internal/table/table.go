// Package table says which run of memcached has which keys of a routed cache, and in what role. The
// operator makes each table, and routers and agents follow it. docs/design.md has the rules.
package table

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// Format is the version of the stored table that this release reads and writes. The first had no such field.
const Format = 2

// Run names one run of memcached, or of a router.
type Run = contract.Run

// Table is never changed once it is in use. Change a Clone.
type Table struct {
	Format int `json:"format"`
	// Epoch rises with every change. A pod takes up only a higher one than it has.
	Epoch     int64     `json:"epoch"`
	Placement Placement `json:"placement"`
	// Members covers both the Placement and that of the Move.
	Members []Member `json:"members,omitempty"`
	Move    *Move    `json:"move,omitempty"`
	// Completed is the ID of the last move that was not called off. A pod that has missed tables learns
	// from it whether the items which it was sent are now its own.
	Completed int64 `json:"completed,omitempty"`
	// LastLoss is the epoch in which a member last lost its items, and with them its memory of which writes it had applied.
	LastLoss int64 `json:"lastLoss,omitempty"`
	// LastMove is here so that it is stored in one write with the move's end, and reaches the routers' metrics.
	LastMove *contract.MoveOutcome `json:"lastMove,omitempty"`
	// Failovers counts the primaries that have failed, and had a follower to take over.
	Failovers int64 `json:"failovers,omitempty"`
	// Respread is the last try to spread the pods more evenly, while they are uneven.
	Respread *Respread `json:"respread,omitempty"`
	// Updating is set while the cache has members or routers of 0.2.0.
	Updating bool `json:"updating,omitempty"`
	// Import is the one in effect. Proposed are old servers that the Inspector has yet to pass.
	Import    *Import     `json:"import,omitempty"`
	Proposed  *OldServers `json:"proposed,omitempty"`
	Inspector Run         `json:"inspector,omitempty"`
	// Emptied is the epoch in which Forward last began. No item from before it stands.
	Emptied int64 `json:"emptied,omitempty"`
	Settings

	// encoded is passed on as it came, so that a pod drops no field of a later release.
	encoded []byte
}

// Settings are the parts of the spec that running pods follow, so that a change to them replaces none.
type Settings struct {
	// Copies is how many pods each member should have.
	Copies int `json:"copies,omitempty"`
	// Timeout is how long a request waits for a member that has no other copy. Zero is the default.
	Timeout time.Duration `json:"timeout,omitempty"`
	// These have routers that know a login, or have a certificate, also admit clients that do without.
	OptionalLogin bool `json:"optionalLogin,omitempty"`
	OptionalTLS   bool `json:"optionalTLS,omitempty"`
}

// Respread is a pod that was chosen to be replaced, in the hope that its successor gets a better node.
type Respread struct {
	Pod string `json:"pod"`
	// Time is in milliseconds since 1970.
	Time int64 `json:"time"`
	// Unevenness is how the pods stood then, and Failures counts the tries before it that did not lower that.
	Unevenness int `json:"unevenness"`
	Failures   int `json:"failures,omitempty"`
}

// Member is the pods that have one share of the keys.
type Member struct {
	// Copies starts with the primary. The rest are its followers.
	Copies []Copy `json:"copies,omitempty"`
	// Absent were in sync under this primary, and have been silent since. They keep their items, and the
	// primary notes the keys that they miss.
	Absent []Absentee `json:"absent,omitempty"`
	// Witnesses are the runs on whose leases the primary serves, and WitnessedSince the epoch that chose them.
	Witnesses      []Run `json:"witnesses,omitempty"`
	WitnessedSince int64 `json:"witnessedSince,omitempty"`
}

// Absentee is a copy that is expected back.
type Absentee struct {
	Copy
	// Left is in milliseconds since 1970.
	Left int64 `json:"left"`
}

// Copy is one run of memcached in a member.
type Copy struct {
	Run Run `json:"run"`
	// Pod is a UID, and IP is where the run's agent listens.
	Pod  string `json:"pod"`
	Name string `json:"name,omitempty"`
	IP   string `json:"ip"`
	Node string `json:"node,omitempty"`
	Zone string `json:"zone,omitempty"`
	// Since is the epoch in which the run took this place. Whatever it held before is void.
	Since int64 `json:"since"`
	// Returns is set where it was Absent, and is the Since that it had then. Its items from that time stand.
	Returns int64 `json:"returns,omitempty"`
	// Promoted is the last epoch in which it changed places with a primary that stayed.
	Promoted int64 `json:"promoted,omitempty"`
	// Filling marks a copy that the move brings in, and Leaving one that it drops. Any other is in sync.
	Filling bool `json:"filling,omitempty"`
	Leaving bool `json:"leaving,omitempty"`
	// Fence is set on a primary that is about to be given up.
	Fence *Fence `json:"fence,omitempty"`
}

// Fence tells routers not to use a primary, and its witnesses to grant it no more.
type Fence struct {
	Epoch int64 `json:"epoch"`
	// Time is in milliseconds since 1970.
	Time int64 `json:"time"`
}

// Move is a planned change of the copies, of the placement, or of both.
type Move struct {
	// ID is the epoch that began it.
	ID int64 `json:"id"`
	// Began is in milliseconds since 1970.
	Began int64     `json:"began"`
	To    Placement `json:"to"`
	// Joining is set once every new follower is filled. Primaries then count them as in sync.
	Joining bool `json:"joining,omitempty"`
}

// Decode fails for a table that this release cannot follow.
func Decode(encoded []byte) (*Table, error) {
	t := &Table{encoded: slices.Clone(encoded)}
	if err := json.Unmarshal(encoded, t); err != nil {
		return nil, err
	}
	return t, t.check()
}

// Encode returns the stored form.
func (t *Table) Encode() []byte {
	if t.encoded != nil {
		return t.encoded
	}
	encoded, err := json.Marshal(t)
	if err != nil {
		panic(err) // Plain data always encodes.
	}
	return encoded
}

func (t *Table) check() error {
	switch next := t.Next(); {
	case t.Format != Format:
		return fmt.Errorf("the table's format %d is unknown to this release", t.Format)
	case t.Epoch < 1:
		return errors.New("the table's epoch must be 1 or more")
	case !t.Placement.Valid() || !next.Valid() || max(t.Placement.Size, next.Size) != len(t.Members):
		return errors.New("the table's placement does not fit its members")
	case t.Import != nil && len(t.Import.Addresses) == 0:
		return errors.New("the table's import needs an old server")
	}
	seen := map[Run]bool{0: true}
	for index, member := range t.Members {
		if hasKeys := t.Placement.Has(index) || t.Next().Has(index); hasKeys != (len(member.Copies) > 0) {
			return fmt.Errorf("the table's member %d must have copies exactly if it has keys", index)
		}
		if t.Placement.Has(index) && member.Copies[0].Filling || t.Next().Has(index) && !slices.ContainsFunc(member.Copies, func(c Copy) bool { return !c.Leaving }) {
			return fmt.Errorf("the table's member %d needs a primary, before its move and after", index)
		}
		for _, c := range member.Copies {
			if _, err := netip.ParseAddr(c.IP); err != nil || seen[c.Run] {
				return fmt.Errorf("the table's pod %s needs a run of its own and an IP address", c.Pod)
			}
			seen[c.Run] = true
		}
	}
	return nil
}

// Clone returns a table that may be changed.
func (t *Table) Clone() *Table {
	clone := *t
	clone.encoded, clone.Members = nil, slices.Clone(t.Members)
	for i := range clone.Members {
		clone.Members[i].Copies, clone.Members[i].Absent = slices.Clone(t.Members[i].Copies), slices.Clone(t.Members[i].Absent)
	}
	if t.Move != nil {
		clone.Move = new(*t.Move)
	}
	if t.Import != nil {
		clone.Import = new(*t.Import)
	}
	return &clone
}

// Next is the placement after the move, or the present one if there is no move.
func (t *Table) Next() Placement {
	if t.Move != nil {
		return t.Move.To
	}
	return t.Placement
}

// Find returns a run's member and its copy there, or -1.
func (t *Table) Find(run Run) (member int, _ Copy) {
	return t.find(func(c Copy) bool { return c.Run == run })
}

// FindPod is Find by a pod's UID.
func (t *Table) FindPod(uid string) (member int, _ Copy) {
	return t.find(func(c Copy) bool { return c.Pod == uid })
}

func (t *Table) find(matches func(Copy) bool) (member int, _ Copy) {
	for index := range t.Members {
		if at := slices.IndexFunc(t.Members[index].Copies, matches); at >= 0 {
			return index, t.Members[index].Copies[at]
		}
	}
	return -1, Copy{}
}

// FindAbsent returns the member that expects a pod back, or -1.
func (t *Table) FindAbsent(uid string) (member int) {
	return slices.IndexFunc(t.Members, func(m Member) bool {
		return slices.ContainsFunc(m.Absent, func(a Absentee) bool { return a.Pod == uid })
	})
}

// Expects reports whether a run is Absent from the place that it took in an epoch.
func (t *Table) Expects(run Run, since int64) bool {
	return slices.ContainsFunc(t.Members, func(m Member) bool {
		return slices.ContainsFunc(m.Absent, func(a Absentee) bool { return a.Run == run && a.Since == since })
	})
}

// InSync are the copies that have every acknowledged write, starting with the primary.
func (m Member) InSync() []Copy {
	return slices.DeleteFunc(slices.Clone(m.Copies), func(c Copy) bool { return c.Filling })
}

// Primary orders the writes of a member that has keys.
func (t *Table) Primary(member int) Copy {
	return t.Members[member].Copies[0]
}

// Completion is the table as its move leaves it, with the same epoch.
func (t *Table) Completion() *Table {
	done := t.without(t.Move.To, func(c Copy) bool { return c.Leaving })
	done.Completed = t.Move.ID
	return done
}

// Cancellation is the table as it was before its move, with the same epoch.
func (t *Table) Cancellation() *Table {
	return t.without(t.Placement, func(c Copy) bool { return c.Filling })
}

func (t *Table) without(placement Placement, drops func(Copy) bool) *Table {
	next := t.Clone()
	next.Move, next.Placement, next.Members = nil, placement, next.Members[:placement.Size]
	for index := range next.Members {
		member := &next.Members[index]
		if !placement.Has(index) {
			*member = Member{}
		}
		if len(member.Copies) > 0 && drops(member.Copies[0]) {
			// Only that primary knew what they had missed.
			member.Absent = nil
		}
		member.Copies = slices.DeleteFunc(member.Copies, drops)
		for i := range member.Copies {
			member.Copies[i].Filling, member.Copies[i].Leaving = false, false
		}
	}
	return next
}

// Sizer is the run that routers send their traces to: the primary of the first member that is not vacant.
func (t *Table) Sizer() (_ Copy, exists bool) {
	for index := range t.Placement.Size {
		if t.Placement.Has(index) {
			return t.Primary(index), true
		}
	}
	return Copy{}, false
}
