// Package handover moves a member from one pod to the next.
package handover

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/agent/memfile"
	"github.com/example/memcached-operator/internal/contract"
)

// pollPeriod is how often a pod that has yet to serve reads its assignment, or calls a predecessor again.
const pollPeriod = 20 * time.Millisecond

// Server starts memcached with the pod's settings.
type Server interface {
	// Start starts the one that clients use.
	Start(ctx context.Context, extra child.Extra) (*child.Process, error)
	// StartPrivate starts one that no client can reach.
	StartPrivate(ctx context.Context, extra child.Extra) (*child.Process, error)
}

// Member is one pod's time as a member: it takes over from a predecessor, serves, and hands over to a successor.
//
// The promise rests on one rule. A memcached starts to serve only when every earlier one of its member
// has stopped for good, and holds only what the last of them held when it stopped.
type Member struct {
	contract.HandoverConfig
	// Host is the address to listen on, if not all.
	Host     string
	Server   Server
	Registry prometheus.Registerer
	Log      *slog.Logger

	uid     string
	file    *memfile.File
	phases  *phases
	process atomic.Pointer[child.Process]
	// giving is held through a call from a successor.
	giving sync.Mutex
	// retired is closed when this pod has nothing more to give.
	retired chan struct{}
	retire  func()

	reports contract.Outbox[contract.Report]
	// sent is the assignment that the operator has sent, while it is connected.
	sent atomic.Pointer[contract.Assignment]
	// dismissed is closed when the operator says that no successor will come.
	dismissed chan struct{}
	dismiss   func()
}

// Run returns when the pod should end: with nil, or with the *child.ExitError of a memcached that ended by itself.
func (m *Member) Run(ctx context.Context, signals <-chan os.Signal) (err error) {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	m.retired = make(chan struct{})
	m.retire = sync.OnceFunc(func() { close(m.retired) })
	m.dismissed = make(chan struct{})
	m.dismiss = sync.OnceFunc(func() { close(m.dismissed) })
	terminated := m.routeSignals(ctx, signals)
	uid, err := os.ReadFile(filepath.Join(m.PodDir, contract.UIDFile))
	if err != nil {
		return err
	}
	m.uid = string(uid)
	m.reports.Update(func(report *contract.Report) { report.UID = m.uid })
	if m.phases, err = loadPhases(filepath.Join(m.StateDir, "phase"), m.Log); err != nil {
		return err
	}
	m.file, err = memfile.Probe(ctx, filepath.Join(m.MemoryDir, "items"), m.Server.StartPrivate)
	if errors.Is(err, memfile.ErrNotUnderstood) {
		m.Log.Warn("Only a pod with the same memcached and settings can exchange items with this one", "error", err)
	} else if err != nil {
		return err
	}
	// The pod's probes go to this port, so it opens only once memcached is known to start.
	if err := m.answerCalls(ctx); err != nil {
		return err
	}
	go m.stopReplaced(ctx)

	if err := m.takeOver(ctx, terminated); err != nil {
		return err
	}
	if process := m.process.Load(); process != nil {
		defer process.Kill()
		if err := m.serve(ctx, terminated, process); err != nil {
			return err
		}
	}
	// An exit before the kubelet asks for one would only restart the container.
	<-terminated.Done()
	return nil
}

// routeSignals returns a context that ends with SIGTERM. Other signals go to memcached.
func (m *Member) routeSignals(ctx context.Context, signals <-chan os.Signal) context.Context {
	terminated, terminate := context.WithCancel(ctx)
	go func() {
		defer terminate()
		for {
			select {
			case <-ctx.Done():
				return
			case signal := <-signals:
				if signal == syscall.SIGTERM || signal == syscall.SIGINT {
					m.reports.Update(func(report *contract.Report) { report.Terminating = true })
					terminate()
				} else if process := m.process.Load(); process != nil {
					process.Signal(signal)
				}
			}
		}
	}()
	return terminated
}

func (m *Member) obey(orders contract.Orders) error {
	if orders.UID != m.uid {
		return nil
	}
	m.sent.Store(orders.Assignment)
	if orders.Dismissed {
		m.dismiss()
	}
	return nil
}

// assignment is nil until the pod has one.
func (m *Member) assignment() *contract.Assignment {
	if sent := m.sent.Load(); sent != nil {
		return sent
	}
	text, err := os.ReadFile(filepath.Join(m.PodDir, contract.AssignmentFile))
	assignment := &contract.Assignment{}
	if err != nil || json.Unmarshal(text, assignment) != nil {
		return nil
	}
	return assignment
}

// serve returns when a successor has taken over, none will, or memcached has ended by itself.
func (m *Member) serve(ctx, terminated context.Context, process *child.Process) error {
	noSuccessor := make(chan string, 1)
	go func() { noSuccessor <- m.awaitNoSuccessor(ctx, terminated) }()
	select {
	case why := <-noSuccessor:
		if m.phases.stopForNow() {
			process.Kill()
			m.reportGiven(emptyOutcome(why))
			return nil
		}
	case <-process.Done():
		if m.phases.get() == serving {
			return process.Exit()
		}
	case <-m.retired:
	}
	<-m.retired
	return nil
}

// reportGiven leaves the outcome where the operator can find it, since this pod has no API token.
func (m *Member) reportGiven(outcome contract.Outcome) {
	if assignment := m.assignment(); assignment != nil {
		outcome.Member = assignment.Member
	}
	logOutcome(outcome, m.Log, "Gave up the member")
	if outcome.Why == whyMemberGone || outcome.Why == whyDismissed || outcome.Why == whyTurnedOff {
		return
	}
	text, err := json.Marshal(outcome)
	if err == nil {
		err = os.WriteFile(m.TerminationLog, text, 0o600)
	}
	if err != nil {
		m.Log.Error("Cannot leave a termination message", "error", err)
	}
}
