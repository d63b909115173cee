package routed

import (
	"slices"

	"github.com/example/memcached-operator/internal/table"
)

// The scheduler spreads a cache's pods, and knows nothing of members. This file gives each member pods that are apart.

// clash is how badly a pod goes with a member's copies.
type clash uint8

const (
	noClash clash = iota
	sameZone
	// impossible is the same node, or a memcached that cannot share CAS tokens.
	impossible
)

func (at Place) clashWith(copies []table.Copy) (worst clash) {
	for _, c := range copies {
		if c.Node == at.Node {
			return impossible
		}
		if at.Zone != "" && c.Zone == at.Zone {
			worst = sameZone
		}
	}
	return worst
}

func (c *Cluster) clashOf(s *Server, copies []table.Copy) clash {
	if slices.ContainsFunc(copies, func(other table.Copy) bool { return s.IsTooOld() || c.server(other.Pod).IsTooOld() }) {
		return impossible
	}
	return s.clashWith(copies)
}

// addCopies serves the members that have keys first. Another gets keys only with as many copies as those have, or a
// planned change would leave items less safe than they were.
func (p *planner) addCopies(l *layout) {
	var present, vacant []int
	fewest := p.Copies
	for index := range p.Size {
		if p.next.Placement.Has(index) {
			present, fewest = append(present, index), min(fewest, len(l.members[index].InSync()))
		} else {
			vacant = append(vacant, index)
		}
	}
	p.addCopiesTo(l, present)
	if len(present) == 0 {
		fewest = 1
	}
	vacant = vacant[:min(len(vacant), len(l.spares)/fewest)]
	if len(vacant) > 0 && vacant[len(vacant)-1] >= len(l.members) {
		l.members = append(l.members, make([]table.Member, vacant[len(vacant)-1]+1-len(l.members))...)
	}
	p.addCopiesTo(l, vacant)
	for _, index := range vacant {
		if l.awaitsTrade[index] {
			l.members[index] = table.Member{}
		}
	}
	for len(l.members) > p.next.Placement.Size && len(l.members[len(l.members)-1].Copies) == 0 {
		l.members = l.members[:len(l.members)-1]
	}
}

// addCopiesTo gives each of some members its first pod before any gets a second.
func (p *planner) addCopiesTo(l *layout, indexes []int) {
	for _, index := range indexes {
		if len(l.spares) > 0 && len(p.staying(l.members[index])) == 0 {
			p.give(l, index, l.spares[0])
		}
	}
	for has := 1; has < p.Copies; has++ {
		needy := func() []int {
			return slices.DeleteFunc(slices.Clone(indexes), func(index int) bool {
				return len(l.spares) == 0 || l.awaitsTrade[index] || len(p.staying(l.members[index]))+p.expected(l.members[index]) != has
			})
		}
		for _, allowed := range []clash{noClash, sameZone} {
			p.match(l, needy(), allowed)
			for _, index := range needy() {
				p.trade(l, index, allowed)
			}
		}
	}
}

func (p *planner) give(l *layout, index int, spare *Server) {
	added := p.newCopy(spare)
	added.Filling = true
	l.members[index].Copies = append(l.members[index].Copies, added)
	l.spares = slices.DeleteFunc(l.spares, func(s *Server) bool { return s == spare })
}

// match gives spares to as many members as it can, by Kuhn's augmenting paths. Taking them in turn would leave the
// last member a pod beside its own.
func (p *planner) match(l *layout, needy []int, allowed clash) {
	spares, suitable := slices.Clone(l.spares), map[int][]int{}
	for _, index := range needy {
		staying := p.staying(l.members[index])
		for at, spare := range spares {
			if spare.clashWith(staying) <= allowed && p.clashOf(spare, staying) <= allowed {
				suitable[index] = append(suitable[index], at)
			}
		}
	}
	takers := slices.Repeat([]int{-1}, len(spares))
	var seat func(index int, tried []bool) bool
	seat = func(index int, tried []bool) bool {
		if free := slices.IndexFunc(suitable[index], func(at int) bool { return takers[at] < 0 }); free >= 0 {
			takers[suitable[index][free]] = index
			return true
		}
		for _, at := range suitable[index] {
			if tried[at] {
				continue
			}
			tried[at] = true
			if seat(takers[at], tried) {
				takers[at] = index
				return true
			}
		}
		return false
	}
	for _, index := range needy {
		seat(index, make([]bool, len(spares)))
	}
	for at, index := range takers {
		if index >= 0 {
			p.give(l, index, spares[at])
		}
	}
}

// trade is for a member that no spare suits. Another member moves to a spare, and so frees a pod that does.
func (p *planner) trade(l *layout, needy int, allowed clash) {
	wanting := p.staying(l.members[needy])
	for index, member := range l.members[:min(p.Size, len(l.members))] {
		for i, c := range slices.Backward(member.Copies) {
			if index == needy || placeOf(c).clashWith(wanting) > allowed || !p.isAtRest(member) || p.clashOf(p.server(c.Pod), wanting) > allowed {
				continue
			}
			others := slices.Delete(slices.Clone(member.Copies), i, i+1)
			if at := slices.IndexFunc(l.spares, func(s *Server) bool { return p.clashOf(s, others) <= placeOf(c).clashWith(others) }); at >= 0 {
				member.Copies[i].Leaving, l.awaitsTrade[needy] = true, true
				p.give(l, index, l.spares[at])
				return
			}
		}
	}
}

func (p *planner) isAtRest(member table.Member) bool {
	return len(member.Absent) == 0 && !slices.ContainsFunc(member.Copies, func(c table.Copy) bool { return c.Filling || c.Leaving || p.mustLeave(c) })
}

// NextToReplace returns the pod, of some that are to be replaced, whose place a spare can best take. It may be "".
func (c *Cluster) NextToReplace(spare string, candidates []string) (best string) {
	next, least := c.server(spare), 0
	for _, pod := range candidates {
		index, own := c.Table.FindPod(pod)
		if index < 0 {
			return pod
		}
		others := slices.DeleteFunc(slices.Clone(c.Table.Members[index].Copies), func(other table.Copy) bool { return other.Pod == pod })
		// One that is near the spare leaves the pods spread as they were.
		cost := 3*int(next.clashWith(others)) + int(impossible-next.clashWith([]table.Copy{own}))
		if best == "" || cost < least {
			best, least = pod, cost
		}
	}
	return best
}
