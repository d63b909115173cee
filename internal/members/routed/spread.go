package routed

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/table"
)

const (
	// The scheduler may put a successor where its predecessor was, for want of room or by the user's rules. After each
	// such try the next waits four times as long, from firstBackoff up to lastBackoff.
	firstBackoff, lastBackoff = time.Minute, 6 * time.Hour
	// evictionTime is how long a pod that was chosen is to be deleted.
	evictionTime = 10 * time.Second
)

// spread evens out a cache that is at rest: first its pods, and then its primaries.
func (p *planner) spread() {
	if last := p.next.LastMove; last != nil && p.isBefore(time.UnixMilli(last.Ended).Add(p.SpreadDelay)) {
		return
	}
	isUnsettled := func(s Server) bool {
		return s.Fate < Lost && (!s.isUsable() || s.Outdated || s.Report.Slow || s.Report.Epoch != p.stored.Epoch)
	}
	if slices.ContainsFunc(p.Servers, isUnsettled) || slices.ContainsFunc(p.next.Members, func(m table.Member) bool { return !p.isAtRest(m) }) {
		return
	}
	if p.spreadPods(); !p.changed && p.Evict == nil {
		p.spreadPrimaries()
	}
}

// census counts pods.
type census struct {
	byNode, byZone map[string]int
}

// spreadPods has one pod deleted, if a node would suit its successor better. Its items then move as in a drain.
func (p *planner) spreadPods() {
	running := slices.DeleteFunc(slices.Clone(p.Servers), func(s Server) bool { return s.Fate != Running })
	if len(running) != p.Size*p.Copies {
		return
	}
	counts := census{map[string]int{}, map[string]int{}}
	for _, s := range running {
		counts.byNode[s.Node]++
		counts.byZone[s.Zone]++
	}
	crowded, last := p.mostCrowded(running, counts), p.next.Respread
	if crowded == nil {
		p.next.Respread, p.changed = nil, last != nil
		return
	}
	try := &table.Respread{Pod: crowded.Pod, Time: p.Now.UnixMilli(), Unevenness: p.unevenness(counts)}
	if last != nil {
		if chosen := p.server(last.Pod); chosen.Fate == Running && p.isBefore(time.UnixMilli(last.Time).Add(evictionTime)) {
			p.Evict, p.EvictWhy = chosen, "another node is less crowded"
			p.wait("Pod %s is being replaced, to spread the members", chosen.Name)
			return
		}
		if try.Unevenness >= last.Unevenness {
			if p.isBefore(time.UnixMilli(last.Time).Add(min(lastBackoff, firstBackoff<<(2*min(last.Failures, 5))))) {
				return
			}
			try.Failures = last.Failures + 1
		}
	}
	p.next.Respread = try
	p.tell("Pod %s is being replaced, to spread the members over more nodes and zones", crowded.Name)
}

// mostCrowded returns the pod that gains most by another node, or nil. It never trades one kind of crowding for another.
func (p *planner) mostCrowded(running []Server, counts census) (crowded *Server) {
	most, free := 0, p.emptiestNodes(counts)
	for i := range running {
		s := &running[i]
		others, cost := p.othersOf(s)
		for _, to := range free {
			nodeGap, zoneGap := counts.byNode[s.Node]-counts.byNode[to.Node], 1
			if s.Zone != to.Zone && s.Zone != "" && to.Zone != "" {
				zoneGap = counts.byZone[s.Zone] - counts.byZone[to.Zone]
			}
			before, after := s.clashWith(others), to.clashWith(others)
			isEvener := after == before && min(nodeGap, zoneGap) >= 1 && max(nodeGap, zoneGap) >= 2
			if gain := 3*(nodeGap+zoneGap+2*len(running)) - cost; (isEvener || after < before) && gain > most {
				crowded, most = s, gain
			}
		}
	}
	return crowded
}

// othersOf returns the other copies of a pod's member, and ranks what it costs to move it: a spare, a follower, a primary.
func (p *planner) othersOf(s *Server) (others []table.Copy, cost int) {
	index, _ := p.next.FindPod(s.Pod)
	if index < 0 {
		return nil, 0
	}
	others = slices.DeleteFunc(slices.Clone(p.next.Members[index].Copies), func(c table.Copy) bool { return c.Pod == s.Pod })
	if p.next.Primary(index).Pod == s.Pod {
		return others, 2
	}
	return others, 1
}

// emptiestNodes are as many of each zone as could matter.
func (p *planner) emptiestNodes(counts census) []Place {
	nodes, taken := slices.Clone(p.Nodes), map[string]int{}
	slices.SortStableFunc(nodes, func(a, b Place) int { return cmp.Compare(counts.byNode[a.Node], counts.byNode[b.Node]) })
	return slices.DeleteFunc(nodes, func(at Place) bool {
		taken[at.Zone]++
		return taken[at.Zone] > p.Copies
	})
}

// unevenness falls with every change that mostCrowded hopes for.
func (p *planner) unevenness(counts census) (sum int) {
	for _, count := range slices.Concat(slices.Collect(maps.Values(counts.byNode)), slices.Collect(maps.Values(counts.byZone))) {
		sum += count * count
	}
	for _, member := range p.next.Members {
		for i, c := range member.Copies {
			sum += 4 * len(p.Servers) * int(placeOf(c).clashWith(member.Copies[:i]))
		}
	}
	return sum
}

// spreadPrimaries evens them over the zones, or over the nodes where there is one zone. No item moves.
func (p *planner) spreadPrimaries() {
	zones, counts := map[string]bool{}, map[string]int{}
	for _, s := range p.Servers {
		if s.Fate == Running {
			zones[s.Zone] = true
		}
	}
	domainOf := func(c table.Copy) string {
		if len(zones) > 1 {
			return c.Zone
		}
		return c.Node
	}
	for _, member := range p.next.Members {
		if len(member.Copies) > 0 {
			counts[domainOf(member.Copies[0])]++
		}
	}
	// shed passes one primary on from a domain, through others if need be, to one that has few enough.
	var shed func(from string, few int, visited map[string]bool) bool
	shed = func(from string, few int, visited map[string]bool) bool {
		visited[from] = true
		for _, member := range p.next.Members {
			for at, c := range member.Copies {
				to := domainOf(c)
				if domainOf(member.Copies[0]) == from && !visited[to] && (counts[to] <= few || shed(to, few, visited)) {
					member.Copies[0], member.Copies[at] = c, member.Copies[0]
					member.Copies[0].Promoted = p.next.Epoch
					counts[from]--
					counts[to]++
					return true
				}
			}
		}
		return false
	}
	for _, from := range slices.Sorted(maps.Keys(counts)) {
		for shed(from, counts[from]-2, map[string]bool{}) {
			p.changed = true
		}
	}
}
