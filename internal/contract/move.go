package contract

import (
	"fmt"
	"strings"
	"time"
)

const (
	// SuccessorTimeout is how long a member serves after SIGTERM with no move in progress.
	SuccessorTimeout = 2 * time.Minute
	// DefaultMoveTimeout is how long a member copies items, before it drops the rest, unless its command line says otherwise.
	DefaultMoveTimeout = 10 * time.Minute

	// lastStepAllowance is the most that is kept from a short notice for the end of a move.
	lastStepAllowance = 30 * time.Second

	// warmPercent leaves room for the evictions that a full cache has at any time.
	warmPercent = 99
)

// SplitNotice divides a short notice into the time for handing items over, and that for the end of the move.
func SplitNotice(notice time.Duration) (fill, lastStep time.Duration) {
	lastStep = min(notice/3, lastStepAllowance)
	return notice - lastStep, lastStep
}

// Tally counts what became of the items that a move gave a new home.
type Tally struct {
	// Items and Bytes arrived.
	Items int64 `json:"items,omitempty"`
	Bytes int64 `json:"bytes,omitempty"`
	// Evicted is how many items the new homes evicted meanwhile, whether those had moved or not.
	Evicted int64 `json:"evicted,omitempty"`

	// The rest were dropped at their old home, or on the way.
	NoRoom      int64 `json:"noRoom,omitempty"`
	TooLate     int64 `json:"tooLate,omitempty"`
	NoHome      int64 `json:"noHome,omitempty"`
	Interrupted int64 `json:"interrupted,omitempty"`
}

// Add adds another member's counts.
func (t *Tally) Add(other Tally) {
	t.Items += other.Items
	t.Bytes += other.Bytes
	t.Evicted += other.Evicted
	t.NoRoom += other.NoRoom
	t.TooLate += other.TooLate
	t.NoHome += other.NoHome
	t.Interrupted += other.Interrupted
}

// Loss is the items that a move cost for one reason.
type Loss struct {
	Items int64
	// Reason is a metric's label, and Text follows the count in a sentence.
	Reason, Text string
}

// Losses has every reason, with or without items.
func (t Tally) Losses() []Loss {
	return []Loss{
		{t.NoRoom, "no_room", "did not fit in their new homes"},
		{t.Evicted, "evicted", "were evicted to make room"},
		{t.TooLate, "timeout", "were left when moveTimeout or their pod's notice ran out"},
		{t.NoHome, "no_home", "had no pod to go to"},
		{t.Interrupted, "interrupted", "were on their way when a connection broke, and may be lost"},
	}
}

// Dropped is the sum of the Losses.
func (t Tally) Dropped() (items int64) {
	for _, loss := range t.Losses() {
		items += loss.Items
	}
	return items
}

// Progress is one member's part in a move so far.
type Progress struct {
	// Began is the Table's.
	Began int64 `json:"began"`
	Tally
	// Left is how many of the keys that it has listed are still to go.
	Left int64 `json:"left,omitempty"`
	// Restarted is set where its container was restarted in this move, which emptied it.
	Restarted bool `json:"restarted,omitempty"`
	// Blocked is the last error, while that keeps items from moving.
	Blocked string `json:"blocked,omitempty"`
}

// MoveOutcome tells how a move went.
type MoveOutcome struct {
	// Began and Ended are in milliseconds since 1970.
	Began int64 `json:"began"`
	Ended int64 `json:"ended"`
	// From and To are the number of members before and after.
	From int `json:"from"`
	To   int `json:"to"`
	// Members gave or took keys. Lost are those of them whose pod took an unknown number of items with it.
	Members []int `json:"members,omitempty"`
	Lost    []int `json:"lost,omitempty"`
	// OfCopies is set where it added or dropped copies, and replaced none.
	OfCopies bool `json:"ofCopies,omitempty"`
	// TurnedBack is set where the old homes went on, and Cause says why they did.
	TurnedBack bool   `json:"turnedBack,omitempty"`
	Cause      string `json:"cause,omitempty"`
	// BlockedPort is set where that was a port which a router cannot connect to.
	BlockedPort int `json:"blockedPort,omitempty"`
	Tally
}

// Duration is the time from its start until the new homes took over.
func (o MoveOutcome) Duration() time.Duration {
	return time.Duration(o.Ended-o.Began) * time.Millisecond
}

// Result is Warm where the move cost one item in a hundred at most.
func (o MoveOutcome) Result() Result {
	switch {
	case len(o.Lost) == 0 && o.Dropped()*warmPercent <= o.Items*(100-warmPercent):
		return Warm
	case o.Items == 0 && !o.TurnedBack:
		return Empty
	}
	return Partial
}

// Why says what the move cost, or is "".
func (o MoveOutcome) Why() string {
	var causes []string
	if len(o.Lost) > 0 {
		causes = append(causes, "a pod was lost with items of "+NameMembers(o.Lost))
	}
	if o.Cause != "" {
		causes = append(causes, "the move turned back, since "+o.Cause)
	} else if o.TurnedBack {
		causes = append(causes, "the move turned back")
	}
	for _, loss := range o.Losses() {
		if loss.Items > 0 {
			causes = append(causes, fmt.Sprint(loss.Items, " items ", loss.Text))
		}
	}
	return strings.Join(causes, "; ")
}

func (o MoveOutcome) String() string {
	subject := "Replacing " + NameMembers(o.Members)
	if o.From != o.To {
		subject = fmt.Sprintf("Going from %d members to %d", o.From, o.To)
	} else if o.OfCopies {
		subject = "Changing the copies of " + NameMembers(o.Members)
	}
	text := fmt.Sprintf("%s moved %d items, %.1f MiB, in %s", subject, o.Items, float64(o.Bytes)/(1<<20), o.Duration())
	if why := o.Why(); why != "" {
		text += ": " + why
	}
	return text
}

// NameMembers words a list of indexes.
func NameMembers(indexes []int) string {
	list := strings.ReplaceAll(strings.Trim(fmt.Sprint(indexes), "[]"), " ", ", ")
	if len(indexes) == 1 {
		return "member " + list
	}
	return "members " + list
}
