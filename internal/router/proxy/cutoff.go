package proxy

import (
	"net/netip"
	"slices"
	"sync"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

// A router that is cut off with a member serves it by a table that the rest of the cache may have left
// behind. It cannot tell that from the loss of the other members, and so must serve on. But a client that
// speaks after a silence may come from beyond a partition that has just healed. Its request waits until
// the router has called the silent members once more, and has taken up any table that they have.
// If none answers, the client's host is on the router's side, and does not wait again.

// cutOffAfter is how long a silence must be to count. The operator takes far longer to give a node up.
const cutOffAfter = 2 * time.Second

// checks are those calls.
type checks struct {
	// mayBeCutOff is set while a member is silent, and all that are not are on one node.
	mayBeCutOff bool
	// nearHosts have reached the router during that silence.
	nearHosts map[netip.Addr]bool
	// checked are the clients whose calls have ended, and that wait for the table.
	checked []*client
	// unchecked are those whose calls begin with the next round.
	unchecked []*client
}

func (p *Proxy) silentMembers() (silent []contract.Pod) {
	for _, m := range p.members {
		if !m.up() && m.silent && p.now-m.heard > cutOffAfter {
			silent = append(silent, m.pod)
		}
	}
	return silent
}

func (p *Proxy) noteSilence() {
	mayBeCutOff := len(p.silentMembers()) > 0 && p.hearsOneNode()
	if mayBeCutOff && !p.mayBeCutOff {
		p.nearHosts = map[netip.Addr]bool{}
	}
	p.mayBeCutOff = mayBeCutOff
}

func (p *Proxy) hearsOneNode() bool {
	var nodes []string
	for _, m := range p.members {
		if m.up() && !slices.Contains(nodes, m.pod.Node) {
			nodes = append(nodes, m.pod.Node)
		}
	}
	return len(nodes) == 1
}

// noteInput holds the client's requests where they need a check.
func (c *client) noteInput() {
	p := c.proxy
	switch {
	case !p.mayBeCutOff || c.held || p.nearHosts[c.socket.Peer]:
	case c.hasSpoken && p.now-c.heard <= cutOffAfter:
		p.nearHosts[c.socket.Peer] = true
	default:
		c.held, c.delayed = true, true
		if p.unchecked = append(p.unchecked, c); len(p.unchecked) == 1 {
			// The clients of the next moment share the round.
			p.after(5*time.Millisecond, p.check)
		}
	}
	c.heard = p.now
}

func (p *Proxy) check() {
	clients := p.unchecked
	p.unchecked = nil
	var calls sync.WaitGroup
	for _, pod := range p.silentMembers() {
		calls.Go(func() { p.AskForTable(pod) })
	}
	go func() {
		calls.Wait()
		p.poller.Post(func() {
			p.checked = append(p.checked, clients...)
			p.releaseChecked()
		})
	}()
}

func (p *Proxy) releaseChecked() {
	if p.upcoming != nil {
		return
	}
	for _, c := range p.checked {
		if c.held = false; !c.closed() {
			p.nearHosts[c.socket.Peer] = true
		}
		c.schedule()
	}
	p.checked = nil
}
