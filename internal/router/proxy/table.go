package proxy

import (
	"slices"

	"github.com/example/memcached-operator/internal/contract"
)

// view is a table with its members, which are nil where vacant.
type view struct {
	contract.Table
	members, next []*member
}

// pods lists each member once, the old homes first.
func (v *view) pods() []*member {
	var pods []*member
	for _, m := range slices.Concat(v.members, v.next) {
		if m != nil && !slices.Contains(pods, m) {
			pods = append(pods, m)
		}
	}
	return pods
}

// tables is how far the proxy has come with taking them up.
type tables struct {
	// view is the table that new calls follow. upcoming is a newer one, whose members are being dialled.
	view, upcoming *view
	// current counts the calls in flight under view, and earlier those under any before it.
	current, earlier int
}

// SetTable has the proxy take up a table. Tables must come in the order of their epochs.
func (p *Proxy) SetTable(table contract.Table) {
	p.poller.Post(func() {
		p.upcoming = &view{Table: table, members: p.resolve(table.Members), next: p.resolve(table.Next)}
		p.adoptNext()
	})
}

func (p *Proxy) resolve(pods []contract.Pod) []*member {
	members := make([]*member, len(pods))
	for i, pod := range pods {
		if !pod.Vacant() && p.members[pod] == nil {
			p.members[pod] = p.newMember(pod)
		}
		members[i] = p.members[pod]
	}
	return members
}

// adoptNext changes to the upcoming table once each of its members has been dialled, so that no request
// fails for a connection that is on its way. Until then no new link is put to use: its member may be the
// one that said that the present table is old.
func (p *Proxy) adoptNext() {
	if p.upcoming != nil {
		if slices.ContainsFunc(p.upcoming.pods(), func(m *member) bool { return !m.tried }) {
			return
		}
		if p.view != nil {
			p.view.bequeathDoubts()
		}
		p.counts.noteMove(p.view, p.upcoming)
		p.view, p.upcoming = p.upcoming, nil
		if p.current, p.earlier = 0, p.earlier+p.current; p.earlier == 0 {
			p.leaveEarlierTables()
		}
	}
	for _, m := range p.members {
		m.attach()
	}
	p.releaseChecked()
}

func (p *Proxy) callEnded(under *view) {
	if under == p.view {
		p.current--
	} else if p.earlier--; p.earlier == 0 {
		p.leaveEarlierTables()
	}
}

func (p *Proxy) leaveEarlierTables() {
	needed := p.view.pods()
	if p.upcoming != nil {
		needed = append(needed, p.upcoming.pods()...)
	}
	for pod, m := range p.members {
		if !slices.Contains(needed, m) {
			m.stop()
			delete(p.members, pod)
		}
	}
	p.TookUp(p.view.Epoch)
}
