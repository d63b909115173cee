package replica

import (
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

const (
	// A stall of up to stalledAfter is no news. After hungAfter, the operator replaces the pod.
	stalledAfter = 5 * time.Second
	hungAfter    = 20 * time.Second
	// overflowMemory is how long the status tells of an overflow.
	overflowMemory = time.Minute
)

// Report is what the operator plans by. It leaves the pod's UID to the host.
func (r *Replica) Report() contract.ReplicaReport {
	report := contract.ReplicaReport{
		Run: r.Run, Epoch: r.table.Epoch, Stalled: r.silence() > stalledAfter, Hung: r.silence() > hungAfter,
		Witnessed: r.witnessed, LeaseAtRisk: len(r.witnesses) > 0 && r.quorumUntil < r.now+atRiskBelow, Lapsed: r.lapses(),
		Slow:       r.hasCopies() && min(r.silence(), r.now-r.woke) > silentAfter || r.member < 0 && r.silence() > silentAfter,
		Overflowed: r.overflowedAt != 0 && r.now-r.overflowedAt < overflowMemory, Import: r.reportImport(),
	}
	for _, f := range r.followers {
		if f.ended {
			continue
		}
		stage := contract.Filling
		// A new home must not take over before the routers have sent the deletes that a stall has left them.
		if f.stage == inSync && (f.InSync || !r.isRecovering()) {
			stage = contract.InSync
		} else if f.isFilled() {
			stage = contract.Filled
		}
		report.Followers = append(report.Followers, contract.FollowerReport{
			Run: f.Follower.Run, Stage: stage, Silent: r.now-f.heard > silentAfter, Lost: r.now-f.heard > lostAfter,
		})
	}
	if s := r.ownPrimary(); s != nil && s.InSync {
		report.PrimarySilent = r.now-s.heard > silentAfter
	}
	if r.table.Move != nil {
		if report.Move = r.progress; r.walk != nil && !r.walk.isPurge && r.walk.keys != nil {
			report.Move.Left = r.walk.keys.Left()
		}
	}
	return report
}

// IsNeeded is false once the table lacks this run, and it has handed over all that it had.
func (r *Replica) IsNeeded() bool {
	return r.member >= 0 || r.ending > 0 || r.forwarding > 0 || r.now < r.lingersUntil
}
