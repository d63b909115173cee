package routed

import (
	"fmt"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/table"
)

const (
	// A silent copy's place is kept from any spare for absentAllowance, and its items count for absentLimit.
	absentAllowance = 10 * time.Second
	absentLimit     = time.Minute
)

// checkCopies needs no proof, since leases keep a copy that is taken out from being read. It takes out one
// at a time, and goes by reports of the present table, so that it never drops the last that answers.
func (p *planner) checkCopies(index int, copies []table.Copy) {
	primary, followers := copies[0], copies[1:]
	isSlow := func(c table.Copy) bool {
		report := p.reportSince(c, p.stored.Epoch)
		return report != nil && report.Slow
	}
	isSound := func(c table.Copy) bool {
		return p.reportSince(c, p.stored.Epoch) != nil && !isSlow(c) && !p.isGivenUp(c)
	}

	failed := slices.IndexFunc(copies, p.isGivenUp)
	if failed < 0 && isSound(primary) {
		failed = slices.IndexFunc(copies, func(c table.Copy) bool {
			seen, _ := p.followerReport(primary, c, p.stored.Epoch)
			return seen.Silent || isSlow(c)
		})
	}
	// One follower that does not hear the primary, while another does, is itself cut off.
	isHeard := slices.ContainsFunc(followers, func(c table.Copy) bool { return isSound(c) && !p.Report(c).PrimarySilent })
	successor := -1
	if failed == 0 || isSlow(primary) || !isHeard {
		successor = slices.IndexFunc(followers, isSound)
	}
	switch {
	case failed > 0:
		p.takeOut(index, copies[failed])
		p.tell("Member %d goes on without pod %s, which has failed", index, copies[failed].Name)
	case failed == 0 || successor >= 0:
		next := followers[max(0, successor)]
		p.takeOut(index, primary)
		left := p.next.Members[index].Copies
		at := slices.IndexFunc(left, func(c table.Copy) bool { return c.Run == next.Run })
		left[0], left[at] = left[at], left[0]
		p.next.Failovers++
		p.tell("Member %d has failed over from pod %s to pod %s", index, primary.Name, next.Name)
	}
}

// takeOut lets a move go on if it can, since it may have come far.
func (p *planner) takeOut(index int, failed table.Copy) {
	isFailed := func(c table.Copy) bool { return c.Run == failed.Run }
	isPrimary := isFailed(p.stored.Primary(index))
	p.CopyFailed = true
	movesKeys := func() bool { return !p.next.Placement.Equal(p.next.Next()) }
	others := slices.DeleteFunc(slices.Clone(p.next.Members[index].Copies), isFailed)
	if isPrimary && (movesKeys() || slices.ContainsFunc(others, func(c table.Copy) bool { return c.Filling })) ||
		!slices.ContainsFunc(others, func(c table.Copy) bool { return !c.Leaving }) {
		p.turnBack(fmt.Sprintf("pod %s failed", failed.Name))
	}
	member := &p.next.Members[index]
	member.Copies = slices.DeleteFunc(member.Copies, isFailed)
	if isPrimary {
		// Only it knew what they had missed.
		member.Absent = nil
	}
	if !p.isGivenUp(failed) && !failed.Leaving && !movesKeys() {
		member.Absent = append(member.Absent, table.Absentee{Copy: failed, Left: p.Now.UnixMilli()})
	}
}

// readmit has the absentees that answer again catch up. They and their primary must know that they were away.
func (p *planner) readmit(members []table.Member) (hasReturned bool) {
	for index := range members {
		member := &members[index]
		member.Absent = slices.DeleteFunc(member.Absent, func(away table.Absentee) bool {
			report, server := p.reportSince(away.Copy, p.stored.Epoch), p.server(away.Pod)
			staying := p.staying(*member)
			if report == nil || report.Slow || !server.isUsable() || p.reportSince(member.Copies[0], p.stored.Epoch) == nil ||
				index >= p.Size || len(staying) >= p.Copies || p.clashOf(server, staying) == impossible {
				return false
			}
			back := p.newCopy(server)
			back.Filling, back.Returns = true, away.Since
			member.Copies, hasReturned = append(member.Copies, back), true
			return true
		})
	}
	return hasReturned
}

// expected counts a member's absentees that may well be back before a spare could be filled.
func (p *planner) expected(member table.Member) (count int) {
	for _, away := range member.Absent {
		if p.isBefore(time.UnixMilli(away.Left).Add(absentAllowance)) {
			count++
		}
	}
	return count
}

func (p *planner) forgetAbsentees() {
	for index := range p.next.Members {
		member := &p.next.Members[index]
		isWhole := len(p.staying(*member)) >= p.Copies
		member.Absent = slices.DeleteFunc(member.Absent, func(away table.Absentee) bool {
			isOver := isWhole || p.isGivenUp(away.Copy) || p.mustLeave(away.Copy) || !p.isBefore(time.UnixMilli(away.Left).Add(absentLimit))
			p.changed = p.changed || isOver
			return isOver
		})
	}
}
