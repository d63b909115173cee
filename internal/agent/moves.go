package agent

import (
	"context"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/agent/mover"
	"github.com/example/memcached-operator/internal/contract"
)

// progressPeriod bounds how often a move makes the operator write a status.
const progressPeriod = 2 * time.Second

// moves is a member's part in them. Its methods belong to one goroutine.
type moves struct {
	config   contract.RoutedConfig
	member   mover.Member
	receiver *mover.Receiver
	reports  *contract.Outbox[contract.Report]

	table contract.Table
	// latest is when a pod that has had SIGTERM must have given up its keys.
	latest time.Time
	// deadline is zero until the move's first sender has started.
	deadline time.Time
	// sent and sealed are the epochs for which that has begun.
	sent, sealed int64
	stopSender   context.CancelFunc
	// senderDone is closed once the latest sender has returned, or nil.
	senderDone chan struct{}

	mutex    sync.Mutex
	progress contract.Progress
}

func (m *moves) count(change func(*contract.Progress)) {
	m.mutex.Lock()
	defer m.mutex.Unlock()
	change(&m.progress)
}

// report sends a change together with the progress.
func (m *moves) report(change func(*contract.Report)) {
	m.count(func(progress *contract.Progress) {
		m.reports.Update(func(report *contract.Report) {
			report.Move = *progress
			change(report)
		})
	})
}

func (m *moves) reportProgress() {
	if m.table.Phase == contract.Move {
		m.report(func(*contract.Report) {})
	}
}

// takeUp reports a table once nothing is on its way here under an earlier one.
func (m *moves) takeUp(table contract.Table, restored bool) {
	if m.stopSender != nil {
		m.stopSender()
	}
	m.receiver.Follow(table)
	if table.Phase != contract.Settled && table.Began != m.table.Began {
		m.deadline = time.Time{}
		m.count(func(progress *contract.Progress) {
			*progress = contract.Progress{Began: table.Began, Restarted: restored}
		})
	}
	m.table = table
	m.report(func(report *contract.Report) { report.Epoch = table.Epoch })
}

func (m *moves) obey(ctx context.Context, orders contract.Orders) {
	table := m.table
	if table.Phase != contract.Move {
		return
	}
	// Until then a router may store at an old home, and does not expect leases.
	if orders.RoutersEpoch >= table.Epoch && m.sent != table.Epoch {
		m.sent = table.Epoch
		m.startSender(ctx)
	}
	if orders.ClearedEpoch == table.Epoch && m.sealed != table.Epoch {
		m.sealed = table.Epoch
		evicted := m.receiver.Seal(ctx, table.Began)
		m.count(func(progress *contract.Progress) { progress.Evicted = evicted })
		m.report(func(report *contract.Report) { report.Sealed = table.Epoch })
	}
}

func (m *moves) startSender(ctx context.Context) {
	if m.deadline.IsZero() {
		if m.deadline = time.Now().Add(m.config.MoveTimeout); !m.latest.IsZero() && m.latest.Before(m.deadline) {
			m.deadline = m.latest
		}
	}
	table, earlier, done := m.table, m.senderDone, make(chan struct{})
	sender := &mover.Sender{
		Member: m.member, KeysDir: m.config.KeysDir, SpoolDir: m.config.StateDir, Table: table, Deadline: m.deadline,
		Count: func(change func(*contract.Progress)) {
			m.count(func(progress *contract.Progress) {
				if progress.Began == table.Began {
					change(progress)
				}
			})
		},
	}
	ctx, m.stopSender = context.WithCancel(ctx)
	m.senderDone = done
	go func() {
		defer close(done)
		if earlier != nil {
			<-earlier
		}
		if sender.Run(ctx) == nil {
			m.report(func(report *contract.Report) {
				report.Cleared = table.Epoch
				m.member.Log.Info("Holds no key that belongs elsewhere", "epoch", table.Epoch, "moved", report.Move.Items, "dropped", report.Move.Dropped())
			})
		}
	}()
}
