package handover

import (
	"context"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// replacedPeriod is how often a replaced pod is called. With dialTimeout, it bounds how long that pod
// goes on serving once it can be reached.
const replacedPeriod = 500 * time.Millisecond

const whyReplaced = "the member went to another pod while this one was cut off"

// stopReplaced stops the member's earlier pods that were given up for lost, should they come back.
// Their kubelet may take a minute to learn of it, and their clients' connections are still open.
func (m *Member) stopReplaced(ctx context.Context) {
	var stopped sync.Map
	for ; ctx.Err() == nil; pause(ctx, replacedPeriod) {
		assignment := m.assignment()
		if assignment == nil {
			continue
		}
		var calls sync.WaitGroup
		for _, replaced := range assignment.Replaced {
			if _, done := stopped.Load(replaced.UID); done {
				continue
			}
			calls.Go(func() {
				if m.stop(ctx, replaced) {
					stopped.Store(replaced.UID, true)
					m.Log.Info("Stopped a replaced pod that had come back", "uid", replaced.UID)
				}
			})
		}
		calls.Wait()
	}
}

// stop reports whether the pod is known never to serve again. It takes none of its items.
func (m *Member) stop(ctx context.Context, replaced contract.Predecessor) bool {
	link, err := m.dial(ctx, replaced)
	if err != nil {
		return false
	}
	defer link.close()
	offered, err := exchange[request, offer](link, request{Predecessor: replaced.UID})
	if err != nil || offered.Kind != offerReady {
		return offered.Kind == offerStopped || offered.Kind == offerWithdrawn
	}
	if _, err := exchange[order, manifest](link, order{Stop: true}); err != nil {
		return false
	}
	_ = send(link, emptyOutcome(whyReplaced))
	return true
}
