package contract

// Assignment is what the operator tells a pod about its member, as JSON in an annotation. Agents of
// every release read it, so fields may be added but never changed.
type Assignment struct {
	Member int `json:"member"`
	// Host is the member's DNS name, which is gone when the member is.
	Host string `json:"host,omitempty"`
	// HandOver is true while this pod's successor would take its items.
	HandOver bool `json:"handOver,omitempty"`
	// Epoch orders the pods that have had this member: a later one has a higher epoch.
	Epoch int `json:"epoch"`
	// Predecessors are the earlier ones that may still be running, latest first. The list only shrinks.
	Predecessors []Predecessor `json:"predecessors,omitempty"`
	// Replaced are earlier ones that were given up for lost. They are to be stopped if they come back.
	Replaced []Predecessor `json:"replaced,omitempty"`
}

// Predecessor is a terminating pod that had the same member.
type Predecessor struct {
	UID string `json:"uid"`
	IP  string `json:"ip"`
	// GraceSeconds is the longest that it can still run, from any moment at which it is listed.
	GraceSeconds int64 `json:"graceSeconds"`
}
