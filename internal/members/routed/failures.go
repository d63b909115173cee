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

// handleFailures takes the copies that have failed out of the table. That calls off any move.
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
		inSync := slices.DeleteFunc(slices.Clone(p.stored.Members[index].Copies), func(c table.Copy) bool { return c.Filling })
		if len(inSync) > 1 {
			p.checkCopies(index, inSync)
		} else {
			p.checkOnlyCopy(index, inSync[0])
		}
	}
}

// hasEnded is true only where the run is sure to be over.
func (p *planner) hasEnded(c table.Copy) bool {
	server := p.server(c.Pod)
	return server.Fate == Ended || server.Report != nil && server.Report.Run != c.Run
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

// checkCopies needs no proof, since leases keep a copy that is taken out from being read. It takes out one
// at a time, and goes by reports of the present table, so that it never drops the last that answers.
func (p *planner) checkCopies(index int, copies []table.Copy) {
	primary, followers := copies[0], copies[1:]
	failed := slices.IndexFunc(copies, p.isGivenUp)
	if failed < 0 {
		failed = slices.IndexFunc(copies, func(c table.Copy) bool {
			seen, _ := p.followerReport(primary, c, p.stored.Epoch)
			return seen.Silent
		})
	}
	successor := slices.IndexFunc(followers, func(c table.Copy) bool {
		report := p.reportSince(c, p.stored.Epoch)
		return report != nil && report.PrimarySilent && !report.Stalled
	})
	if failed < 0 && successor < 0 {
		return
	}
	lost := copies[max(failed, 0)]
	p.turnBack(fmt.Sprintf("pod %s failed", p.server(lost.Pod).Name))
	left := slices.DeleteFunc(p.next.Members[index].Copies, func(c table.Copy) bool { return c.Run == lost.Run })
	if failed <= 0 && successor > 0 {
		left[0], left[successor] = left[successor], left[0]
	}
	p.next.Members[index].Copies = left
	p.tell("Member %d goes on without pod %s, which has failed", index, p.server(lost.Pod).Name)
}

// checkOnlyCopy is slow, since giving the copy up loses its items. Unless its run has ended it is first
// fenced, and is taken out once it is sure to have stopped serving.
func (p *planner) checkOnlyCopy(index int, only table.Copy) {
	server, member := p.server(only.Pod), p.stored.Members[index]
	// Routers of 0.2.0 take such a member to be vacant, and would leave it with stale values.
	isHeld := p.Hold && !(server.Outdated && server.isUsable())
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
		p.setFence(only, nil)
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
	if p.turnBack(fmt.Sprintf("pod %s failed", server.Name)); p.Moved != nil && slices.Contains(p.Moved.Members, index) {
		p.Moved.Lost = append(p.Moved.Lost, index)
	}
	p.next.LastLoss = p.next.Epoch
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
		p.tell("Member %d has lost its items with the memcached of pod %s, and starts again in pod %s", index, server.Name, spares[0].Name)
		return
	}
	p.next.Members[index], p.next.Placement = table.Member{}, p.next.Placement.Without(index)
	p.tell("Member %d has lost its items with pod %s, and the others stand in for it", index, server.Name)
}

// tell marks a change that users should hear of.
func (p *planner) tell(format string, args ...any) {
	if p.changed = true; p.Why != "" {
		p.Why += ". "
	}
	p.Why += fmt.Sprintf(format, args...)
}
