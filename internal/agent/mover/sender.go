package mover

import (
	"context"
	"errors"
	"fmt"
	"net"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/pod"
)

const (
	dialTimeout = 3 * time.Second
	// receiverTimeout allows for the batches of other senders, which a receiver takes in turn.
	receiverTimeout = 15 * time.Second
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
	answered, blocked := time.Now(), ""
	for ctx.Err() == nil {
		cleared, err := s.pass(ctx)
		if cleared {
			s.Count(func(progress *contract.Progress) { progress.Left, progress.Blocked = 0, "" })
			return nil
		}
		if err == nil || ctx.Err() != nil {
			answered = time.Now()
			continue
		}
		if err.Error() != blocked {
			blocked = err.Error()
			s.Log.Info("The move is held up", "reason", blocked)
		}
		s.Count(func(progress *contract.Progress) { progress.Blocked = err.Error() })
		if _, silent := s.stats(ctx, ""); silent == nil {
			answered = time.Now()
		}
		if time.Since(answered) > hungAfter || time.Since(s.Deadline) > hungAfter {
			s.giveUp(err)
		}
		sleep(ctx, retryPause)
	}
	return ctx.Err()
}

func (s *Sender) isLate() bool { return time.Now().After(s.Deadline) }

// pass lists the keys once, and deals with those that leave. It leaves those for a home that does not answer.
func (s *Sender) pass(ctx context.Context) (cleared bool, _ error) {
	homes, unreached := s.callHomes(ctx)
	for _, h := range homes {
		defer h.close()
	}
	if len(homes) == 0 && unreached != nil {
		return false, unreached
	}
	keys, err := newSpool(s.SpoolDir)
	if err != nil {
		return false, err
	}
	defer keys.close()
	listed, err := s.list(ctx, keys)
	if err != nil || len(listed.leaving) == 0 {
		return err == nil, err
	}
	c, err := s.newCarrier(ctx)
	if err != nil {
		return false, err
	}
	defer c.close()
	if err := s.work(ctx, c, listed, homes); err != nil || unreached == nil {
		return false, err
	}
	// A listing is too much work to repeat at once.
	sleep(ctx, time.Second)
	return false, unreached
}

func (s *Sender) work(ctx context.Context, c *carrier, listed listing, homes map[int]*home) error {
	order, buffer, byHome := newSchedule(listed.newestFirst(), s.Deadline), new([pageBytes]byte), map[int][][]byte{}
	for order.left > 0 {
		s.Count(func(progress *contract.Progress) { progress.Left, progress.Blocked = order.left, "" })
		next, newerShare := order.next(time.Now())
		if err := listed.read(next, buffer, func(key []byte) {
			index := s.newHome(key)
			byHome[index] = append(byHome[index], key)
		}); err != nil {
			return err
		}
		for index, keys := range byHome {
			for byHome[index] = keys[:0]; len(keys) > 0; {
				batch := keys[:min(c.batchKeys, len(keys))]
				keys = keys[len(batch):]
				var tally contract.Tally
				err, began := ctx.Err(), time.Now()
				switch to := homes[index]; {
				case err != nil:
				case index < 0 || s.Table.Next[index].Vacant():
					tally.NoHome, err = c.drop(batch)
				case s.isLate():
					tally.TooLate, err = c.drop(batch)
				case to == nil:
				case newerShare >= listed.shareThatFits(s.Table, index, to.room):
					tally.NoRoom, err = c.drop(batch)
				default:
					err = c.carry(to.stream, offer{keys: batch}, &tally)
					order.note(len(batch), time.Since(began))
				}
				if s.Count(func(progress *contract.Progress) { progress.Add(tally) }); err != nil {
					return err
				}
			}
		}
	}
	return nil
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
	conn, err := keys.Dial(ctx, new(net.Dialer), member.IP, contract.MoveProtocol)
	if err != nil {
		return nil, err
	}
	// A shrinking cache has many homes, which share the memory for writing.
	h := &home{stream: newStream(conn, receiverTimeout, 1<<10, max(4<<10, min(ioBufferBytes, 2<<20/len(s.Table.Next))))}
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
