package simulation

import (
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/table"
)

// standby is the operator's other replica. It hears the pods on connections of its own, and races the leader.
type standby struct {
	*process
	heard     map[string]heardReport
	listeners []listener
}

type heardReport struct {
	contract.ReplicaReport
	at time.Duration
}

type listener struct {
	*pipe
	takeUp func(*table.Table)
}

func (s *standby) hear(pod string, report contract.ReplicaReport) {
	s.heard[pod] = heardReport{report, s.world.now}
	if report.PrimarySilent || report.Slow || len(report.Followers) > 0 && report.Followers[0].Silent {
		s.plan()
	}
}

// pass sends a table on, but only while the leader cannot, which saves the run half of its messages.
func (s *standby) pass(next *table.Table) {
	if s.world.operator.isRunning() {
		return
	}
	for _, l := range s.listeners {
		l.send(func() { l.takeUp(next) })
	}
}

func (s *standby) plan() {
	w, leader := s.world, &s.world.operator
	// Its watch has shown it every table, so it knows one that was put back.
	if leader.stored == nil || leader.stored != leader.tables[len(leader.tables)-1] {
		return
	}
	reports := map[string]contract.ReplicaReport{}
	for pod, report := range s.heard {
		if w.now-report.at < hearingTimeout {
			reports[pod] = report.ReplicaReport
		}
	}
	leader.write(routed.Failover(wallClock(w.now), leader.stored, reports))
}
