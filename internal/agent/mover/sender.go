package mover

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/pod"
)

const (
	dialTimeout = 3 * time.Second
	// receiverTimeout allows for the batches of other senders, which a receiver takes in turn.
	receiverTimeout = 15 * time.Second
	// overdueAfter outlasts a crawl of memcached's own, during which it lists nothing.
	overdueAfter = 10 * time.Minute
)

// Sender rids a member of the keys that a move gives to other pods.
type Sender struct {
	Member
	KeysDir, SpoolDir string
	Table             contract.Table
	// Deadline is when it stops carrying items, and drops the rest.
	Deadline time.Time
	// Count is given each change to the progress.
	Count func(change func(*contract.Progress))
}

// home is the connection to a new home.
type home struct {
	stream
	room welcome
}

// Run returns nil once a whole listing has had no key that leaves. It fails only when ctx ends, and then
// lets the items that are on their way arrive.
func (s *Sender) Run(ctx context.Context) error {
	if !s.Table.Gives(contract.IndexOf(s.Table.Members, s.UID)) {
		return nil
	}
	var failure failure
	for ctx.Err() == nil {
		cleared, err := s.pass(ctx)
		if cleared {
			s.Count(func(progress *contract.Progress) { progress.Left, progress.Blocked = 0, "" })
			return nil
		}
		if err == nil || ctx.Err() != nil {
			failure.silentSince, failure.overdueSince = time.Time{}, time.Time{}
			continue
		}
		s.noteFailure(ctx, &failure, err)
		sleep(ctx, retryPause)
	}
	return ctx.Err()
}

// failure is a run of passes that fail.
type failure struct {
	text string
	// silentSince is set while memcached does not answer, and overdueSince once only it can be at fault.
	silentSince, overdueSince time.Time
}

func (s *Sender) noteFailure(ctx context.Context, run *failure, err error) {
	if err.Error() != run.text {
		run.text = err.Error()
		s.Log.Info("The move is held up", "reason", run.text)
	}
	s.Count(func(progress *contract.Progress) { progress.Blocked = err.Error() })
	_, silent := s.stats(ctx, "")
	if lasts(&run.silentSince, silent != nil) > hungAfter || lasts(&run.overdueSince, s.isLate()) > overdueAfter {
		s.giveUp(err)
	}
}

// lasts returns how long something has held without a break.
func lasts(since *time.Time, holds bool) time.Duration {
	if !holds {
		*since = time.Time{}
		return 0
	}
	if since.IsZero() {
		*since = time.Now()
	}
	return time.Since(*since)
}

func (s *Sender) isLate() bool { return time.Now().After(s.Deadline) }

// pass lists the keys once, and deals with those that leave. It leaves those for a home that does not answer.
func (s *Sender) pass(ctx context.Context) (cleared bool, _ error) {
	homes, unreached := s.callHomes(ctx)
	defer closeHomes(homes)
	if len(homes) == 0 && unreached != nil {
		return false, unreached
	}
	keys, err := newSpool(s.SpoolDir)
	if err != nil {
		return false, err
	}
	defer keys.close()
	began := time.Now()
	listed, err := s.list(ctx, keys)
	if err != nil || len(listed.leaving) == 0 {
		return err == nil, err
	}
	s.Log.Info("Listed the keys that leave", "seconds", time.Since(began).Seconds())
	if err := s.haul(ctx, listed, homes); err != nil || unreached == nil {
		return false, err
	}
	// A listing is too much work to repeat at once.
	sleep(ctx, time.Second)
	return false, unreached
}

func closeHomes(homes map[int]*home) {
	for _, h := range homes {
		h.close()
	}
}

func (s *Sender) callHomes(ctx context.Context) (homes map[int]*home, unreached error) {
	homes = map[int]*home{}
	self := contract.IndexOf(s.Table.Members, s.UID)
	for index, member := range s.Table.Next {
		if !s.Table.Feeds(self, index) || member.Vacant() || s.isLate() {
			continue
		}
		if reached, err := s.call(ctx, member); err == nil {
			homes[index] = reached
		} else {
			unreached = fmt.Errorf("calling member %d on port %d: %w", index, contract.ControlPort, err)
		}
	}
	return homes, unreached
}

func (s *Sender) call(ctx context.Context, member contract.Pod) (*home, error) {
	keys, err := pod.ReadKeys(s.KeysDir)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	config, err := keys.TLSConfig(contract.MoveProtocol)
	if err != nil {
		return nil, err
	}
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(member.IP, strconv.Itoa(contract.ControlPort)))
	if err != nil {
		return nil, err
	}
	conn, err := secure(ctx, raw, config)
	if err != nil {
		return nil, err
	}
	h := &home{stream: newStream(conn, receiverTimeout, 1<<10, max(recordBytes, batchBytes/len(s.Table.Next)))}
	if err = sendJSON(h.stream, hello{From: s.UID, To: member.UID, Epoch: s.Table.Epoch}); err == nil {
		h.room, err = receiveJSON[welcome](h.stream)
	}
	if err == nil && h.room.Refusal != "" {
		err = errors.New(h.room.Refusal)
	}
	if err != nil {
		h.close()
		return nil, err
	}
	return h, nil
}
