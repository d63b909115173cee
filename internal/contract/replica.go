package contract

import (
	"maps"
	"slices"
)

// Run is a random number that names one run of a member's memcached, or of a router. A restarted one is a stranger.
type Run uint64

// ReplicaReport is what an agent says of one run of memcached behind routers.
type ReplicaReport struct {
	Run Run `json:"run"`
	// Pod is the UID of the pod that memcached runs in. In an update from 0.2.0, that is not the agent's own.
	Pod   string `json:"pod"`
	Epoch int64  `json:"epoch,omitempty"`
	// TooOld is memcached's version, where that cannot give an item the CAS token of another copy.
	TooOld string `json:"tooOld,omitempty"`
	// Slow is set where there are copies, once memcached has not answered for 250 ms. Stalled is set after 5 s,
	// and Hung after 20 s.
	Slow    bool `json:"slow,omitempty"`
	Stalled bool `json:"stalled,omitempty"`
	Hung    bool `json:"hung,omitempty"`

	// Followers are this run's. PrimarySilent is set by a follower in sync that does not hear its primary.
	Followers     []FollowerReport `json:"followers,omitempty"`
	PrimarySilent bool             `json:"primarySilent,omitempty"`

	// Witnessed is the epoch that chose the witnesses on whose leases it serves. LeaseAtRisk is set where
	// too few of them answer.
	Witnessed   int64 `json:"witnessed,omitempty"`
	LeaseAtRisk bool  `json:"leaseAtRisk,omitempty"`
	// Lapsed are the primaries that it is a witness of, and that hold no lease from it.
	Lapsed []Lapse `json:"lapsed,omitempty"`

	// Move is its part in the move in progress.
	Move Progress `json:"move,omitzero"`
	// IsCounting is set while that lacks the last evictions.
	IsCounting bool `json:"isCounting,omitempty"`
	// Overflowed is set for a while after it was emptied, because a router had lost track of failed writes.
	Overflowed bool `json:"overflowed,omitempty"`

	// Import is set while it is connected to old servers, and Inspection where it is the table's inspector.
	Import     *ImportReport `json:"import,omitempty"`
	Inspection *Inspection   `json:"inspection,omitempty"`
}

// FollowerStage is how far a follower has come, as its primary sees it.
type FollowerStage string

// The stages, in order.
const (
	Filling FollowerStage = "Filling"
	// Filled has every item, though the primary acknowledges writes without waiting for it.
	Filled FollowerStage = "Filled"
	// InSync has every acknowledged write.
	InSync FollowerStage = "InSync"
)

// FollowerReport is what a primary says of a follower.
type FollowerReport struct {
	Run   Run           `json:"run"`
	Stage FollowerStage `json:"stage"`
	// Silent is set after 250 ms with no answer, and Lost after 10 s.
	Silent bool `json:"silent,omitempty"`
	Lost   bool `json:"lost,omitempty"`
}

// Lapse names a primary, with the last Witnessed that it was heard to say.
type Lapse struct {
	Run       Run   `json:"run"`
	Witnessed int64 `json:"witnessed,omitempty"`
}

// RouterReport is what a router says of itself.
type RouterReport struct {
	Epoch int64 `json:"epoch,omitempty"`
	// Unreached are the runs of that table which it cannot use.
	Unreached []Run `json:"unreached,omitempty"`
	// Blocked has, for each run that it has failed to connect to for 10 s, the port.
	Blocked map[Run]int `json:"blocked,omitempty"`
	// Hits are counted in Copy.
	Hits HitCounts `json:"hits,omitzero"`
	// Unsecured is counted while a login or TLS is optional.
	Unsecured Unsecured `json:"unsecured,omitzero"`
}

// Equal allocates nothing, since a router asks it on every tick.
func (r RouterReport) Equal(other RouterReport) bool {
	return r.Epoch == other.Epoch && slices.Equal(r.Unreached, other.Unreached) && maps.Equal(r.Blocked, other.Blocked) &&
		r.Hits == other.Hits && r.Unsecured == other.Unsecured
}

// Unsecured counts the connections that have made requests with no login, and those with no TLS.
type Unsecured struct {
	NoLogin int32 `json:"noLogin,omitempty"`
	NoTLS   int32 `json:"noTLS,omitempty"`
}
