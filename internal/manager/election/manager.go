package election

import (
	"context"

	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
)

// Guard returns a manager that starts its controllers once this pod leads, and stops with ErrLockLost.
// The election runs inside it, so that a standby answers its probes.
func (f *ForLife) Guard(mgr manager.Manager) (manager.Manager, error) {
	guarded := &guardedManager{Manager: mgr, elected: make(chan struct{})}
	return guarded, mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		return f.Lead(log.IntoContext(ctx, mgr.GetLogger()), func(leading context.Context) error {
			close(guarded.elected)
			<-leading.Done()
			return nil
		})
	}))
}

type guardedManager struct {
	manager.Manager
	elected chan struct{}
}

func (m *guardedManager) Elected() <-chan struct{} {
	return m.elected
}

func (m *guardedManager) Add(runnable manager.Runnable) error {
	if optional, ok := runnable.(manager.LeaderElectionRunnable); ok && !optional.NeedLeaderElection() {
		return m.Manager.Add(runnable)
	}
	return m.Manager.Add(manager.RunnableFunc(func(ctx context.Context) error {
		select {
		case <-m.elected:
			return runnable.Start(ctx)
		case <-ctx.Done():
			return nil
		}
	}))
}
