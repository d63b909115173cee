package proxy

import "time"

// SinceLastNewcomer is how long ago a client last made its first request. A probe makes none.
func (p *Proxy) SinceLastNewcomer() (since time.Duration) {
	p.await(func() { since = p.now - p.lastNewcomer })
	return since
}

// SeeClientsOff closes each connection for writing, as soon as it is between requests. From then on, a
// write that still arrives deletes its key: the client sees it fail, and may have repeated it elsewhere.
func (p *Proxy) SeeClientsOff() {
	p.await(func() {
		p.ending = true
		for c := range p.clients {
			c.schedule()
		}
	})
}

// Finished reports whether there is no client left, and nothing that a member is yet to be told.
func (p *Proxy) Finished() (finished bool) {
	p.await(func() {
		finished = len(p.clients) == 0 && p.current+p.earlier == 0
		for _, m := range p.members {
			finished = finished && !m.doubts.any() && m.emptyings == 0 && len(m.questions) == m.answered
		}
	})
	return finished
}
