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
	hasReturned      bool

	// spares are those that are still free. awaitsTrade has the members that get a pod which this move frees.
	spares      []*Server
	awaitsTrade map[int]bool
}

func (p *planner) layOut() layout {
	if urgent, _ := p.mostUrgent(); len(urgent) > 0 {
		if l, ok := p.layOutUrgent(urgent); ok {
			return l
		}
	}
	now := p.next.Placement
	l := layout{members: p.next.Clone().Members, spares: p.spares(), awaitsTrade: map[int]bool{}}
	l.hasReturned = p.readmit(l.members)
	p.addCopies(&l)
	l.placement.Size = min(p.Size, len(l.members))
	l.isShort = l.placement.Size < p.Size
	// A shrink goes first, since the pods that it frees may be the spares that others wait for.
	mayVacate := now.Size <= p.Size
	for index := range l.placement.Size {
		if !p.dropCopies(&l, index, mayVacate) {
			l.placement.Vacant = append(l.placement.Vacant, index)
		}
	}
	p.noteShortage(&l)
	if l.placement.Count() == 0 && p.Size > 0 && now.Count() > 0 {
		// There is nowhere for the keys to go. A pod cannot move them to itself, so one beyond the size makes way.
		if at := slices.IndexFunc(p.Servers, func(s Server) bool { return s.Fate == Running && hasPod(p.next, s.Pod) }); at >= 0 && p.StartingSince.IsZero() {
			p.Evict, p.EvictWhy = &p.Servers[at], "its member is gone, and another has no pod"
		}
		return layout{isShort: true}
	}
	l.differs = !l.placement.Equal(now) || slices.ContainsFunc(l.members, func(m table.Member) bool {
		return slices.ContainsFunc(m.Copies, func(c table.Copy) bool { return c.Filling || c.Leaving })
	})
	return l
}

func (p *planner) mustLeave(c table.Copy) bool {
	server := p.server(c.Pod)
	return server.Fate != Running || server.Outdated
}

// staying are the copies that a member will have after the move.
func (p *planner) staying(member table.Member) []table.Copy {
	return slices.DeleteFunc(slices.Clone(member.Copies), func(c table.Copy) bool { return c.Leaving || p.mustLeave(c) })
}

// dropCopies marks those that leave a member, and reports whether any is left.
func (p *planner) dropCopies(l *layout, index int, mayVacate bool) (hasCopy bool) {
	copies := l.members[index].Copies
	var kept []table.Copy
	for i, c := range copies {
		if !c.Leaving && !p.mustLeave(c) {
			if copies[i].Leaving = len(kept) >= p.Copies; !copies[i].Leaving {
				kept = append(kept, c)
			}
		}
	}
	// A pod that is ending counts as a copy until it has a successor.
	hasOther := len(kept) > 0
	for i, c := range copies {
		if server := p.server(c.Pod); p.mustLeave(c) {
			isReplaced := len(kept) >= p.Copies || hasOther && (server.Outdated || p.clashOf(server, kept) == impossible)
			if copies[i].Leaving = isReplaced || (hasOther || mayVacate) && !l.awaitsTrade[index] && p.hasNoSuccessor(server); !copies[i].Leaving {
				kept, l.isShort = append(kept, c), true
				p.wait("Member %d is waiting for a new pod to start", index)
			}
		}
	}
	return len(kept) > 0
}

// noteShortage tells a member that waits for a pod from one for which no pod has a node of its own.
func (p *planner) noteShortage(l *layout) {
	lacking, first := 0, -1
	for index, member := range l.members[:l.placement.Size] {
		count := p.Copies - len(p.staying(member))
		if count > 0 && len(member.Absent) > 0 {
			p.wait("Member %d is waiting for pod %s to answer again", index, member.Absent[0].Name)
		}
		if lacking += max(0, count); count > 0 && first < 0 {
			first = index
		}
	}
	if lacking > len(l.spares) {
		l.isShort = true
		p.wait("Member %d is waiting for a new pod to start", first)
	}
	p.TooFewNodes = lacking > 0 && !l.isShort
}

func (p *planner) hasNoSuccessor(s *Server) bool {
	allowance := creationAllowance
	if !p.StartingSince.IsZero() {
		allowance = successorAllowance
	}
	return s.Fate == Leaving && !p.isBefore(s.patienceEnd(allowance))
}
