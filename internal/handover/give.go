package handover

import (
	"bufio"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"

	"golang.org/x/net/netutil"

	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/memcached/memfile"
)

// maxCallers bounds the memory that strangers' handshakes can take from the cache.
const maxCallers = 64

func (m *Member) answerCalls(ctx context.Context, listener net.Listener) {
	listener = netutil.LimitListener(listener, maxCallers)
	for {
		conn, err := listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		} else if err != nil {
			pause(ctx, pollPeriod)
			continue
		}
		go func() {
			// The kubelet's probes end here too, so a failed handshake is the caller's to report.
			link, err := openLink(ctx, conn, m.KeysDir, tls.Server)
			if err != nil {
				return
			}
			defer link.close()
			if err := m.answer(ctx, link); err != nil {
				m.Log.Warn("A successor's call failed", "error", err)
			}
		}()
	}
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
		return (&gift{Member: m, link: link, process: process, wanted: asked.Format}).give(ctx)
	default:
		return send(link, offer{Kind: offerBusy})
	}
}

// gift is the predecessor's side of a transfer.
type gift struct {
	*Member
	link    *link
	process *memcached.Process
	// wanted is the successor's format, or nil.
	wanted  *memfile.Format
	mapping *memfile.Mapping
	// quiet is true where memcached had no background work left when it was stopped.
	quiet bool
}

func (g *gift) give(ctx context.Context) error {
	defer func() { g.mapping.Close() }()
	if err := send(g.link, g.prepare(ctx)); err != nil {
		return err
	}
	// The successor is finding memory for the items, and later loads them.
	g.link.socket.patience = max(silenceLimit, g.Timeout)
	if ordered, err := receive[order](g.link); err != nil || !ordered.Stop {
		return err
	}
	if !g.phases.move(stopped, serving) {
		return errors.New("the order came after the timeout")
	}
	defer g.retire()

	// The successor keeps the time. When that runs out, it says what it kept and hangs up, which ends the sending.
	sendErr := g.stopAndSend(ctx)
	if errors.Is(sendErr, memfile.ErrDamaged) {
		return sendErr
	}
	outcome, err := receive[Outcome](g.link)
	if err != nil {
		return fmt.Errorf("gave up the member, and did not hear with what result: %w", errors.Join(sendErr, err))
	}
	g.reportGiven(outcome)
	return nil
}

// prepare does all that can be done while memcached still serves.
func (g *gift) prepare(ctx context.Context) offer {
	g.quiet = g.process.Quiesce(ctx)
	usage, err := g.file.Usage()
	if err != nil {
		return offer{Kind: offerReady, Path: NoPath}
	}
	ready := offer{Kind: offerReady, Pages: usage.Pages, Bytes: usage.Pages.Bytes(g.file.Format.Pages())}
	if stats, err := g.process.Admin.Stats(ctx, ""); err == nil {
		ready.Items, _ = strconv.ParseInt(stats["curr_items"], 10, 64)
	}
	if ready.Path, _ = g.choosePath(usage, memfile.State{}); ready.Path == ByItems {
		// If this fails, it is tried again after the stop.
		g.mapping, _ = g.file.Map(usage.Pages)
	}
	return ready
}

func (g *gift) choosePath(usage memfile.Usage, state memfile.State) (_ Path, whyNone string) {
	if g.wanted == nil {
		return NoPath, "the successor has restarted"
	}
	// A memcached that knows nothing of the flush's CAS value would bring back the items of that second.
	losesFlush := state.FlushCAS != 0 && !g.wanted.KeepsFlushCAS
	switch {
	case g.wanted.CanLoad(&g.file.Format) && g.quiet && !usage.LoadsWrongly && !losesFlush:
		return ByFile, ""
	case g.wanted.Understood && g.file.Format.Understood:
		return ByItems, ""
	}
	return NoPath, memfile.ErrNotUnderstood.Error()
}

func (g *gift) stopAndSend(ctx context.Context) error {
	sendNothing := func(why string) error { return send(g.link, manifest{Path: NoPath, Why: why}) }
	state, err := g.file.Stop(ctx, g.process)
	if err != nil {
		return sendNothing(err.Error())
	}
	if !g.quiet {
		// A crawl outlives the stop, and has entries of its own in the file's lists.
		g.process.Kill()
	}
	usage, err := g.file.Usage()
	if err != nil {
		return sendNothing(err.Error())
	}
	switch path, why := g.choosePath(usage, state); path {
	case ByFile:
		if err := send(g.link, manifest{Path: ByFile, State: state, Pages: usage.Pages}); err != nil {
			return err
		}
		return errors.Join(g.file.WritePages(g.link.secure, usage.Pages), g.link.flush())
	case ByItems:
		reader, err := g.readItems(state, usage)
		if err != nil {
			return sendNothing(err.Error())
		}
		if err := send(g.link, manifest{Path: ByItems, State: state, Items: reader.Count}); err != nil {
			return err
		}
		return errors.Join(writeItems(bufio.NewWriterSize(g.link.secure, bufferBytes), reader, g.wanted), g.link.flush())
	default:
		return sendNothing(why)
	}
}

func (g *gift) readItems(state memfile.State, usage memfile.Usage) (_ *memfile.Reader, err error) {
	if g.mapping == nil {
		if g.mapping, err = g.file.Map(usage.Pages); err != nil {
			return nil, err
		}
	}
	return g.mapping.Read(state, usage.Pages)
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
