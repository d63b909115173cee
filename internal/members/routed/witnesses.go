package routed

import (
	"slices"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/table"
)

// One witness cannot tell its own loss from the member's.
const minWitnesses, maxWitnesses = 2, 4

// hasLapsed reports whether most of a member's witnesses, as of an epoch, have no lease out to its primary.
// That proves something only if the primary had told them that it depends on them.
func (p *planner) hasLapsed(member table.Member, since int64) bool {
	lapse, count := contract.Lapse{Run: member.Copies[0].Run, Witnessed: member.WitnessedSince}, 0
	for _, witness := range member.Witnesses {
		_, c := p.stored.Find(witness)
		if report := p.reportSince(c, since); report != nil && slices.Contains(report.Lapsed, lapse) {
			count++
		}
	}
	return 2*count > len(member.Witnesses)
}

// chooseWitnesses leaves those of a primary that is not heard, or it could never be given up.
func (p *planner) chooseWitnesses() {
	for index := range p.next.Members {
		member := &p.next.Members[index]
		if !p.next.Placement.Has(index) {
			continue
		}
		primary := member.Copies[0]
		isNew := !p.stored.Placement.Has(index) || p.stored.Primary(index).Run != primary.Run
		report, wanted := p.Report(primary), p.witnessesFor(index)
		switch {
		case isNew:
		case report == nil || primary.Fence != nil:
			continue
		case report.LeaseAtRisk || len(member.Witnesses) == 0 && report.Witnessed != member.WitnessedSince:
			// It is alive, so it is the witnesses that have failed. It must have dropped them before it gets others.
			wanted = nil
		}
		if isNew || !slices.Equal(wanted, member.Witnesses) {
			member.Witnesses, member.WitnessedSince, p.changed = wanted, p.next.Epoch, true
		}
	}
}

// witnessesFor takes the members after this one, each on another node, so that each run has few to answer.
func (p *planner) witnessesFor(index int) (witnesses []table.Run) {
	own := p.next.Members[index].Copies
	if len(p.next.Members[index].InSync()) > 1 || p.server(own[0].Pod).Outdated {
		return nil
	}
	nodes := []string{own[0].Node}
	for step := 1; step < len(p.next.Members); step++ {
		for _, c := range p.next.Members[(index+step)%len(p.next.Members)].Copies {
			if len(witnesses) < maxWitnesses && !c.Filling && c.Fence == nil && !p.server(c.Pod).Outdated && !slices.Contains(nodes, c.Node) {
				witnesses, nodes = append(witnesses, c.Run), append(nodes, c.Node)
			}
		}
	}
	if len(witnesses) < minWitnesses {
		return nil
	}
	return witnesses
}
