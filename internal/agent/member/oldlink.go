package member

import (
	"context"
	"errors"
	"time"

	"github.com/example/memcached-operator/internal/agent/oldserver"
	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/socket"
)

// oldLink is a replica.OldLink.
type oldLink struct {
	// The commands are in the dialect of the present connection, which is conn.
	replica.OldCommands
	conn *pipeline

	run    *run
	server oldserver.Server
	known  *replica.OldServer
	ctx    context.Context //nolint:containedctx // It is the link's lifetime.
	stop   context.CancelFunc
	// fault is why the last dial failed, or nil.
	fault       *contract.ImportFault
	stopListing context.CancelFunc
}

func (r *run) Import(known *replica.OldServer) replica.OldLink {
	l := &oldLink{run: r, known: known, conn: &pipeline{}, stopListing: func() {}}
	l.server = oldserver.Server{Address: known.Address, Cache: r.replica.Table().Import.Cache, Access: r.member.oldAccess}
	l.ctx, l.stop = context.WithCancel(r.ctx)
	r.oldLinks = append(r.oldLinks, l)
	go pod.Redial(l.ctx, r.log.With("oldServer", known.Address), l.dial)
	return l
}

// dial runs beside the loop, and returns when the connection has ended.
func (l *oldLink) dial() error {
	poller := l.run.member.poller
	conn, err := l.server.Dial(l.ctx)
	if fault, failed := errors.AsType[*contract.ImportFault](err); failed {
		poller.Post(func() { l.fault = fault })
		return err
	}
	detached, err := socket.Detach(conn.Conn)
	if err != nil {
		return err
	}
	detached.ToMemcached = true
	open, closed := context.WithCancel(l.ctx)
	poller.Post(func() { l.open(conn, detached, closed) })
	<-open.Done()
	return nil
}

func (l *oldLink) open(conn *oldserver.Conn, detached *socket.Socket, closed func()) {
	r, m := l.run, l.run.member
	p := newPipeline(m, detached)
	if l.ctx.Err() != nil || m.poller.Add(detached, p, socket.Readable) != nil {
		detached.Close()
		closed()
		return
	}
	p.isExtstore, p.lacksCAS = conn.Extstore, !memcached.IsAtLeast(conn.Version, memcached.OldestForCopies)
	// What it says goes on to the run's own memcached.
	p.hasRoom = func() bool { return m.hasRoomForReplies() && r.Out.Size() < maxBacklogBytes }
	p.progressed = func() { r.replica.OldProgressed(l.known) }
	p.fail = func(error) {
		p.Reset(&m.pool)
		r.replica.OldClosed(l.known)
		closed()
	}
	answered := func(answer *replica.Answer) { r.replica.OldAnswered(l.known, answer) }
	if l.conn, l.fault = p, nil; conn.IsBinary {
		l.OldCommands = newBinaryDialect(p, answered)
	} else {
		l.OldCommands = newTextDialect(p, conn.Version, l.server.Ping(conn.Version), answered)
	}
	m.readClock()
	r.replica.OldOpened(l.known, conn.IsBinary)
}

func (l *oldLink) Stop() {
	if l.stop(); l.conn.IsOpen() {
		l.conn.Reset(&l.run.member.pool)
	}
}

func (l *oldLink) List(wanted func(key []byte) bool) {
	l.stopListing()
	ctx, stop := context.WithCancel(l.ctx)
	l.stopListing = stop
	r, servers := l.run, int64(len(l.run.replica.Table().Import.Addresses))
	go func() {
		client := l.server.Client()
		defer client.Close()
		for ; ctx.Err() == nil; time.Sleep(retryPause) {
			listed, err := r.listOld(ctx, client, wanted, servers)
			if err == nil || oldserver.IsUnlisted(err) {
				r.member.poller.Post(func() { l.noteListing(ctx, listed) })
				return
			}
		}
	}()
}

func (l *oldLink) noteListing(ctx context.Context, listed *keys) {
	switch {
	case ctx.Err() == nil && listed == nil:
		l.run.replica.OldListed(l.known, nil)
	case ctx.Err() == nil:
		l.run.replica.OldListed(l.known, listed)
	case listed != nil:
		listed.Close()
	}
}

// listOld leaves out the least recently used items, where those of all the old servers would not fit.
func (r *run) listOld(ctx context.Context, client *memcached.Client, wanted func(key []byte) bool, servers int64) (*keys, error) {
	own, err := readMemory(ctx, r.client)
	if err != nil {
		return nil, err
	}
	theirs, err := readMemory(ctx, client)
	if err != nil {
		return nil, err
	}
	listed, size, _, err := r.spoolKeys(ctx, client, theirs, wanted)
	if err != nil {
		return nil, err
	}
	share := 1.0
	if size*servers > own.limit && r.disk == nil {
		share = float64(own.limit) / float64(size*servers)
	}
	listed.schedule = newSchedule(listed.spool.newestFirst(), share, time.Time{})
	return listed, nil
}
