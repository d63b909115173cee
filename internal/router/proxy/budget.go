package proxy

import (
	"cmp"
	"slices"
	"time"
)

// Buffers and calls share BufferBytes. From half of it, each client gets one call at a time, large
// requests wait to be read, and clients that have sat on memory are closed. At all of it, values that
// members return are passed on as misses.
const (
	// callBytes is about what a call in flight takes, beside its buffers.
	callBytes = 512
	// smallBytes is a request that is read however little memory is left.
	smallBytes = 1 << 10
	// holdLimit is how long a client may keep memory that others need.
	holdLimit = 2 * time.Second
)

// tight leaves out the clients that wait for memory, or they could wait for each other.
func (p *Proxy) tight() bool {
	return p.pool.held-p.parkedBytes > p.BufferBytes/2
}

func (p *Proxy) fits(size int) bool {
	return p.pool.held+size <= p.BufferBytes
}

func (p *Proxy) readSize() int {
	if p.pool.held > p.BufferBytes/2 {
		return smallBytes
	}
	return clientReadBytes
}

// admits reports whether a client may have the memory for the request that it is sending.
func (p *Proxy) admits(c *client) bool {
	return c.in.size() == 0 || c.need <= max(smallBytes, cap(c.in.data)-c.in.start) || !p.tight() && p.fits(2*c.need)
}

func (p *Proxy) park(c *client) {
	c.parkedBytes = cap(c.in.data)
	p.parked, p.parkedBytes = append(p.parked, c), p.parkedBytes+c.parkedBytes
}

// unpark gives memory to the clients that have waited longest.
func (p *Proxy) unpark() {
	for len(p.parked) > 0 && (p.parked[0].closed() || p.admits(p.parked[0])) {
		c := p.parked[0]
		p.parked[0], p.parked = nil, p.parked[1:]
		if !c.closed() {
			p.parkedBytes -= c.parkedBytes
			c.parkedBytes, c.holdingSince = 0, p.now
			p.pool.reserve(&c.in, c.need-c.in.size())
			c.schedule()
		}
	}
}

// shed closes the clients that hold the most, of those that neither read their replies nor finish their requests.
func (p *Proxy) shed() {
	// Where those that wait fill the buffers by themselves, some of them must go.
	jammed := func() bool { return p.parkedBytes > p.BufferBytes/4 }
	if !p.tight() && !jammed() {
		return
	}
	type holder struct {
		*client
		bytes int
	}
	var holders []holder
	for c := range p.clients {
		if bytes := c.heldBytes(); bytes > 2*smallBytes && p.now-c.holdingSince > holdLimit {
			holders = append(holders, holder{c, bytes})
		}
	}
	slices.SortFunc(holders, func(a, b holder) int { return cmp.Compare(b.bytes, a.bytes) })
	for _, c := range holders {
		if c.parkedBytes == 0 && p.tight() || c.parkedBytes > 0 && jammed() {
			p.counts.shedClients++
			c.close()
		}
	}
}

func (c *client) heldBytes() int {
	return cap(c.in.data) + cap(c.out.data)
}
