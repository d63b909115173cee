// Package routed plans a cache behind routers. Decide gives its next table from plain facts, and is
// pure. docs/design.md has the rules.
package routed

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/table"
)

// Cluster is what a table is planned from. Any of it may be out of date: the table is stored only if the
// one that it was planned from still is, and no pod's safety rests on more than that.
type Cluster struct {
	Now time.Time
	// Size is how many members there should be.
	Size int
	table.Settings
	// Import is nil where there should be none.
	Import *table.ImportGoal
	// Table is the stored one, or nil if that is lost or older than a pod's. The pods are then asked for theirs,
	// and only one that has answered counts as heard. Reported is the latest of those, or nil.
	Table, Reported *table.Table
	// Servers are the pods that run memcached, with the spare to be used first at the start. Any other is lost.
	Servers []Server
	// Routers are the reports of those that the operator hears.
	Routers []contract.RouterReport
	// StartingSince is when the newest pod was made that should soon be a spare, or zero if there is none.
	StartingSince time.Time
	// Hold is set while routers of 0.2.0 write to the members by themselves, so that no key may change its home.
	Hold bool

	// Nodes are those that a new pod could get. With none, no pod is replaced to spread them.
	Nodes []Place
	// SpreadDelay is how long after a move the pods and the primaries are left where they are.
	SpreadDelay time.Duration
}

// Place is a node, and its zone or "".
type Place struct {
	Node, Zone string
}

// Fate is what Kubernetes says of a pod.
type Fate uint8

// The fates.
const (
	Running Fate = iota
	// Leaving serves on, until its items have moved.
	Leaving
	// Lost is given up, though it may still run.
	Lost
	// Ended will not run again.
	Ended
)

// Server is a pod that runs memcached.
type Server struct {
	// Pod is its UID, and IP is where its run's agent listens.
	Pod, Name, IP string
	Place
	Fate         Fate
	LeavingSince time.Time
	// Notice is how long it has from then, where that is less than its grace period and its items would end with it.
	Notice time.Duration
	// Enlisted is true of a pod that may have been given a table.
	Enlisted bool
	// Outdated is true of a member of 0.2.0, for which another pod's agent speaks.
	Outdated bool
	// Report is nil while the operator does not hear it.
	Report *contract.ReplicaReport
}

// Decision is what to do with the table.
type Decision struct {
	// Table is the next one, or nil.
	Table *table.Table
	// Why is empty unless users should hear of the change. Moved is the outcome of the move that it ends.
	Why   string
	Moved *contract.MoveOutcome
	// CopyFailed is set where the change takes out a copy that has failed.
	CopyFailed bool
	// Waiting says why the table is not yet what it should be, or is "". Silent is the pod that it waits to hear.
	Waiting string
	Silent  *Server
	// NeedsPod is set where it waits for a spare.
	NeedsPod bool
	// TooFewNodes is set where members lack copies, though there are pods to spare.
	TooFewNodes bool
	// Evict is a pod to delete, or nil, and EvictWhy the reason.
	Evict    *Server
	EvictWhy string
	// Recheck is how soon the decision changes if nothing else does, or zero for never.
	Recheck time.Duration
}

// planner works on next, which starts as the stored table with the next epoch.
type planner struct {
	Cluster
	Decision
	stored, next *table.Table
	changed      bool
	// isStandby is set where the Servers are only those of the table, and Kubernetes has not been asked about them.
	isStandby bool
}

// Decide makes one change at a time: it restores the table, or else deals with failures, or else takes a
// move one step on.
func Decide(cluster Cluster) Decision {
	p := &planner{Cluster: cluster, stored: cluster.Table}
	if cluster.Table == nil {
		p.restore()
		return p.Decision
	}
	p.begin()
	switch p.handleFailures(); {
	case p.changed || p.Waiting != "":
	case p.next.Move != nil:
		p.advanceMove()
	case p.awaitsImport():
		p.NeedsPod = len(p.spares()) == 0
		p.wait("The old servers are being checked")
	default:
		p.beginMove()
	}
	if !p.changed {
		p.planImport()
	}
	if !p.changed && p.Waiting == "" && p.next.Move == nil {
		p.spread()
	}
	p.forgetAbsentees()
	isUpdating := p.Hold || slices.ContainsFunc(p.Servers, func(s Server) bool { return s.Outdated && hasPod(p.next, s.Pod) })
	if p.next.Settings != p.Settings || p.next.Updating != isUpdating {
		p.next.Settings, p.next.Updating, p.changed = p.Settings, isUpdating, true
	}
	return p.end()
}

// Failover is the part of Decide that cannot wait for a new leader. It needs only the table, and the reports
// of its pods by their UIDs.
func Failover(now time.Time, stored *table.Table, reports map[string]contract.ReplicaReport) Decision {
	p := &planner{Cluster: Cluster{Now: now, Size: stored.Placement.Size, Settings: stored.Settings, Table: stored}, stored: stored, isStandby: true}
	isAtRisk := false
	for _, member := range stored.Members {
		for _, c := range member.Copies {
			server := Server{Pod: c.Pod, Name: c.Name, IP: c.IP, Place: placeOf(c), Enlisted: true}
			if report, isHeard := reports[c.Pod]; isHeard {
				if report.Epoch > stored.Epoch {
					return Decision{}
				}
				server.Report, isAtRisk = &report, isAtRisk || report.LeaseAtRisk
			}
			p.Servers = append(p.Servers, server)
		}
	}
	p.begin()
	if p.handleFailures(); stored.Updating || !p.changed && !isAtRisk {
		return Decision{Recheck: p.Recheck}
	}
	return p.end()
}

func (p *planner) begin() {
	p.next = p.stored.Clone()
	p.next.Epoch++
}

func (p *planner) end() Decision {
	if p.chooseWitnesses(); p.changed {
		p.Decision.Table = p.next
		p.wait("The pods are taking up a new table")
	}
	return p.Decision
}

// restore takes a table that is lost, or was put back to an earlier one, from the pods. Only one of its
// pods can have been acting on a later one still, so it waits for each. If none of them vouches for it, any can.
func (p *planner) restore() {
	next := &table.Table{Format: table.Format, Settings: p.Settings}
	if p.Reported != nil {
		next, p.Why = p.Reported.Clone(), "The table was lost or out of date, and has been taken back from the pods"
	}
	isVouchedFor := slices.ContainsFunc(p.Servers, func(s Server) bool { return s.Report != nil && hasPod(next, s.Pod) })
	for i := range p.Servers {
		server := &p.Servers[i]
		if server.Enlisted && server.Fate < Lost && server.Report == nil && (!isVouchedFor || hasPod(next, server.Pod)) {
			p.Why = ""
			p.waitToHear(server)
			return
		}
	}
	// By the clock, so that it is also later than that of a pod which is not heard.
	next.Epoch = max(p.Now.UnixMilli(), next.Epoch+1)
	p.Decision.Table = next
	p.wait("The pods are taking up a new table")
}

func hasPod(t *table.Table, pod string) bool {
	member, _ := t.FindPod(pod)
	return member >= 0
}

// server returns a lost one for a pod that is not listed.
func (c *Cluster) server(pod string) *Server {
	if index := slices.IndexFunc(c.Servers, func(s Server) bool { return s.Pod == pod }); index >= 0 {
		return &c.Servers[index]
	}
	return &Server{Pod: pod, Name: pod, Fate: Lost}
}

// Report is that of a copy's own run, or nil.
func (c *Cluster) Report(of table.Copy) *contract.ReplicaReport {
	if report := c.server(of.Pod).Report; report != nil && report.Run == of.Run {
		return report
	}
	return nil
}

// reportSince is Report, where the run has taken up an epoch.
func (c *Cluster) reportSince(of table.Copy, epoch int64) *contract.ReplicaReport {
	if report := c.Report(of); report != nil && report.Epoch >= epoch {
		return report
	}
	return nil
}

func (s *Server) isUsable() bool {
	return s.Fate == Running && s.Enlisted && s.Report != nil && !s.Report.Stalled
}

// patienceEnd is when a leaving pod stops waiting for something. On a short notice, most of the time is for its items.
func (s *Server) patienceEnd(allowance time.Duration) time.Time {
	if s.Notice != 0 {
		allowance = min(allowance, s.Notice/4)
	}
	return s.LeavingSince.Add(allowance)
}

// IsTooOld is true of a pod whose memcached cannot be one of several copies.
func (s *Server) IsTooOld() bool { return s.Report != nil && s.Report.TooOld != "" }

func (p *planner) spares() (spares []*Server) {
	for i := range p.Servers {
		if server := &p.Servers[i]; server.isUsable() && !server.Outdated && !hasPod(p.next, server.Pod) && p.next.FindAbsent(server.Pod) < 0 {
			spares = append(spares, server)
		}
	}
	return spares
}

func (p *planner) newCopy(s *Server) table.Copy {
	return table.Copy{Run: s.Report.Run, Pod: s.Pod, Name: s.Name, IP: s.IP, Node: s.Node, Zone: s.Zone, Since: p.next.Epoch}
}

func placeOf(c table.Copy) Place { return Place{c.Node, c.Zone} }

// wait keeps the first reason.
func (p *planner) wait(format string, args ...any) {
	if p.Waiting == "" {
		p.Waiting = fmt.Sprintf(format, args...)
	}
}

// Unheard says what to do about a pod that the operator does not hear.
func Unheard(pod string) string {
	return fmt.Sprintf("Waiting for pod %s to answer the operator. If it runs, allow the operator's pods to its port %d", pod, contract.ControlPort)
}

func (p *planner) waitToHear(server *Server) {
	if p.Waiting == "" {
		p.Silent = server
	}
	p.wait("%s", Unheard(server.Name))
}

// isBefore reports whether a time is yet to come, and then has the plan made again at that time.
func (p *planner) isBefore(due time.Time) bool {
	left := due.Sub(p.Now)
	if left > 0 {
		p.Recheck = min(left, cmp.Or(p.Recheck, left))
	}
	return left > 0
}
