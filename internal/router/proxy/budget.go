package proxy

import (
	"cmp"
	"slices"
	"time"
)

// Buffers and calls share BufferBytes. From half of it, each client gets one call at a time, large
// requests wait to be read, and clients that sit on memory are closed. The other half is for
// values on their way from members, and for reads that were postponed.
const (
	// callBytes is about what a call in flight takes, beside its buffers.
	callBytes = 512
	// smallBytes is a request that is read however little memory is left.
	smallBytes = 1 << 10
	// holdLimit is how long a client may keep memory that others need.
	holdLimit = 2 * time.Second
	// timePerByte is what a client earns by reading or sending, so that one is never closed at 64 kB/s or more.
	timePerByte = time.Second / 64_000
)

// tight leaves out the clients that wait for memory, or they could wait for each other.
func (p *Proxy) tight() bool {
	return p.pool.Held-p.parkedBytes > p.BufferBytes/2
}

func (p *Proxy) fits(size int) bool {
	return p.pool.Held+size <= p.BufferBytes
}

func (c *client) earnTime(bytes int) {
	c.holdingSince = min(c.proxy.now, c.holdingSince+time.Duration(bytes)*timePerByte)
}

func (p *Proxy) readSize() int {
	if p.pool.Held > p.BufferBytes/2 {
		return smallBytes
	}
	return clientReadBytes
}

// admits reports whether a client may have the memory for the request that it is sending.
func (p *Proxy) admits(c *client) bool {
	return c.In.Size() == 0 || c.Need <= max(smallBytes, c.In.Room()) || !p.tight() && p.fits(2*c.Need)
}

// parking is the clients that wait for memory, longest first, and what they hold meanwhile.
type parking struct {
	parked      []*client
	parkedBytes int
}

func (p *Proxy) park(c *client) {
	c.obstacle = noMemory
	p.parked, p.parkedBytes = append(p.parked, c), p.parkedBytes+cap(c.In.Data)
}

func (p *Proxy) forgetParked(c *client) {
	if c.obstacle == noMemory {
		c.obstacle, p.parkedBytes = noObstacle, p.parkedBytes-cap(c.In.Data)
	}
}

// unpark gives memory to the clients that have waited longest.
func (p *Proxy) unpark() {
	for len(p.parked) > 0 && (!p.parked[0].IsOpen() || p.admits(p.parked[0])) {
		c := p.parked[0]
		p.parked[0], p.parked = nil, p.parked[1:]
		if c.IsOpen() {
			p.forgetParked(c)
			c.holdingSince = p.now
			p.pool.Reserve(&c.In, c.Need-c.In.Size())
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
		// One that has read all that it was given is waiting for the router.
		if c.calls > 0 && c.Out.Size() == 0 && c.obstacle != noMemory && c.In.Size() <= clientReadBytes {
			c.holdingSince = p.now
		}
		if bytes := c.Held() + c.replyBytes; bytes > 2*smallBytes && p.now-c.holdingSince > holdLimit {
			holders = append(holders, holder{c, bytes})
		}
	}
	slices.SortFunc(holders, func(a, b holder) int { return cmp.Compare(b.bytes, a.bytes) })
	for _, c := range holders {
		if c.obstacle != noMemory && p.tight() || c.obstacle == noMemory && jammed() {
			p.counts.shedClients++
			c.close()
		}
	}
}
