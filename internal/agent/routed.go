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

	moves     *moves
	dismissed bool
	// idleSince is zero until SIGTERM. Then it is the last time at which the member had a move to wait for.
	idleSince time.Time
}

// runRouted returns when the pod should end: with nil, or with the *child.ExitError of a memcached that ended by itself.
func runRouted(ctx context.Context, config contract.AgentConfig, greeting contract.Greeting, process *child.Process, signals <-chan os.Signal, log *slog.Logger) error {
	defer process.Kill()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		<-process.Done()
		stop()
	}()
	m := &routedMember{uid: greeting.UID, process: process, log: log, changes: make(chan func(), 1)}
	own := mover.Member{UID: m.uid, Admin: process.Admin, Kill: process.Kill, Log: log}
	m.moves = &moves{config: config.Routed, member: own, receiver: mover.NewReceiver(own), reports: &m.reports}
	m.reports.Update(func(report *contract.Report) { report.UID = m.uid })
	m.greetings.Update(func(sent *contract.Greeting) { *sent = greeting })

	restoring := true
	tables := &pod.Tables{StateDir: config.Routed.StateDir, Log: log, TakeUp: func(table contract.Table) {
		restored := restoring
		m.greetings.Update(func(sent *contract.Greeting) { sent.Table = &table })
		m.change(ctx, func() { m.moves.takeUp(table, restored) })
	}}
	tables.Restore()
	restoring = false

	obey := func(orders contract.Orders) error {
		if orders.UID != m.uid {
			return nil
		}
		err := tables.Offer(orders.Table)
		m.change(ctx, func() {
			m.dismissed = orders.Dismissed
			m.moves.obey(ctx, orders)
		})
		return err
	}
	err := pod.ServeControl(ctx, config.Host, config.Routed.KeysDir, map[string]func(net.Conn){
		contract.ControlProtocol: func(conn net.Conn) { _ = contract.Exchange(ctx, conn, &m.reports, obey) },
		contract.GreetingProtocol: func(conn net.Conn) {
			_ = contract.Exchange(ctx, conn, &m.greetings, func(contract.Report) error { return nil })
		},
		contract.MoveProtocol: func(conn net.Conn) { m.moves.receiver.Serve(ctx, conn) },
	})
	if err != nil {
		return err
	}
	return m.run(signals)
}

func (m *routedMember) change(ctx context.Context, change func()) {
	select {
	case m.changes <- change:
	case <-ctx.Done():
	}
}

func (m *routedMember) run(signals <-chan os.Signal) error {
	for tick := time.Tick(progressPeriod); len(m.changes) > 0 || !m.mayEnd(); {
		select {
		case change := <-m.changes:
			change()
		case <-tick:
			m.moves.reportProgress()
		case signal := <-signals:
			if signal != syscall.SIGTERM && signal != syscall.SIGINT {
				m.process.Signal(signal)
			} else if m.idleSince.IsZero() {
				m.idleSince = time.Now()
				m.moves.latest = m.idleSince.Add(contract.SuccessorTimeout + m.moves.config.MoveTimeout)
				m.reports.Update(func(report *contract.Report) { report.Terminating = true })
			}
		case <-m.process.Done():
			return m.process.Exit()
		}
	}
	return nil
}

func (m *routedMember) mayEnd() bool {
	switch table := m.moves.table; {
	case m.idleSince.IsZero():
		return false
	case m.dismissed || !table.Has(m.uid):
		return true
	case table.Phase != contract.Settled:
		m.idleSince = time.Now()
	case time.Since(m.idleSince) > contract.SuccessorTimeout:
		m.log.Info("Ending while still in the table, since no successor came in time")
		return true
	}
	return false
}
