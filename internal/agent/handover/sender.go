package handover

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"strconv"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/agent/memfile"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/pod"
)

func (m *Member) answerCalls(ctx context.Context) error {
	return control.Serve(ctx, m.Host, m.Port, pod.KeysIn(m.KeysDir), control.Handlers{
		contract.ControlProtocol: func(conn *tls.Conn) {
			// The manager calls again if this ends.
			_ = contract.Exchange(ctx, conn, &m.reports, m.obey)
			m.sent.Store(nil)
		},
		contract.HandoverProtocol: func(conn *tls.Conn) {
			if err := m.answer(ctx, newLink(conn)); err != nil {
				m.Log.Warn("A successor's call failed", "error", err)
			}
		},
	})
}

func (m *Member) answer(ctx context.Context, link *link) error {
	asked, err := receive[request](link)
	if err != nil {
		return err
	}
	if asked.Predecessor != m.uid {
		return send(link, offer{Kind: offerWrongPod})
	}
	process := m.process.Load()
	// This comes before the lock, which a transfer that has gone silent may hold for a long time.
	if m.phases.get() == stopped {
		// The phase changes just before memcached is stopped.
		if process != nil {
			<-process.Done()
		}
		return send(link, offer{Kind: offerStopped})
	}
	if !m.giving.TryLock() {
		return send(link, offer{Kind: offerBusy})
	}
	defer m.giving.Unlock()

	m.phases.move(withdrawn, waiting)
	switch phase := m.phases.get(); {
	case phase == withdrawn:
		return send(link, offer{Kind: offerWithdrawn})
	case phase == serving && process != nil:
		return (&sender{Member: m, link: link, process: process, wanted: asked.Format}).transfer(ctx)
	default:
		return send(link, offer{Kind: offerBusy})
	}
}

// sender is the predecessor's side of a transfer.
type sender struct {
	*Member
	link    *link
	process *child.Process
	// wanted is the successor's format, or nil.
	wanted  *memfile.Format
	mapping *memfile.Mapping
	// quiet is true where memcached had no background work left when it was stopped.
	quiet bool
}

func (s *sender) transfer(ctx context.Context) error {
	defer func() { s.mapping.Close() }()
	if err := send(s.link, s.prepare(ctx)); err != nil {
		return err
	}
	// The successor is finding memory for the items, and later loads them.
	s.link.socket.idleTimeout = max(silenceLimit, s.Timeout)
	if ordered, err := receive[order](s.link); err != nil || !ordered.Stop {
		return err
	}
	if !s.phases.move(stopped, serving) {
		return errors.New("the order came after the timeout")
	}
	defer s.retire()

	// The successor keeps the time. When that runs out, it says what it kept and hangs up, which ends the sending.
	sendErr := s.stopAndSend(ctx)
	if errors.Is(sendErr, memfile.ErrDamaged) {
		return sendErr
	}
	outcome, err := receive[contract.Outcome](s.link)
	if err != nil {
		return fmt.Errorf("gave up the member, and did not hear with what result: %w", errors.Join(sendErr, err))
	}
	s.reportGiven(outcome)
	return nil
}

// prepare does all that can be done while memcached still serves.
func (s *sender) prepare(ctx context.Context) offer {
	s.quiet = s.process.Quiesce(ctx)
	usage, err := s.file.Usage()
	if err != nil {
		return offer{Kind: offerReady, Path: contract.NoPath}
	}
	ready := offer{Kind: offerReady, Pages: usage.Pages, Bytes: usage.Pages.Bytes(s.file.Format.Pages())}
	if stats, err := s.process.Admin.Stats(ctx, ""); err == nil {
		ready.Items, _ = strconv.ParseInt(stats["curr_items"], 10, 64)
	}
	if ready.Path, _ = s.choosePath(usage, memfile.State{}); ready.Path == contract.ByItems {
		// If this fails, it is tried again after the stop.
		s.mapping, _ = s.file.Map(usage.Pages)
	}
	return ready
}

func (s *sender) choosePath(usage memfile.Usage, state memfile.State) (_ contract.Path, whyNone string) {
	if s.wanted == nil {
		return contract.NoPath, "the successor wants no items"
	}
	// A memcached that knows nothing of the flush's CAS value would bring back the items of that second.
	losesFlush := state.FlushCAS != 0 && !s.wanted.KeepsFlushCAS
	switch {
	case s.wanted.CanLoad(&s.file.Format) && s.quiet && !usage.LoadsWrongly && !losesFlush:
		return contract.ByFile, ""
	case s.wanted.Understood && s.file.Format.Understood:
		return contract.ByItems, ""
	}
	return contract.NoPath, memfile.ErrNotUnderstood.Error()
}

func (s *sender) stopAndSend(ctx context.Context) error {
	sendNothing := func(why string) error { return send(s.link, manifest{Path: contract.NoPath, Why: why}) }
	state, err := s.file.Stop(ctx, s.process)
	if err != nil {
		return sendNothing(err.Error())
	}
	if !s.quiet {
		// A crawl outlives the stop, and has entries of its own in the file's lists.
		s.process.Kill()
	}
	usage, err := s.file.Usage()
	if err != nil {
		return sendNothing(err.Error())
	}
	switch path, why := s.choosePath(usage, state); path {
	case contract.ByFile:
		if err := send(s.link, manifest{Path: contract.ByFile, State: state, Pages: usage.Pages}); err != nil {
			return err
		}
		return errors.Join(s.file.WritePages(s.link.secure, usage.Pages), s.link.flush())
	case contract.ByItems:
		reader, err := s.readItems(state, usage)
		if err != nil {
			return sendNothing(err.Error())
		}
		if err := send(s.link, manifest{Path: contract.ByItems, State: state, Items: reader.Count}); err != nil {
			return err
		}
		return errors.Join(writeItems(bufio.NewWriterSize(s.link.secure, bufferBytes), reader, s.wanted), s.link.flush())
	default:
		return sendNothing(why)
	}
}

func (s *sender) readItems(state memfile.State, usage memfile.Usage) (_ *memfile.Reader, err error) {
	if s.mapping == nil {
		if s.mapping, err = s.file.Map(usage.Pages); err != nil {
			return nil, err
		}
	}
	return s.mapping.Read(state, usage.Pages)
}

// writeItems stops once it has sent as much as the successor could hold.
func writeItems(to *bufio.Writer, items *memfile.Reader, successor *memfile.Format) error {
	room, maxItemBytes := int64(successor.Pages())*memfile.PageBytes, int64(successor.MaxItemBytes())
	for item := items.Next(); item != nil && room > 0; item = items.Next() {
		if item.StoredBytes() > maxItemBytes {
			continue
		}
		room -= item.StoredBytes()
		if _, err := to.Write(appendItem(to.AvailableBuffer(), item)); err != nil {
			return err
		}
		if err := items.WriteValue(to); err != nil {
			return err
		}
	}
	return errors.Join(to.WriteByte(0), to.Flush())
}
