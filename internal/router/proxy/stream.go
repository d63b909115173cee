package proxy

import "github.com/example/memcached-operator/internal/router/socket"

// stream is a socket with what has come and is not used yet, and what is still to go.
type stream struct {
	socket  *socket.Socket
	in, out buffer
	// need is the size that in must reach before it is worth parsing again.
	need int
}

// read returns all the input there is, and whether more may be waiting. Where nothing was left from
// before, it is in scratch, which every stream shares. The caller must then call keep.
func (s *stream) read(pool *pool, scratch []byte) (input []byte, more bool, err error) {
	if s.in.size() == 0 {
		count, err := s.socket.Read(scratch)
		return scratch[:count], count == len(scratch), err
	}
	data := pool.reserve(&s.in, max(s.need-s.in.size(), minBufferBytes))
	room := data[len(data):cap(data)]
	count, err := s.socket.Read(room)
	s.in.data = data[:len(data)+count]
	return s.in.bytes(), count == len(room), err
}

// keep holds on to what was not used of the input.
func (s *stream) keep(pool *pool, input []byte, used int) {
	if s.in.size() > 0 {
		pool.consume(&s.in, used)
	} else if used < len(input) {
		pool.write(&s.in, input[used:])
	}
}

// send writes what the socket takes.
func (s *stream) send(pool *pool) error {
	if !s.blocked() {
		return nil
	}
	count, err := s.socket.Write(s.out.bytes())
	pool.consume(&s.out, count)
	return err
}

// blocked reports whether anything is still to go.
func (s *stream) blocked() bool {
	return s.out.size() > 0 || s.socket.Backlog()
}

func (s *stream) release(pool *pool) {
	pool.release(&s.in)
	pool.release(&s.out)
	*s = stream{}
}
