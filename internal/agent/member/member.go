// Package member is the agent of a member behind routers: the sockets and the clock around package replica.
// One goroutine owns every link and pipeline, so nothing here has a lock, and each turn of its loop sends
// memcached all that routers asked of it in one write.
package member

import (
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"os"
	"slices"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/sizing"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/table"
)

// lastWords is how long a pod that is no longer needed stays, so that its peers read what it has sent.
const lastWords = 100 * time.Millisecond

// listingGrace is how long it stays for a client that is still reading a listing of its keys.
const listingGrace = time.Minute

var errHung = errors.New("memcached does not answer, and has been taken out of the table")

type member struct {
	ctx    context.Context //nolint:containedctx // It is the process's lifetime.
	config contract.RoutedConfig
	log    *slog.Logger
	poller *socket.Poller
	pool   socket.Pool
	// started is a little before the start, since a replica's times must be above 0.
	started time.Time
	now     time.Duration

	// runs starts with that of the pod's own memcached. The rest are adopted.
	runs     []*run
	adoptees map[contract.Adoptee]context.CancelFunc
	wanted   []contract.Adoptee
	links    map[*link]struct{}
	// unflushed have output to send in this turn. paused have input that is left until there is room for it.
	unflushed, paused []*link

	// dumps counts the listings that are being made for clients.
	dumps atomic.Int32
	// access outlasts the spec's import, which may have to finish its copy.
	access atomic.Pointer[contract.OldAccess]

	sizer *sizer

	reporting
	ordered   *table.Table
	dismissed bool
	// These are 0 until SIGTERM. idleSince is the last time at which the member had a move to wait for.
	terminated, idleSince time.Duration
	// These are from the orders.
	notice         time.Duration
	adopteeNotices map[string]time.Duration
	// ended takes the cause for which the pod should end, which may be nil.
	ended chan error

	encoder peer.Encoder
	decoder peer.Decoder
	scratch [256 << 10]byte
}

// Run returns when the pod should end: with nil, or with the *child.ExitError of a memcached that ended by itself.
func Run(
	ctx context.Context, config contract.AgentConfig, greeting contract.Greeting, process *child.Process, signals <-chan os.Signal,
	registry *prometheus.Registry, log *slog.Logger,
) error {
	defer process.Kill()
	poller, err := socket.NewPoller()
	if err != nil {
		return err
	}
	m := &member{
		ctx: ctx, config: config.Routed, log: log, poller: poller, pool: socket.Pool{MaxSpareBytes: maxSpareBytes}, started: time.Now().Add(-time.Second),
		adoptees: map[contract.Adoptee]context.CancelFunc{}, links: map[*link]struct{}{}, ended: make(chan error, 1),
	}
	m.uid, m.reports.Beats = greeting.UID, true
	own, err := m.openRun(ctx, table.Run(greeting.Instance), greeting, process.Admin)
	if err != nil {
		return err
	}
	own.lost, m.sizer = m.end, newSizer(own)
	registry.MustRegister(m.sizer)
	if err := m.addRun(own); err != nil {
		return err
	}
	m.report()
	if err := m.serve(ctx, config.Host, own.greeting); err != nil {
		return err
	}
	go func() { m.end(m.loop()) }()
	return m.supervise(process, signals)
}

func (m *member) serve(ctx context.Context, host string, greeting contract.Greeting) error {
	var greetings contract.Outbox[contract.Greeting]
	greetings.Update(func(sent *contract.Greeting) { *sent = greeting })
	return control.Serve(ctx, host, contract.ControlPort, pod.KeysIn(m.config.KeysDir), control.Handlers{
		peer.Protocol:            m.accept,
		peer.ListingProtocol:     m.dump,
		sizing.TraceProtocol:     m.sizer.takeTraces,
		sizing.CurveProtocol:     m.sizer.tellCurve,
		contract.ControlProtocol: func(conn *tls.Conn) { _ = contract.Exchange(ctx, conn, &m.reports, m.obey) },
		contract.GreetingProtocol: func(conn *tls.Conn) {
			_ = contract.Exchange(ctx, conn, &greetings, func(contract.Report) error { return nil })
		},
	})
}

func (m *member) supervise(process *child.Process, signals <-chan os.Signal) error {
	for {
		select {
		case signal := <-signals:
			if signal == syscall.SIGTERM || signal == syscall.SIGINT {
				m.poller.Post(m.terminate)
			} else {
				process.Signal(signal)
			}
		case cause := <-m.ended:
			// A pipeline breaks a moment before its memcached is seen to have ended.
			select {
			case <-process.Done():
				return process.Exit()
			case <-time.After(lastWords):
				return cause
			}
		case <-process.Done():
			return process.Exit()
		}
	}
}

func (m *member) end(cause error) {
	select {
	case m.ended <- cause:
	default:
	}
}

func (m *member) loop() error {
	m.poller.Every(replica.Tick, m.tick)
	for isIdle := true; ; isIdle = m.finishTurn() {
		if err := m.poller.Wait(isIdle); err != nil {
			return err
		}
		m.readClock()
		m.poller.Dispatch()
	}
}

func (m *member) clock() time.Duration { return time.Since(m.started) }

// readClock must follow each read of a socket, since the process may have stood still at any point before it.
func (m *member) readClock() {
	m.now = m.clock()
	for _, r := range m.runs {
		r.replica.At(m.now)
	}
}

// finishTurn does the work that events left, and reports whether only another event can bring more.
func (m *member) finishTurn() (isIdle bool) {
	m.resumePaused()
	for _, r := range m.runs {
		r.advance()
	}
	m.flushLinks()
	m.reportIfDue()
	return !slices.ContainsFunc(m.paused, (*link).mayRead) && !slices.ContainsFunc(m.runs, (*run).hasUnread)
}

func (m *member) tick() {
	m.shed()
	m.adopt(m.wanted)
	m.limitFills()
	for _, r := range m.runs {
		r.syncDialers()
	}
	m.report()
	if own := m.runs[0].replica; own.Table().Epoch > 0 && own.Report().Hung {
		if index, _ := own.Table().Find(own.Run); index < 0 {
			m.end(errHung)
		}
	}
	if m.mayEnd() {
		m.end(nil)
	}
}

func (m *member) obey(orders contract.Orders) (err error) {
	if orders.UID != m.uid {
		return nil
	}
	if orders.OldAccess != nil {
		m.access.Store(orders.OldAccess)
	}
	var next *table.Table
	if orders.Table != nil {
		if next, err = table.Decode(orders.Table); err != nil {
			m.log.Error("Cannot follow a table", "error", err)
			return err
		}
	}
	m.poller.Post(func() {
		m.readClock()
		if next != nil && (m.ordered == nil || next.Epoch > m.ordered.Epoch) {
			m.ordered = next
			for _, r := range m.runs {
				r.replica.SetTable(next)
			}
		}
		if !orders.FromStandby {
			m.dismissed, m.showsTable = orders.Dismissed, orders.WantsTable
			m.notice, m.adopteeNotices = orders.Notice, orders.AdopteeNotices
			m.limitFills()
			m.adopt(orders.Adopt)
		}
		m.report()
	})
	return nil
}

func (m *member) terminate() {
	if m.terminated != 0 {
		return
	}
	m.terminated, m.idleSince = m.now, m.now
	m.tick()
}

func (m *member) mayEnd() bool {
	switch {
	case m.terminated == 0:
		return false
	case m.dismissed:
		return true
	case !slices.ContainsFunc(m.runs, func(r *run) bool { return r.replica.IsNeeded() }):
		return m.dumps.Load() == 0 || m.now-m.idleSince > listingGrace
	case m.runs[0].replica.Table().Move != nil:
		m.idleSince = m.now
	case m.now-m.idleSince > contract.SuccessorTimeout:
		m.log.Info("Ending while still in the table, since no pod came to take its keys")
		return true
	}
	return false
}
