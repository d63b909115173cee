package table

import "slices"

// OldServers are memcached servers that a cache takes its keys from.
type OldServers struct {
	// Cache is the UID of the one that does. Its routers tell it, which gives away a list that has their own address.
	Cache string `json:"cache"`
	// Addresses are in the old clients' order and spelling, and Client names how those spread keys over them.
	Addresses []string `json:"addresses"`
	Client    string   `json:"client,omitempty"`
	// HasKnownClient is set where it has passed the check with an earlier list, by which most keys still lie.
	HasKnownClient bool `json:"hasKnownClient,omitempty"`
	// Since is the epoch in which they were proposed.
	Since int64 `json:"since,omitempty"`
}

// Equal reports whether every key has the same old server in both. It is false of nil.
func (s *OldServers) Equal(other *OldServers) bool {
	return s != nil && other != nil && s.Client == other.Client && slices.Equal(s.Addresses, other.Addresses)
}

// ImportGoal is the import that a spec asks for.
type ImportGoal struct {
	OldServers
	Copies bool `json:"copies,omitempty"`
}

// Import has every write go to the old servers. In Forward every read does too, and the members hold nothing.
// In Copy they hold what they have read there, and a hit at a member stands.
type Import struct {
	OldServers
	// CopiesSince is the epoch in which Copy began, and 0 in Forward.
	CopiesSince int64 `json:"copiesSince,omitempty"`
	// AwaitsCopy is set while that has been asked for, and cannot begin yet.
	AwaitsCopy bool `json:"awaitsCopy,omitempty"`
	// Began is when Forward first did, in milliseconds since 1970.
	Began int64 `json:"began"`
	// Unlisted are the servers that refuse to list their keys, by index.
	Unlisted []int `json:"unlisted,omitempty"`
	// Copied is set once the members have been through every listing of the old servers.
	Copied bool `json:"copied,omitempty"`
	// Deserted is set once they are copied, and no client is left there.
	Deserted bool `json:"deserted,omitempty"`
}

// IsCopying reports whether an import is in its second step.
func (t *Table) IsCopying() bool { return t.Import != nil && t.Import.CopiesSince != 0 }

// Inspected are the old servers that the Inspector looks at, or nil.
func (t *Table) Inspected() *OldServers {
	if t.Proposed == nil && t.Import != nil {
		return &t.Import.OldServers
	}
	return t.Proposed
}
