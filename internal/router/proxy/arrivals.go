package proxy

import (
	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/socket"
)

// arrivals bounds the memory of large replies that have come in part, however many members send one at once.
type arrivals struct {
	arrivingBytes int
	paused        fifo.Queue[*connection]
}

// largeBytes is a reply that takes its turn.
const largeBytes = 256 << 10

func (p *Proxy) hasRoomToArrive(size int) bool {
	return p.arrivingBytes == 0 || p.arrivingBytes+size <= p.BufferBytes/4
}

func (c *connection) setArriving(size int) {
	c.proxy.arrivingBytes += size - c.arriving
	c.arriving = size
}

// mayRead pauses a connection that must wait for its turn.
func (c *connection) mayRead() bool {
	switch p := c.proxy; {
	case c.isPaused:
	case c.Need <= largeBytes || c.arriving > 0:
	case p.paused.Len() == 0 && p.hasRoomToArrive(c.Need):
		c.setArriving(c.Need)
	default:
		c.isPaused = true
		p.paused.Push(c)
		c.schedule(0)
	}
	return !c.isPaused
}

func (p *Proxy) resumeArrivals() {
	for p.paused.Len() > 0 && p.hasRoomToArrive((*p.paused.At(0)).Need) {
		if c := p.paused.Pop(); c.isPaused {
			c.isPaused = false
			c.setArriving(c.Need)
			c.schedule(0)
			c.Ready(socket.Readable)
		}
	}
}

// excusePaused keeps the route from taking the router's own wait for a member's silence.
func (p *Proxy) excusePaused() {
	for i := range p.paused.Len() {
		if c := *p.paused.At(i); c.isPaused {
			c.progressed()
		}
	}
}
