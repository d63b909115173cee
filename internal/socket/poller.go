package socket

import (
	"bytes"
	"sync"
	"time"
)

// EventsPerTurn is the most sockets that one Wait finds.
const EventsPerTurn = 256

// Events are what has happened to a socket, or what its handler wants to hear of.
type Events uint32

// Handler is told of a socket's events. They are told again for as long as they hold.
type Handler interface {
	Ready(Events)
}

// Poller waits for many sockets at once. Only Post, Await and Every may be called from another goroutine.
type Poller struct {
	queue
	// handlers is by descriptor.
	handlers []Handler
	// sealed and records are lent to each socket that writes or reads TLS.
	sealed  [sealBytes + 4<<10]byte
	records bytes.Buffer

	mutex  sync.Mutex
	posted []func()
}

// NewPoller returns a poller that lasts as long as the process.
func NewPoller() (*Poller, error) {
	p := &Poller{}
	return p, p.open()
}

// Add starts to watch a socket.
func (p *Poller) Add(s *Socket, handler Handler, interest Events) error {
	if err := p.add(s.fd, interest); err != nil {
		return err
	}
	if s.fd >= len(p.handlers) {
		p.handlers = append(p.handlers, make([]Handler, s.fd+1-len(p.handlers))...)
	}
	p.handlers[s.fd], s.poller, s.interest = handler, p, interest
	return nil
}

// Watch changes the events that the socket's handler is told of. It always hears of Broken.
func (s *Socket) Watch(interest Events) error {
	if interest == s.interest {
		return nil
	}
	s.interest = interest
	return s.poller.modify(s.fd, interest)
}

func (p *Poller) forget(s *Socket) {
	p.handlers[s.fd] = nil
}

// Post has the poller's goroutine run a function. Functions run in the order of their posting.
func (p *Poller) Post(function func()) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.posted = append(p.posted, function); len(p.posted) == 1 {
		p.wake()
	}
}

// Dispatch tells the handlers what Wait found. Posted functions run last, since one that adds a
// socket may reuse the descriptor of an event.
func (p *Poller) Dispatch() {
	woken := false
	for i := range p.found {
		if fd, events := p.event(i); fd == p.waker {
			woken = true
		} else if handler := p.handlers[fd]; handler != nil {
			handler.Ready(events)
		}
	}
	if !woken {
		return
	}
	p.mutex.Lock()
	posted := p.posted
	p.posted = nil
	p.clearWake()
	p.mutex.Unlock()
	for _, function := range posted {
		function()
	}
}

// Await runs a function in the poller's goroutine, and returns when it has.
func (p *Poller) Await(function func()) {
	done := make(chan struct{})
	p.Post(func() {
		function()
		close(done)
	})
	<-done
}

// Every has the poller's goroutine run a function again and again, for as long as the process lasts.
func (p *Poller) Every(period time.Duration, function func()) {
	// Await would allocate each time.
	done := make(chan struct{}, 1)
	call := func() {
		function()
		done <- struct{}{}
	}
	go func() {
		for ; ; time.Sleep(period) {
			p.Post(call)
			<-done
		}
	}()
}
