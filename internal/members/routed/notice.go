package routed

import (
	"fmt"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/table"
)

// A member is urgent if its pods have a short notice. A move ends only when all its members are filled, so
// the urgent ones get moves to themselves, in the order in which their time runs out.

// maxSlack bounds how long a shared move goes on once it is too late for one of its pods to start again. A pod
// that gets its notice meanwhile must wait that out.
const maxSlack = 5 * time.Second

// urgentMembers has none where the cache is scaled to 0.
func (p *planner) urgentMembers() (urgent []int) {
	if p.Size == 0 {
		return nil
	}
	hasTime := func(c table.Copy) bool { return p.server(c.Pod).Notice == 0 }
	for index := range p.next.Placement.Size {
		if p.next.Placement.Has(index) && !slices.ContainsFunc(p.next.Members[index].InSync(), hasTime) {
			urgent = append(urgent, index)
		}
	}
	return urgent
}

// mostUrgent are those that go in the next move. They stop sending within slack of each other, so that
// none is killed while it waits for another.
func (p *planner) mostUrgent() (members []int, slack time.Duration) {
	members, slack = p.urgentMembers(), maxSlack
	var first time.Time
	for i, index := range members {
		server := p.primaryOf(index)
		_, lastStep := contract.SplitNotice(server.Notice)
		slack = min(slack, lastStep/2)
		if i == 0 || server.fillEnd().Before(first) {
			first = server.fillEnd()
		}
	}
	return slices.DeleteFunc(members, func(index int) bool { return p.primaryOf(index).fillEnd().Sub(first) > slack }), slack
}

// fillEnd is when a pod with a short notice drops the items that it has not sent.
func (s *Server) fillEnd() time.Time {
	fill, _ := contract.SplitNotice(s.Notice)
	return s.LeavingSince.Add(fill)
}

func (p *planner) primaryOf(index int) *Server { return p.server(p.next.Primary(index).Pod) }

// carries reports whether a move to a placement takes a member's keys from its primary.
func carries(to table.Placement, members []table.Member, index int) bool {
	return !to.Has(index) || members[index].Copies[0].Leaving
}

// layOutUrgent gives each urgent member a spare, or its keys to the others. Once one of them goes all do,
// since there is no time for a second move. It fails where no member would be left.
func (p *planner) layOutUrgent(urgent []int) (_ layout, ok bool) {
	l := layout{placement: p.next.Placement, members: p.next.Clone().Members, spares: p.spares()}
	for _, index := range urgent {
		for i := range l.members[index].Copies {
			l.members[index].Copies[i].Leaving = true
		}
		switch {
		case index >= p.Size:
			l.placement, l.differs = l.placement.Without(index), true
		case len(l.spares) > 0:
			p.give(&l, index, l.spares[0])
			l.differs = true
		default:
			l.placement, l.isShort = l.placement.Without(index), true
			l.differs = l.differs || p.hasNoSuccessor(p.primaryOf(index))
			p.wait("Member %d is waiting for a new pod to start", index)
		}
	}
	return l, l.placement.Count() > 0
}

// canSendAgain reports whether the streams' primaries would have as long as this move has taken, from a time on.
func (p *planner) canSendAgain(streams []table.Stream, from time.Time) bool {
	sent := from.Add(p.Now.Sub(time.UnixMilli(p.next.Move.Began)))
	return !slices.ContainsFunc(streams, func(s table.Stream) bool {
		giver := p.server(s.Primary.Pod)
		if giver.Notice != 0 {
			return giver.fillEnd().Before(sent)
		}
		// No grace period is shorter than this.
		return giver.Fate == Leaving && giver.LeavingSince.Add(contract.SuccessorTimeout).Before(sent)
	})
}

// turnBackForShortNotice calls off a move that leaves one of the most urgent behind, or would hold one up, once
// the next move can begin. One that gives them keys is called off at once, even in its last step, if those keys can
// be sent again afterwards. Either way, those of the most urgent that it carries must have time to start again.
func (p *planner) turnBackForShortNotice() bool {
	urgent, slack := p.mostUrgent()
	if len(urgent) == 0 {
		return false
	}
	others := slices.DeleteFunc(p.next.Streams(0), func(s table.Stream) bool { return s.InSync || slices.Contains(urgent, s.From) })
	feedsUrgent := slices.ContainsFunc(others, func(s table.Stream) bool {
		return slices.Contains(urgent, s.To) && p.server(s.Follower.Pod).Notice != 0
	}) && p.canSendAgain(others, p.primaryOf(urgent[0]).fillEnd())
	if p.next.Move.Joining && !feedsUrgent {
		return false
	}
	isInTheWay := len(others) > 0
	for _, index := range urgent {
		isCarried := carries(p.next.Move.To, p.next.Members, index)
		if isCarried && !p.isBefore(p.primaryOf(index).fillEnd().Add(-slack)) {
			return false
		}
		isInTheWay = isInTheWay || !isCarried
	}
	if !isInTheWay {
		return false
	}
	trial := *p
	trial.next = p.next.Cancellation()
	l := trial.layOut()
	canBegin := l.differs && !slices.ContainsFunc(urgent, func(index int) bool { return !carries(l.placement, l.members, index) })
	// Where the urgent have nowhere to go, the same move would only begin again.
	_, haveSomewhereToGo := trial.layOutUrgent(urgent)
	if p.Recheck = trial.Recheck; !canBegin && (!feedsUrgent || !haveSomewhereToGo) {
		return false
	}
	server := p.primaryOf(urgent[0])
	p.turnBack(fmt.Sprintf("pod %s ends within %s, and its items must go first", server.Name, server.Notice))
	return true
}
