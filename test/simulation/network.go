package simulation

import (
	"time"

	"github.com/example/memcached-operator/internal/fifo"
	"github.com/example/memcached-operator/internal/peer"
)

// pipe is one direction of a connection. As in TCP its messages keep their order, and wait out a partition or
// a stall. Those of different pipes overtake each other, and a broken connection drops all that are left.
type pipe struct {
	from, to *process
	queue    fifo.Queue[parcel]
	// busy is set while a delivery is scheduled or blocked, and closed once the receiver takes no more.
	busy, closed bool
}

type parcel struct {
	due     time.Duration
	deliver func()
}

func (w *world) latency(from, to *process) time.Duration {
	switch {
	case w.chance(40):
		return w.between(0, w.MaxDelay)
	case from.node == to.node:
		return w.between(10*time.Microsecond, 300*time.Microsecond)
	}
	return w.between(100*time.Microsecond, 2*time.Millisecond)
}

func (p *pipe) send(deliver func()) {
	if p.closed {
		return
	}
	w := p.from.world
	p.queue.Push(parcel{w.now + w.latency(p.from, p.to), deliver})
	if !p.busy {
		p.schedule()
	}
}

func (p *pipe) schedule() {
	w := p.from.world
	if p.busy = p.queue.Len() > 0; p.busy {
		w.after(max(0, p.queue.At(0).due-w.now), p.deliver)
	}
}

func (p *pipe) deliver() {
	w := p.from.world
	switch {
	// What a node was sending when it died may never arrive.
	case p.closed || p.to.isDead() || p.from.node.dead && w.chance(2):
		p.closed = true
	case p.to.frozen > 0 || !p.from.reaches(p.to):
		w.blocked = append(w.blocked, p)
	default:
		p.queue.Pop().deliver()
		p.schedule()
	}
}

// unblock has the pipes try again, each in its own time.
func (w *world) unblock(within time.Duration) {
	for _, p := range w.blocked {
		w.after(w.between(0, within), p.deliver)
	}
	w.blocked = nil
}

// socket is one end of a connection.
type socket struct {
	in, out *pipe
	other   *socket
	// receive is for a connection to an agent. ended is told when the other end has closed it.
	receive func(peer.Message)
	ended   func()
	// lingers is set where all that was sent is to arrive.
	lingers bool

	encoder peer.Encoder
	decoder peer.Decoder
}

func connect(from, to *process) (ours, theirs *socket) {
	there, back := &pipe{from: from, to: to}, &pipe{from: to, to: from}
	ours, theirs = &socket{in: back, out: there}, &socket{in: there, out: back}
	ours.other, theirs.other = theirs, ours
	return ours, theirs
}

// write goes through the real codec, which also shows up any memory that a receiver keeps.
func (s *socket) write(message peer.Message) {
	frames := s.encoder.Append(nil, message)
	s.out.send(func() {
		for left := frames; len(left) > 0 && !s.out.closed; {
			decoded, used, _, err := s.other.decoder.Next(left)
			if err != nil || used == 0 {
				s.out.from.world.fail("%s sent a frame that cannot be read", s.out.from.name)
				return
			}
			s.other.receive(decoded)
			left = left[used:]
		}
		clear(frames)
	})
}

// close may leave what it has sent to arrive, however late.
func (s *socket) close() {
	if s == nil || s.in.closed {
		return
	}
	s.in.closed = true
	if !s.lingers && s.out.from.world.chance(2) {
		for i := range s.out.queue.Len() {
			s.out.queue.At(i).deliver = func() {}
		}
	}
	s.out.send(func() {
		if s.out.closed = true; s.other.ended != nil {
			s.other.ended()
		}
	})
}

// reset breaks a connection under both of its ends.
func (s *socket) reset() {
	if s != nil && !s.in.closed {
		s.close()
		s.ended()
	}
}

// dialer keeps a connection open, as the hosts of routers and agents do.
type dialer struct {
	from *process
	// find returns nil where nothing listens. accept runs there, and opened here once that is known.
	find   func() *process
	accept func(theirs *socket)
	opened func(ours *socket)
	closed func()

	socket          *socket
	isOpen, stopped bool
}

const (
	dialTimeout = time.Second
	redialPause = 100 * time.Millisecond
)

func (d *dialer) dial() {
	w := d.from.world
	if d.stopped || d.from.isDead() {
		return
	}
	to := d.find()
	if to == nil || d.from.frozen > 0 {
		w.after(dialTimeout/2, d.dial)
		return
	}
	ours, theirs := connect(d.from, to)
	d.socket, ours.ended = ours, func() {
		if wasOpen := d.isOpen; d.socket == ours {
			if d.hangUp(); wasOpen {
				d.closed()
			}
		}
	}
	ours.out.send(func() {
		theirs.out.send(func() {
			d.isOpen = true
			d.opened(ours)
		})
		d.accept(theirs)
	})
	w.after(dialTimeout, func() {
		if d.socket == ours && !d.isOpen {
			d.hangUp()
		}
	})
}

func (d *dialer) hangUp() {
	if d.socket != nil {
		d.socket.close()
		d.socket, d.isOpen = nil, false
		d.from.world.after(d.from.world.between(0, redialPause), d.dial)
	}
}

func (d *dialer) stop() {
	d.stopped = true
	d.hangUp()
}
