package routed

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/table"
)

const (
	// startAllowance is how long a move waits for a pod that is starting, so that one move does for all.
	startAllowance = 30 * time.Second
	// A leaving pod waits creationAllowance for a successor to be made and given a node, and
	// successorAllowance for it to start. Then the other members take its keys.
	creationAllowance  = 10 * time.Second
	successorAllowance = 90 * time.Second
)

// layout is the members that there should be, as far as there are pods for them.
type layout struct {
	placement table.Placement
	members   []table.Member
	// differs is set where that is not what the table has, and isShort where a spare more would be used.
	differs, isShort bool
}

func (p *planner) layOut() layout {
	now := p.next.Placement
	l := layout{members: p.next.Clone().Members}
	spares := p.spares()
	// Every member gets its first pod before any gets a second.
	for round := range p.Copies {
		for index := 0; index < p.Size && index <= len(l.members) && len(spares) > 0; index++ {
			if index == len(l.members) {
				l.members = append(l.members, table.Member{})
			}
			member := &l.members[index]
			staying := slices.DeleteFunc(slices.Clone(member.Copies), p.mustLeave)
			if at := pickSpare(spares, staying); len(staying) == round && at >= 0 {
				added := p.newCopy(spares[at])
				added.Filling, l.differs = true, true
				member.Copies, spares = append(member.Copies, added), slices.Delete(spares, at, at+1)
			}
		}
	}
	l.placement.Size = min(p.Size, len(l.members))
	l.isShort = l.placement.Size < p.Size
	// A shrink goes first, since the pods that it frees may be the spares that others wait for.
	mayVacate := now.Size <= p.Size
	for index := range l.placement.Size {
		if !p.dropCopies(&l, index, mayVacate) {
			l.placement.Vacant = append(l.placement.Vacant, index)
		}
	}
	if l.placement.Count() == 0 && p.Size > 0 && now.Count() > 0 {
		// There is nowhere for the keys to go. A pod cannot move them to itself, so one beyond the size makes way.
		if at := slices.IndexFunc(p.Servers, func(s Server) bool { return s.Fate == Running && hasPod(p.next, s.Pod) }); at >= 0 && p.StartingSince.IsZero() {
			p.Evict = &p.Servers[at]
		}
		return layout{isShort: true}
	}
	l.differs = l.differs || !l.placement.Equal(now)
	return l
}

func (p *planner) mustLeave(c table.Copy) bool {
	server := p.server(c.Pod)
	return server.Fate != Running || server.Outdated
}

// pickSpare returns one on another node than a member's copies, and in another zone if it can, or -1.
func pickSpare(spares []*Server, copies []table.Copy) int {
	onOtherNode := func(s *Server) bool {
		return !slices.ContainsFunc(copies, func(c table.Copy) bool { return c.Node == s.Node })
	}
	if at := slices.IndexFunc(spares, func(s *Server) bool {
		return onOtherNode(s) && !slices.ContainsFunc(copies, func(c table.Copy) bool { return c.Zone == s.Zone })
	}); at >= 0 {
		return at
	}
	return slices.IndexFunc(spares, onOtherNode)
}

// dropCopies marks those that leave a member, and reports whether any is left.
func (p *planner) dropCopies(l *layout, index int, mayVacate bool) (hasCopy bool) {
	copies := l.members[index].Copies
	kept := 0
	for i, c := range copies {
		if !p.mustLeave(c) {
			kept++
			copies[i].Leaving = kept > p.Copies
		}
	}
	if kept < p.Copies {
		l.isShort = true
		p.wait("Member %d is waiting for a new pod to start", index)
	}
	for i, c := range copies {
		if p.mustLeave(c) {
			copies[i].Leaving = kept >= p.Copies || (kept > 0 || mayVacate) && p.hasNoSuccessor(p.server(c.Pod))
		}
		l.differs, hasCopy = l.differs || copies[i].Leaving, hasCopy || !copies[i].Leaving
	}
	return hasCopy
}

func (p *planner) hasNoSuccessor(s *Server) bool {
	allowance := creationAllowance
	if !p.StartingSince.IsZero() {
		allowance = successorAllowance
	}
	return s.Fate == Leaving && !p.isBefore(s.LeavingSince.Add(allowance))
}
