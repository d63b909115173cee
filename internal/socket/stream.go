package socket

import (
	"time"
)

// lingerTime is how long a peer has to read the last that it was sent.
const lingerTime = time.Second

// Stream is a socket with what has come and is not used yet, and what is still to go. It is closed while it has no Socket.
type Stream struct {
	Socket  *Socket
	In, Out Buffer
	// Need is the size that In must reach before it is worth parsing again.
	Need int
}

// IsOpen reports whether it has a socket.
func (s *Stream) IsOpen() bool { return s.Socket != nil }

// Held is the memory of its buffers.
func (s *Stream) Held() int { return cap(s.In.Data) + cap(s.Out.Data) }

// Read returns all the input there is, and whether more may be waiting. Where nothing was left from
// before, it is in scratch, which every stream shares. The caller must then call Keep.
func (s *Stream) Read(pool *Pool, scratch []byte) (input []byte, more bool, err error) {
	if s.In.Size() == 0 {
		count, err := s.Socket.Read(scratch)
		return scratch[:count], count == len(scratch), err
	}
	data := pool.Reserve(&s.In, max(s.Need-s.In.Size(), minBufferBytes))
	room := data[len(data):min(cap(data), len(data)+max(s.Need-s.In.Size(), len(scratch)))]
	count, err := s.Socket.Read(room)
	s.In.Data = data[:len(data)+count]
	return s.In.Bytes(), count == len(room), err
}

// Keep holds on to what was not used of the input.
func (s *Stream) Keep(pool *Pool, input []byte, used int) {
	if s.In.Size() > 0 {
		pool.Consume(&s.In, used)
	} else if used < len(input) {
		pool.Write(&s.In, input[used:])
	}
}

// Send writes what the socket takes.
func (s *Stream) Send(pool *Pool) error {
	if !s.Blocked() {
		return nil
	}
	count, err := s.Socket.Write(s.Out.Bytes())
	pool.Consume(&s.Out, count)
	return err
}

// Flush is Send, and then has the handler told when more can be sent, and of the events given.
func (s *Stream) Flush(pool *Pool, interest Events) error {
	if err := s.Send(pool); err != nil {
		return err
	}
	if s.Blocked() {
		interest |= Writable
	}
	return s.Socket.Watch(interest)
}

// Blocked reports whether anything is still to go.
func (s *Stream) Blocked() bool {
	return s.Out.Size() > 0 || s.Socket.Backlog()
}

// Close leaves the kernel to send what it has taken.
func (s *Stream) Close(pool *Pool) {
	s.Socket.Close()
	s.release(pool)
}

// Reset drops what was not sent, so that it cannot arrive later.
func (s *Stream) Reset(pool *Pool) {
	s.Socket.Reset()
	s.release(pool)
}

// Linger sends what the socket takes at once, and closes it later. Closing it with input unread would reset
// the connection, and the peer might lose the last that it was sent.
func (s *Stream) Linger(pool *Pool) {
	closing := s.Socket
	_ = s.Send(pool)
	closing.CloseWrite()
	_ = closing.Watch(Once)
	closing.poller.forget(closing)
	time.AfterFunc(lingerTime, func() { closing.poller.Post(closing.Close) })
	s.release(pool)
}

func (s *Stream) release(pool *Pool) {
	pool.Release(&s.In)
	pool.Release(&s.Out)
	*s = Stream{}
}
