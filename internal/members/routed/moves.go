package routed

import (
	"slices"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/table"
)

func (p *planner) beginMove() {
	if p.Hold {
		p.wait("Waiting for the old routers to exit")
		return
	}
	l := p.layOut()
	if p.NeedsPod = l.isShort; l.isShort {
		p.wait("Member %d is waiting for a new pod to start", len(l.members))
	}
	if l.hasReturned {
		// Its primary can note only so many keys.
		l.isShort = false
	}
	// A leaving pod has no time to lose, and frees the room that the next may need.
	if !l.differs || l.isShort && !p.hasLeavingCopy() && p.isBefore(p.StartingSince.Add(startAllowance)) {
		return
	}
	if !l.hasReturned && p.awaitsRetry() {
		return
	}
	hasItemsToMove := p.next.Placement.Count() > 0 && l.placement.Count() > 0
	if hasItemsToMove && !p.allHaveTable() {
		return
	}
	completed := p.next.Completed
	p.next.Members, p.changed = l.members, true
	p.next.Move = &table.Move{ID: p.next.Epoch, Began: p.nameOfMove(), To: l.placement}
	if !l.placement.Equal(p.next.Placement) {
		for index := range p.next.Members {
			p.next.Members[index].Absent = nil
		}
	}
	if !hasItemsToMove {
		p.next = p.next.Completion()
		p.next.Completed = completed
	}
}

// nameOfMove is the time at which one begins. That names it, so it rises whatever the clock does.
func (p *planner) nameOfMove() int64 {
	if last := p.next.LastMove; last != nil {
		return max(p.Now.UnixMilli(), last.Began+1)
	}
	return p.Now.UnixMilli()
}

func (p *planner) hasLeavingCopy() bool {
	return slices.ContainsFunc(p.Servers, func(s Server) bool { return s.Fate == Leaving && hasPod(p.next, s.Pod) })
}

// allHaveTable keeps a run from missing the end of one move and then that of the next, since the table
// names only the last that was completed.
func (p *planner) allHaveTable() bool {
	for _, member := range p.stored.Members {
		for _, c := range member.Copies {
			if p.reportSince(c, p.stored.Epoch) == nil {
				p.waitFor(c, "take up the table")
				return false
			}
		}
	}
	return true
}

func (p *planner) waitFor(c table.Copy, what string) {
	if server := p.server(c.Pod); server.Report == nil {
		p.waitToHear(server)
	} else {
		p.wait("Waiting for pod %s to %s", server.Name, what)
	}
}

// advanceMove has the new followers filled, then has their primaries count them as in sync, and then
// promotes them. Until then the old homes have everything.
func (p *planner) advanceMove() {
	move := p.next.Move
	if !move.Joining && p.reviseMove() || p.turnBackForShortNotice() {
		return
	}
	wanted, since := contract.Filled, move.ID
	if move.Joining {
		// A primary may have stopped counting a follower under any other table.
		wanted, since = contract.InSync, p.stored.Epoch
	}
	streams := slices.DeleteFunc(p.next.Streams(0), func(s table.Stream) bool { return s.InSync })
	for _, stream := range streams {
		switch seen, known := p.followerReport(stream.Primary, stream.Follower, since); {
		case !known:
			p.waitFor(stream.Primary, "take up the table")
		case move.Joining && (seen.Silent || seen.Stage == contract.Filling):
			// Writes must not wait for it meanwhile.
			move.Joining, p.changed = false, true
		case seen.Silent:
			p.wait("Pod %s is waiting for pod %s to call for its items. If that lasts, allow port %d between the cache's pods",
				p.server(stream.Primary.Pod).Name, p.server(stream.Follower.Pod).Name, contract.ControlPort)
		case seen.Stage != wanted && seen.Stage != contract.InSync:
			p.waitForItems(stream.Primary)
		case p.reportSince(stream.Follower, since) == nil || p.Report(stream.Follower).IsCounting:
			// Its counts are part of the outcome.
			p.waitFor(stream.Follower, "take up the table")
		}
	}
	switch {
	case p.changed || p.Waiting != "":
	case move.Joining:
		outcome, _ := p.Progress()
		p.next, p.changed = p.next.Completion(), true
		p.next.LastMove, p.Moved = &outcome, &outcome
	case p.routersReach(streams):
		move.Joining, p.changed = true, true
	}
}

// reviseMove adds a copy that has come back to a move that is still filling, or calls the move off.
func (p *planner) reviseMove() bool {
	if p.next.Move.To.Equal(p.next.Placement) && len(p.urgentMembers()) == 0 && p.readmit(p.next.Members) {
		p.changed = true
		return true
	}
	return p.turnBackIfBlocked()
}

func (p *planner) waitForItems(giver table.Copy) {
	if blocked := p.Report(giver).Move.Blocked; blocked != "" {
		p.wait("Pod %s cannot move its items yet: %s", p.server(giver.Pod).Name, blocked)
	}
	if sum, left := p.Progress(); left > 0 {
		p.wait("Pod %s is moving its items: %d have arrived, and %d are to go", p.server(giver.Pod).Name, sum.Items, left)
	}
	p.wait("Pod %s is moving its items", p.server(giver.Pod).Name)
}

// turnBack calls off the move, if there is one.
func (p *planner) turnBack(cause string) {
	if p.next.Move == nil {
		return
	}
	outcome, _ := p.Progress()
	outcome.Tally, outcome.TurnedBack, outcome.Cause = contract.Tally{}, true, cause
	p.next, p.changed = p.next.Cancellation(), true
	p.next.LastMove, p.Moved = &outcome, &outcome
}

// Progress adds up what the pods have reported of the stored table's move, as if it ended now.
func (c *Cluster) Progress() (sum contract.MoveOutcome, left int64) {
	now, move := c.Table.Placement, c.Table.Move
	sum = contract.MoveOutcome{Began: move.Began, Ended: c.Now.UnixMilli(), From: now.Count(), To: move.To.Count()}
	involved := make([]bool, len(c.Table.Members))
	for _, stream := range c.Table.Streams(0) {
		if !stream.InSync {
			involved[stream.From], involved[stream.To] = true, true
		}
	}
	sum.OfCopies = now.Equal(move.To)
	for index, member := range c.Table.Members {
		sum.OfCopies = sum.OfCopies && (len(member.InSync()) == len(member.Copies) || !slices.ContainsFunc(member.Copies, func(c table.Copy) bool { return c.Leaving }))
		for _, listed := range member.Copies {
			involved[index] = involved[index] || listed.Leaving
			if report := c.Report(listed); report != nil && report.Move.Began == move.Began {
				sum.Add(report.Move.Tally)
				left += report.Move.Left
			}
		}
		if involved[index] {
			sum.Members = append(sum.Members, index)
		}
	}
	return sum, left
}
