package routed

import (
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/table"
)

// nameAllowance is how long clients may go on finding the old servers by a name that has been given to the routers.
const nameAllowance = 30 * time.Second

// planImport has old servers inspected before any request goes to them, and then takes the step that is asked for.
func (p *planner) planImport() {
	next, wanted := p.next, p.Import
	switch {
	case wanted == nil:
		p.propose(nil)
		p.endImport()
	case p.stored.Updating:
	case next.Import != nil && next.Import.Equal(&wanted.OldServers):
		p.propose(nil)
		p.stepImport()
	case !next.Proposed.Equal(&wanted.OldServers):
		p.propose(new(wanted.OldServers))
	case p.Inspection().Passed:
		next.Import = &table.Import{OldServers: *next.Proposed, Began: p.Now.UnixMilli(), Unlisted: p.Inspection().Unlisted}
		next.Proposed, next.Emptied = nil, next.Epoch
		p.tell("The import has begun: every request goes to the old servers")
	}
	if wanted != nil && next.IsCopying() && (!wanted.Copies || len(p.Inspection().Writers) > 0) {
		next.Import.CopiesSince, next.Import.Copied, next.Import.Deserted, next.Emptied = 0, false, false, next.Epoch
		next.Import.AwaitsCopy = wanted.Copies
		p.tell("The import is back in Forward, and the members are emptied")
	}
	p.chooseInspector()
}

func (p *planner) propose(servers *table.OldServers) {
	if servers != nil {
		servers.Since = p.next.Epoch
	}
	if servers != nil || p.next.Proposed != nil {
		p.next.Proposed, p.next.Inspector, p.changed = servers, 0, true
	}
}

// awaitsImport keeps a new cache from serving, empty, what should come from the old servers.
func (p *planner) awaitsImport() bool {
	return p.Import != nil && p.next.Import == nil && p.next.Placement.Size == 0
}

func (p *planner) stepImport() {
	current, inspection := p.next.Import, p.Inspection()
	switch {
	case current.CopiesSince == 0:
		p.beginCopy(p.Import.Copies)
	case !current.Copied:
		var unlisted []int
		if p.everyPrimary(func(report contract.ImportReport) bool {
			unlisted = append(unlisted, report.Unlisted...)
			return !report.Busy && !report.Blocked
		}) {
			current.Copied, current.Unlisted = true, slices.Compact(slices.Sorted(slices.Values(unlisted)))
			p.tell("The import has copied the items that the old servers list")
		}
	case !current.Deserted && inspection.Quiet && len(inspection.Connected) == 0 && !p.isBefore(time.UnixMilli(current.Began).Add(nameAllowance)):
		current.Deserted, p.changed = true, true
	}
}

func (p *planner) beginCopy(isWanted bool) {
	current, inspection := p.next.Import, p.Inspection()
	mayBegin := inspection.Quiet && (inspection.Fault == nil || inspection.Fault.Kind != contract.WrongHashing)
	if awaits := isWanted && !mayBegin; awaits != current.AwaitsCopy {
		current.AwaitsCopy, p.changed = awaits, true
	}
	if isWanted && mayBegin {
		current.CopiesSince = p.next.Epoch
		p.tell("The import has begun to copy the old servers' items")
	}
}

// endImport first lets Copy begin and finish with the servers that answer, so that an early end loses nothing.
func (p *planner) endImport() {
	if p.next.Import != nil && p.next.Import.AwaitsCopy && p.next.Placement.Count() > 0 {
		p.beginCopy(true)
		return
	}
	isIdle := func(report contract.ImportReport) bool { return !report.Busy }
	if p.next.Import != nil && (!p.next.IsCopying() || p.next.Placement.Count() == 0 || p.everyPrimary(isIdle)) {
		p.next.Import = nil
		p.tell("The import has ended: the old servers are no longer kept current")
	}
}

// chooseInspector waits until the routers have the old servers' list, since only then do they give themselves away.
func (p *planner) chooseInspector() {
	chosen, inspected := table.Run(0), p.next.Inspected()
	if inspected != nil && !slices.ContainsFunc(p.Routers, func(router contract.RouterReport) bool { return router.Epoch < inspected.Since }) {
		for i := range p.Servers {
			if s := &p.Servers[i]; s.isUsable() && !s.Outdated && (chosen == 0 || s.Report.Run == p.next.Inspector) {
				chosen = s.Report.Run
			}
		}
	}
	if chosen != p.next.Inspector && (chosen != 0 || inspected == nil) {
		p.next.Inspector, p.changed = chosen, true
	}
}

// Inspection is empty until the stored table's inspector has reported. It leaves out the cache's own pods.
func (c *Cluster) Inspection() (found contract.Inspection) {
	inspected := c.Table.Inspected()
	for _, s := range c.Servers {
		if s.Report != nil && s.Report.Run == c.Table.Inspector && inspected != nil && s.Report.Inspection != nil && s.Report.Inspection.Since == inspected.Since {
			found = *s.Report.Inspection
		}
	}
	found.Connected = slices.DeleteFunc(slices.Clone(found.Connected), func(ip string) bool {
		return slices.ContainsFunc(c.Servers, func(s Server) bool { return s.IP == ip })
	})
	return found
}

// everyPrimary is false until the table is at rest, and each primary has reported on it.
func (c *Cluster) everyPrimary(holds func(contract.ImportReport) bool) bool {
	return c.Table.Move == nil && c.Table.Placement.Count() > 0 && !slices.ContainsFunc(c.Table.Members, func(m table.Member) bool {
		if len(m.Copies) == 0 {
			return false
		}
		report := c.reportSince(m.Copies[0], c.Table.Epoch)
		return report == nil || report.Import == nil || !holds(*report.Import)
	})
}

// IsForwarding reports whether no router can read a member any more, so that old clients may write again.
func (c *Cluster) IsForwarding() bool {
	t := c.Table
	return t.Import != nil && !t.IsCopying() && t.Placement.Count() > 0 && !slices.ContainsFunc(t.Members, func(m table.Member) bool {
		return slices.ContainsFunc(m.InSync(), func(listed table.Copy) bool {
			report := c.reportSince(listed, t.Emptied)
			return report == nil || report.Import == nil || !report.Import.InStep
		})
	})
}
