package agent

import (
	"context"
	"log/slog"
	"net"
	"os"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/agent/mover"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/pod"
)

// routedMember is a member behind routers. Its state belongs to the goroutine of run.
type routedMember struct {
	uid     string
	process *child.Process
	log     *slog.Logger

	reports   contract.Outbox[contract.Report]
	greetings contract.Outbox[contract.Greeting]
	// changes has what other goroutines want done to the state.
	changes chan func()

	table        contract.Table
	routersEpoch int64
	dismissed    bool
	// clearing is the epoch for which the mover was started.
	clearing  int64
	stopMover context.CancelFunc
}

// runRouted returns when the pod should end: with nil, or with the *child.ExitError of a memcached that ended by itself.
func runRouted(ctx context.Context, config contract.AgentConfig, greeting contract.Greeting, process *child.Process, signals <-chan os.Signal, log *slog.Logger) error {
	defer process.Kill()
	m := &routedMember{uid: greeting.UID, process: process, log: log, changes: make(chan func(), 1), stopMover: func() {}}
	m.reports.Update(func(report *contract.Report) { report.UID = m.uid })
	m.greetings.Update(func(sent *contract.Greeting) { *sent = greeting })
	tables := &pod.Tables{StateDir: config.Routed.StateDir, Log: log, TakeUp: func(table contract.Table) {
		m.greetings.Update(func(sent *contract.Greeting) { sent.Table = &table })
		m.change(ctx, func() { m.takeUp(table) })
	}}
	tables.Restore()

	obey := func(orders contract.Orders) error {
		if orders.UID != m.uid {
			return nil
		}
		err := tables.Offer(orders.Table)
		m.change(ctx, func() { m.routersEpoch, m.dismissed = max(m.routersEpoch, orders.RoutersEpoch), orders.Dismissed })
		return err
	}
	err := pod.ServeControl(ctx, config.Host, config.Routed.KeysDir, map[string]func(net.Conn){
		contract.ControlProtocol: func(conn net.Conn) { _ = contract.Exchange(ctx, conn, &m.reports, obey) },
		contract.GreetingProtocol: func(conn net.Conn) {
			_ = contract.Exchange(ctx, conn, &m.greetings, func(contract.Report) error { return nil })
		},
	})
	if err != nil {
		return err
	}
	return m.run(ctx, signals)
}

func (m *routedMember) change(ctx context.Context, change func()) {
	select {
	case m.changes <- change:
	case <-ctx.Done():
	}
}

func (m *routedMember) run(ctx context.Context, signals <-chan os.Signal) error {
	// stopTimeout is nil until SIGTERM.
	var stopTimeout <-chan time.Time
	for len(m.changes) > 0 || stopTimeout == nil || m.table.Has(m.uid) && !m.dismissed {
		select {
		case change := <-m.changes:
			change()
			m.clearIfDue(ctx)
		case signal := <-signals:
			if signal != syscall.SIGTERM && signal != syscall.SIGINT {
				m.process.Signal(signal)
			} else if stopTimeout == nil {
				stopTimeout = time.After(contract.RoutedStopTimeout)
				m.reports.Update(func(report *contract.Report) { report.Terminating = true })
			}
		case <-stopTimeout:
			m.log.Info("Ending while still in the table, since no successor came in time")
			return nil
		case <-m.process.Done():
			return m.process.Exit()
		}
	}
	return nil
}

func (m *routedMember) takeUp(table contract.Table) {
	m.stopMover()
	m.table = table
	m.reports.Update(func(report *contract.Report) { report.Epoch = table.Epoch })
}

// clearIfDue starts the mover once no router stores at an old home, so that this one gains no key that leaves.
func (m *routedMember) clearIfDue(ctx context.Context) {
	table := m.table
	if table.Phase != contract.Move || m.routersEpoch < table.Epoch || m.clearing == table.Epoch {
		return
	}
	m.clearing = table.Epoch
	ctx, m.stopMover = context.WithCancel(ctx)
	go func() {
		job := mover.Job{Address: m.process.Admin.Address, Login: m.process.Admin.Login, UID: m.uid, Table: table, Log: m.log}
		if job.Run(ctx) == nil {
			m.reports.Update(func(report *contract.Report) { report.Cleared = max(report.Cleared, table.Epoch) })
		}
	}()
}
