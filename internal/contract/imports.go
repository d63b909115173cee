package contract

// ImportingStat names the statistic in which routers tell their cache's UID, while it has old servers.
const ImportingStat = "importing_cache"

// OldAccess gets into the old servers of an import.
type OldAccess struct {
	Username string `json:"username,omitempty"`
	Password string `json:"password,omitempty"`
	TLS      bool   `json:"tls,omitempty"`
	// These are in PEM. Without a CA, the system's are trusted. Pinned is a certificate that is trusted under any name.
	CA          []byte `json:"ca,omitempty"`
	Pinned      []byte `json:"pinned,omitempty"`
	Certificate []byte `json:"certificate,omitempty"`
	PrivateKey  []byte `json:"privateKey,omitempty"`
	ServerName  string `json:"serverName,omitempty"`
	// Successors has, by a listed address, that of the pod which has taken its place.
	Successors map[string]string `json:"successors,omitempty"`
}

// ImportFaultKind is what keeps an import from an old server.
type ImportFaultKind string

// The kinds, which are also the reasons of conditions.
const (
	Unreachable   ImportFaultKind = "OldServerUnreachable"
	LoginRefused  ImportFaultKind = "OldServerRefusesLogin"
	ImportsItself ImportFaultKind = "ImportsItself"
	WrongHashing  ImportFaultKind = "WrongHashing"
)

// ImportFault is an error whose text names the server, the field and the fix.
type ImportFault struct {
	Kind ImportFaultKind `json:"kind"`
	Text string          `json:"text"`
}

func (f *ImportFault) Error() string { return f.Text }

// ImportReport is a run's part in an import.
type ImportReport struct {
	// InStep is set once nothing of an earlier step is left here: no permit, and no write on its way after the end.
	InStep bool `json:"inStep,omitempty"`
	// Busy is set while it has keys to copy or to settle at a server that answers, and Blocked at one that does not.
	Busy    bool `json:"busy,omitempty"`
	Blocked bool `json:"blocked,omitempty"`
	// Unlisted are the servers that refuse to list their keys, and Down those that do not answer, by index.
	Unlisted []int `json:"unlisted,omitempty"`
	Down     []int `json:"down,omitempty"`
	// Fault is why it cannot connect to the first of those, if it knows.
	Fault *ImportFault `json:"fault,omitempty"`
	// Overflowed is set once more writes have failed than it can remember.
	Overflowed bool         `json:"overflowed,omitempty"`
	Counts     ImportCounts `json:"counts,omitzero"`
}

// ImportCounts are a primary's items: those that it has copied, has had no room for, and has listed and not yet read.
type ImportCounts struct {
	Items  int64 `json:"items,omitempty"`
	NoRoom int64 `json:"noRoom,omitempty"`
	Left   int64 `json:"left,omitempty"`
}

// Inspection is what one agent finds of the old servers.
type Inspection struct {
	// Since is that of the table.OldServers.
	Since int64 `json:"since"`
	// Passed is set once every server has let the agent in, and their keys fit the hashing. Fault is why not.
	Passed bool         `json:"passed,omitempty"`
	Fault  *ImportFault `json:"fault,omitempty"`
	// Quiet is set once the servers have been watched for a while, in which nobody else has stored anything.
	Quiet bool `json:"quiet,omitempty"`
	// Connected and Writers are the IP addresses of others, sorted.
	Connected []string `json:"connected,omitempty"`
	Writers   []string `json:"writers,omitempty"`
	// Unwatched are the servers that do not show who writes, and Unlisted those that hide their keys, by index.
	Unwatched []int `json:"unwatched,omitempty"`
	Unlisted  []int `json:"unlisted,omitempty"`
}

// HitCounts are a router's hits over some seconds of an import, by where they came from.
type HitCounts struct {
	Members    int64 `json:"members,omitempty"`
	OldServers int64 `json:"oldServers,omitempty"`
}
