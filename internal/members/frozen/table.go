package frozen

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/netip"
	"slices"

	"github.com/example/memcached-operator/internal/contract"
)

// Phase is how far a move has come. Routers may be one phase apart, and no more.
type Phase string

// A move goes from Settled through Announce and Move, and back to Settled with Next as the Members.
const (
	// Settled gives each key one home.
	Settled Phase = "Settled"
	// Announce has routers look at a key's new home too, and still store at the old.
	Announce Phase = "Announce"
	// Move has routers store at the new home, so that the old one can be emptied.
	Move Phase = "Move"
)

// Pod is a member's pod. The zero value is a vacant member, which holds nothing and takes nothing.
type Pod struct {
	UID string `json:"uid,omitempty"`
	IP  string `json:"ip,omitempty"`
	// Node lets a router tell that all the members which it still hears may be cut off with it.
	Node string `json:"node,omitempty"`
}

// Vacant reports whether the member has no pod.
func (p Pod) Vacant() bool {
	return p == Pod{}
}

// Table says which pod has which keys. A pod's port, and whether it has TLS, are in its Greeting, so
// that they can differ between the two homes of a key.
type Table struct {
	// Epoch starts at 1, and rises with every change. A pod takes up only a higher one than it has.
	Epoch   int64 `json:"epoch"`
	Phase   Phase `json:"phase"`
	Members []Pod `json:"members,omitempty"`
	// Next are the members after the move, in Announce and Move. A pod never changes its index.
	Next []Pod `json:"next,omitempty"`
	// Began is when the move was announced, in milliseconds since 1970. It names the move, whose epoch
	// also rises when one of its pods is lost.
	Began int64 `json:"began,omitempty"`
	// LastMove is here so that it is stored in one write with the move's end, and reaches the routers' metrics.
	LastMove *contract.MoveOutcome `json:"lastMove,omitempty"`
}

// Feeds reports whether the move takes keys from one of the Members to one of the Next, by their indexes.
// Keys go to a member's next pod, to members that are added, and from members that are removed.
func (t Table) Feeds(from, to int) bool {
	if from < 0 || from >= len(t.Members) || to < 0 || to >= len(t.Next) {
		return false
	}
	return from == to && t.Members[from].UID != t.Next[to].UID || to >= len(t.Members) || from >= len(t.Next)
}

// Gives reports whether the move takes keys from one of the Members, if only to drop them.
func (t Table) Gives(index int) bool {
	return t.Feeds(index, index) || t.Feeds(index, len(t.Next)-1) || index >= 0 && index < len(t.Members) && t.Phase != Settled && len(t.Next) == 0
}

// Takes reports whether the move brings keys to one of the Next.
func (t Table) Takes(index int) bool {
	return t.Feeds(index, index) || t.Feeds(len(t.Members)-1, index)
}

// IndexOf is the member that a pod has in a list, or -1.
func IndexOf(pods []Pod, uid string) int {
	return slices.IndexFunc(pods, func(pod Pod) bool { return pod.UID == uid })
}

// Has reports whether a pod is among the Members or the Next.
func (t Table) Has(uid string) bool {
	return IndexOf(t.Members, uid) >= 0 || IndexOf(t.Next, uid) >= 0
}

// Check fails for a table that a pod cannot follow.
func (t Table) Check() error {
	switch {
	case t.Epoch < 1:
		return errors.New("the table's epoch must be 1 or more")
	case !slices.Contains([]Phase{Settled, Announce, Move}, t.Phase):
		return fmt.Errorf("the table's phase %q is unknown to this release", t.Phase)
	case t.Phase == Settled && len(t.Next) > 0:
		return errors.New("a settled table cannot have next members")
	}
	for _, pod := range slices.Concat(t.Members, t.Next) {
		if _, err := netip.ParseAddr(pod.IP); !pod.Vacant() && (err != nil || pod.UID == "") {
			return fmt.Errorf("the table's pod %+v needs a UID and an IP address", pod)
		}
	}
	for to, pod := range t.Next {
		if from := IndexOf(t.Members, pod.UID); !pod.Vacant() && from >= 0 && from != to {
			return fmt.Errorf("the table's pod %s cannot change its index from %d to %d", pod.UID, from, to)
		}
	}
	return nil
}

func (t Table) encode() []byte {
	encoded, err := json.Marshal(t)
	if err != nil {
		panic(err) // Plain data always encodes.
	}
	return encoded
}
