package contract

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"sync"
	"time"
)

// The manager keeps a connection open to each pod that takes one, since a pod has no API
// token, and sees no new annotation once it terminates. Each side sends its whole state as a line of
// JSON, at the start and on every change, so a lost connection loses nothing. Fields may be added.
const (
	// ControlProtocol names that exchange in the TLS handshake.
	ControlProtocol = "memcached-control/1"
	// ControlPort is where the manager calls a pod, and where agents call each other.
	ControlPort = 9151

	// BeatPeriod is how often a pod of a routed cache shows that it is alive.
	BeatPeriod = time.Second
	// silenceLimit is longer than the stalls that must cost nothing.
	silenceLimit = 6 * BeatPeriod

	maxLineBytes = 4 << 20
)

// Report is what a pod tells the manager.
type Report struct {
	// UID is the pod's, since its address may have been another's.
	UID string `json:"uid"`
	// Terminating is true once the pod has had SIGTERM.
	Terminating bool `json:"terminating,omitempty"`
	// Prepared is true once the pod is about to stop its predecessor, so that clients should come to it.
	Prepared bool `json:"prepared,omitempty"`
	// Unreachable is the UID of a predecessor that does not answer.
	Unreachable string `json:"unreachable,omitempty"`
	// TookOver is set once the pod serves in the place of its predecessors, which have all stopped.
	TookOver *Outcome `json:"tookOver,omitempty"`

	// Replicas are a routed member's runs of memcached: its own, and any that it has been told to adopt.
	Replicas []ReplicaReport `json:"replicas,omitempty"`
	Router   *RouterReport   `json:"router,omitempty"`
	// ShowsTable repeats Orders.WantsTable. Table is then the pod's own, if it has one.
	ShowsTable bool            `json:"showsTable,omitempty"`
	Table      json.RawMessage `json:"table,omitempty"`

	FrozenReport
}

// FrozenReport is what the pods of a routed cache of 0.2.0 say.
type FrozenReport struct {
	// Epoch is that of the table which the pod has saved and taken up. A router has also finished the
	// requests that it began under earlier ones.
	Epoch int64 `json:"epoch,omitempty"`
	// Cleared is the epoch of the table, in the phase Move, by which a member holds no key whose new home
	// is another pod. It comes only after RoutersEpoch has reached that epoch.
	Cleared int64 `json:"cleared,omitempty"`
	// Sealed is the epoch under which a member takes no more items, and holds no lease. It follows ClearedEpoch.
	Sealed int64 `json:"sealed,omitempty"`
	// Move is the member's part in the latest move.
	Move Progress `json:"move,omitzero"`
}

// Orders are what the manager tells a pod.
type Orders struct {
	// UID is that of the pod which they are for.
	UID string `json:"uid"`
	// Dismissed tells a terminating pod that nothing will come to take its place, or a router that its clients must leave.
	Dismissed bool `json:"dismissed,omitempty"`
	// Assignment repeats the pod's annotation. A kubelet misses a change that comes while it is refreshing
	// the pod's volumes, and the file then lags by up to 90 s, which is longer than a predecessor may wait.
	Assignment *Assignment `json:"assignment,omitempty"`

	// Table is for routers, and for the members behind them, in the format that the pod follows.
	Table json.RawMessage `json:"table,omitempty"`
	// WantsTable is set where the stored table is lost, or older than the pod's.
	WantsTable bool `json:"wantsTable,omitempty"`
	// FromStandby marks those of a replica that does not lead. Only their Table counts.
	FromStandby bool `json:"fromStandby,omitempty"`
	// Node and Zone tell a router where it runs.
	Node string `json:"node,omitempty"`
	Zone string `json:"zone,omitempty"`
	// Adopt are the members of 0.2.0 that this pod's agent is to speak for.
	Adopt []Adoptee `json:"adopt,omitempty"`
	// OldAccess is for a member in an import.
	OldAccess *OldAccess `json:"oldAccess,omitempty"`
	// Logins are for a router, while the cache changes from one Secret of logins to another.
	Logins []Login `json:"logins,omitempty"`
	// Users are for a router too. They are nil where the operator does not know them, and the router keeps its own.
	Users *Users `json:"users,omitempty"`
	// Notice is for a member that is being ended with less than its grace period. It is how long it has from SIGTERM.
	Notice time.Duration `json:"notice,omitempty"`
	// AdopteeNotices has the same by UID, for those in Adopt that have one.
	AdopteeNotices map[string]time.Duration `json:"adopteeNotices,omitempty"`

	FrozenOrders
}

// Adoptee is a member of 0.2.0.
type Adoptee struct {
	UID string `json:"uid"`
	IP  string `json:"ip"`
}

// FrozenOrders are for the members of a routed cache of 0.2.0.
type FrozenOrders struct {
	// RoutersEpoch tells a member the highest epoch that every router has reported. A member clears
	// nothing before that is its table's: a router that is still in Announce stores keys at their old home.
	RoutersEpoch int64 `json:"routersEpoch,omitempty"`
	// ClearedEpoch is the table's, once every old home has reported that it is cleared.
	ClearedEpoch int64 `json:"clearedEpoch,omitempty"`
}

// State is what one side of a connection says.
type State interface {
	Report | Orders | Greeting
}

// Outbox holds one side's state, for any number of connections. The zero value is ready for use.
type Outbox[S State] struct {
	// Beats has an empty line sent every BeatPeriod. A side that has had one takes silence for a failure.
	Beats bool

	mutex sync.Mutex
	state S
	// changed is closed at the next update.
	changed chan struct{}
}

// Update changes the state, and has every connection send it.
func (o *Outbox[S]) Update(change func(*S)) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	change(&o.state)
	if o.changed != nil {
		close(o.changed)
		o.changed = nil
	}
}

func (o *Outbox[S]) encode() (line []byte, changed <-chan struct{}, err error) {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	if o.changed == nil {
		o.changed = make(chan struct{})
	}
	line, err = json.Marshal(o.state)
	return append(line, '\n'), o.changed, err
}

func (o *Outbox[S]) sendTo(ctx context.Context, conn net.Conn) error {
	var sent string
	var beats <-chan time.Time
	if o.Beats {
		beats = time.Tick(BeatPeriod)
	}
	for isBeat := o.Beats; ; {
		line, changed, err := o.encode()
		if err == nil && string(line) != sent {
			sent = string(line)
			_, err = conn.Write(line)
		}
		if err == nil && isBeat {
			_, err = io.WriteString(conn, "\n")
		}
		if err != nil {
			return err
		}
		select {
		case <-changed:
			isBeat = false
		case <-beats:
			isBeat = true
		case <-ctx.Done():
			return nil
		}
	}
}

// Exchange sends this side's state and passes on the other's, until ctx ends, the connection breaks or
// receive fails. It closes conn, and returns the cause.
func Exchange[Ours, Theirs State](ctx context.Context, conn net.Conn, ours *Outbox[Ours], receive func(Theirs) error) error {
	ctx, stop := context.WithCancelCause(ctx)
	go func() {
		stop(ours.sendTo(ctx, conn))
		_ = conn.Close()
	}()
	stop(readStates(conn, receive))
	return context.Cause(ctx)
}

func readStates[S State](conn net.Conn, receive func(S) error) error {
	lines := bufio.NewScanner(conn)
	lines.Buffer(make([]byte, 256), maxLineBytes)
	for lines.Scan() {
		if len(lines.Bytes()) == 0 {
			_ = conn.SetReadDeadline(time.Now().Add(silenceLimit))
			continue
		}
		var state S
		if err := json.Unmarshal(lines.Bytes(), &state); err != nil {
			return err
		}
		if err := receive(state); err != nil {
			return err
		}
	}
	return errors.Join(io.EOF, lines.Err())
}
