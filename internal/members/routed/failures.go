package routed

import (
	"fmt"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/table"
)

// fenceTime lets a fence reach a pod that Kubernetes has given up, and its last permits run out.
const fenceTime = 2 * time.Second

// handleFailures takes the copies that have failed out of the table.
func (p *planner) handleFailures() {
	if move := p.next.Move; move != nil {
		if cause := p.failedTaker(); cause != "" {
			p.turnBack(cause)
		}
	}
	for index := range p.stored.Placement.Size {
		if !p.stored.Placement.Has(index) {
			continue
		}
		inSync := p.stored.Members[index].InSync()
		if len(inSync) > 1 {
			p.checkCopies(index, inSync)
		} else {
			p.checkOnlyCopy(index, inSync[0])
		}
	}
}

// hasEnded is true only where the run is sure to be over. Another run's report shows that only if it is no older than
// the copy, which the operator's other replica may have made.
func (p *planner) hasEnded(c table.Copy) bool {
	server := p.server(c.Pod)
	return server.Fate == Ended || server.Report != nil && server.Report.Run != c.Run && server.Report.Epoch >= c.Since
}

func (p *planner) isGivenUp(c table.Copy) bool {
	report := p.Report(c)
	return p.hasEnded(c) || p.server(c.Pod).Fate == Lost || report != nil && report.Hung
}

// followerReport is what a stream's primary says of its follower, as of an epoch.
func (p *planner) followerReport(primary, follower table.Copy, since int64) (_ contract.FollowerReport, known bool) {
	if report := p.reportSince(primary, since); report != nil {
		for _, listed := range report.Followers {
			if listed.Run == follower.Run {
				return listed, true
			}
		}
	}
	return contract.FollowerReport{}, false
}

// failedTaker says why the move cannot end, or returns "".
func (p *planner) failedTaker() string {
	for _, stream := range p.next.Streams(0) {
		taker := p.server(stream.Follower.Pod)
		switch seen, _ := p.followerReport(stream.Primary, stream.Follower, p.next.Move.ID); {
		case stream.InSync:
		case stream.Follower.Filling && (p.isGivenUp(stream.Follower) || taker.Fate == Leaving):
			return fmt.Sprintf("pod %s ended before it had its items", taker.Name)
		case seen.Lost:
			return fmt.Sprintf("pod %s does not answer pod %s on port %d", taker.Name, p.server(stream.Primary.Pod).Name, contract.ControlPort)
		}
	}
	return ""
}

// checkOnlyCopy is slow, since giving the copy up loses its items. Unless its run has ended it is first
// fenced, and is taken out once it is sure to have stopped serving.
func (p *planner) checkOnlyCopy(index int, only table.Copy) {
	server, member := p.server(only.Pod), p.stored.Members[index]
	// Routers of 0.2.0 take such a member to be vacant, and would leave it with stale values.
	isHeld := p.Hold && (!server.Outdated || !server.isUsable())
	isSuspect := p.isGivenUp(only) || p.Report(only) == nil && p.hasLapsed(member, 0)
	switch {
	case p.hasEnded(only) && !isHeld:
		p.replace(index, only)
	case only.Fence == nil:
		if isSuspect {
			p.setFence(only, &table.Fence{Epoch: p.next.Epoch, Time: p.Now.UnixMilli()})
		}
	case isHeld:
		p.wait("Member %d is waiting for the old routers to exit", index)
	case !isSuspect && p.Report(only) != nil:
		// The leader may know more.
		if !p.isStandby {
			p.setFence(only, nil)
		}
	case p.hasLapsed(member, only.Fence.Epoch), p.isGivenUp(only) && !p.isBefore(time.UnixMilli(only.Fence.Time).Add(fenceTime)):
		p.replace(index, only)
	default:
		p.wait("Member %d is waiting for pod %s to answer, or to be sure that it has stopped", index, server.Name)
	}
}

func (p *planner) setFence(on table.Copy, fence *table.Fence) {
	index, _ := p.next.Find(on.Run)
	p.next.Members[index].Copies[0].Fence, p.changed = fence, true
}

// replace gives an empty member a new pod, or has the others stand in for it.
func (p *planner) replace(index int, only table.Copy) {
	server := p.server(only.Pod)
	p.turnBack(fmt.Sprintf("pod %s failed", server.Name))
	p.next.LastLoss, p.next.Members[index].Absent = p.next.Epoch, nil
	if copied := p.next.Import; copied != nil {
		copied.Copied, copied.Deserted = false, false
	}
	spares := p.spares()
	if server.isUsable() && server.Report.Run != only.Run {
		spares = []*Server{server}
	}
	if len(spares) > 0 && index < p.Size {
		p.next.Members[index].Copies = []table.Copy{p.newCopy(spares[0])}
		if spares[0].Outdated {
			// Only the agent that speaks for it may be new.
			p.changed = true
			return
		}
		p.noteLoss(index)
		p.tell("Member %d has lost its items with the memcached of pod %s, and starts again in pod %s", index, server.Name, spares[0].Name)
		return
	}
	p.next.Members[index], p.next.Placement = table.Member{}, p.next.Placement.Without(index)
	p.noteLoss(index)
	p.tell("Member %d has lost its items with pod %s, and the others stand in for it", index, server.Name)
}

// noteLoss gives a lost member an outcome, as a move has, or adds it to that of the move which it has ended.
func (p *planner) noteLoss(index int) {
	if p.Moved == nil {
		count := p.stored.Placement.Count()
		p.Moved = &contract.MoveOutcome{Began: p.nameOfMove(), From: count, To: count}
		p.Moved.Ended, p.next.LastMove = p.Moved.Began, p.Moved
	}
	if !slices.Contains(p.Moved.Members, index) {
		p.Moved.Members = append(p.Moved.Members, index)
		slices.Sort(p.Moved.Members)
	}
	p.Moved.Lost = append(p.Moved.Lost, index)
}

// tell marks a change that users should hear of.
func (p *planner) tell(format string, args ...any) {
	if p.changed = true; p.Why != "" {
		p.Why += ". "
	}
	p.Why += fmt.Sprintf(format, args...)
}
