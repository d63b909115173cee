package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Member is a numbered place in a cache, which outlives the pods that serve it.
type Member struct {
	// Index is the member's place in the endpoints.
	Index int32 `json:"index"`

	// Pod is the pod that serves it, which behind routers is its primary. It is absent while the member is vacant.
	// +optional
	Pod string `json:"pod,omitempty"`

	// Node is that pod's node.
	// +optional
	Node string `json:"node,omitempty"`

	// Zone is that node's zone. Before Kubernetes 1.35, it is absent where the operator may not list nodes.
	// +optional
	Zone string `json:"zone,omitempty"`

	// State is Serving, Joining, Leaving, Moving, NotReady, NodeLost or Vacant.
	// +optional
	State MemberState `json:"state,omitempty"`

	// LastOutcome tells how the member's last handover or move went.
	// +optional
	LastOutcome *Outcome `json:"lastOutcome,omitempty"`

	// Copies are, behind routers, the pods that hold its items, starting with the primary.
	// +listType=atomic
	// +optional
	Copies []Copy `json:"copies,omitempty"`
}

// Copy is a pod that holds a member's items.
type Copy struct {
	// Pod is its name.
	Pod string `json:"pod"`

	// Node is its node.
	// +optional
	Node string `json:"node,omitempty"`

	// Zone is that node's zone.
	// +optional
	Zone string `json:"zone,omitempty"`

	// Role is Primary or Follower.
	Role CopyRole `json:"role"`

	// State is InSync, Filling, Leaving or Away.
	State CopyState `json:"state"`
}

// CopyRole is a copy's part in its member's writes.
type CopyRole string

// The roles of a copy.
const (
	// RolePrimary orders the writes.
	RolePrimary CopyRole = "Primary"
	// RoleFollower applies them.
	RoleFollower CopyRole = "Follower"
)

// CopyState is how a copy stands.
type CopyState string

// The states of a copy.
const (
	// CopyInSync has every acknowledged write.
	CopyInSync CopyState = "InSync"
	// CopyFilling is being sent the items that it lacks.
	CopyFilling CopyState = "Filling"
	// CopyLeaving is in sync until another pod has taken its place.
	CopyLeaving CopyState = "Leaving"
	// CopyAway does not answer. If it is back within a minute, it catches up.
	CopyAway CopyState = "Away"
)

// MemberState is what a member is doing.
type MemberState string

// The states of a member.
const (
	// MemberServing has a ready pod.
	MemberServing MemberState = "Serving"
	// MemberJoining has a new pod, which is taking the place of the old one.
	MemberJoining MemberState = "Joining"
	// MemberLeaving has a terminating pod, and no new one yet.
	MemberLeaving MemberState = "Leaving"
	// MemberMoving serves behind routers, while keys move to it or from it.
	MemberMoving MemberState = "Moving"
	// MemberNotReady has a pod that is not ready.
	MemberNotReady MemberState = "NotReady"
	// MemberNodeLost has a pod on a node that does not answer.
	MemberNodeLost MemberState = "NodeLost"
	// MemberVacant has no pod.
	MemberVacant MemberState = "Vacant"
)

// OutcomeKind is the way in which items went from one pod to another.
type OutcomeKind string

// The kinds of outcome.
const (
	// HandoverOutcome is that of a handover from a member's old pod to its new one.
	HandoverOutcome OutcomeKind = "Handover"
	// MoveOutcome is that of a move behind routers.
	MoveOutcome OutcomeKind = "Move"
)

// Outcome tells how a handover or a move went.
type Outcome struct {
	// Kind is Handover or Move.
	Kind OutcomeKind `json:"kind"`

	// Result is warm, partial or empty: all of the items were kept, some, or none.
	Result string `json:"result"`

	// Why is the reason for a result other than warm.
	// +optional
	Why string `json:"why,omitempty"`

	// Items is how many were carried over. For a move, it counts those of all its members.
	Items int64 `json:"items"`

	// Bytes is how much was carried over, counted in the same way.
	Bytes int64 `json:"bytes"`

	// Pause is how long a handover kept the member from answering.
	// +optional
	Pause *metav1.Duration `json:"pause,omitempty"`

	// Time is when the operator learned of the end.
	Time metav1.Time `json:"time"`
}
