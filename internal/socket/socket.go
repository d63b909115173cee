// Package socket is TCP, with or without TLS, for one goroutine that serves every connection and waits
// for none. Against a goroutine for each connection, that saves a failed read and a switch of
// goroutines on every request, and a stack and two buffers on every idle connection.
package socket

import (
	"bytes"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/netip"

	"golang.org/x/sys/unix"

	"github.com/example/memcached-operator/internal/socket/secure"
)

const (
	// sealBytes is how much is encrypted at a time, and so bounds what waits for a peer that does not read.
	sealBytes = 64 << 10
	// wholeReadBytes is a record that memcached is sure to read in one piece, if it starts a command.
	wholeReadBytes = 12 << 10
)

// Detach takes a connection from Go's poller, and closes it if that fails. One with TLS must be from package secure.
func Detach(conn net.Conn) (*Socket, error) {
	socket := &Socket{}
	if secured, isTLS := conn.(*tls.Conn); isTLS {
		transport := secure.Beneath(secured)
		socket.secure, socket.carrier, conn = secured, &carrier{Conn: transport.Conn}, transport.Conn
		transport.Conn, socket.records = socket.carrier, recordBuffer(secured)
	}
	defer conn.Close()
	socket.Peer = conn.RemoteAddr().(*net.TCPAddr).AddrPort().Addr()
	file, err := conn.(*net.TCPConn).SyscallConn()
	if err != nil {
		return nil, err
	}
	var dupErr error
	err = file.Control(func(fd uintptr) { socket.fd, dupErr = unix.FcntlInt(fd, unix.F_DUPFD_CLOEXEC, 0) })
	if socket.carrier != nil {
		socket.carrier.fd = socket.fd
	}
	return socket, errors.Join(err, dupErr)
}

// FirstByte waits for one, and leaves it to be read. It is 0 for a connection that has ended.
func FirstByte(conn net.Conn) byte {
	var first [1]byte
	if file, err := conn.(*net.TCPConn).SyscallConn(); err == nil {
		_ = file.Read(func(fd uintptr) (isDone bool) {
			_, _, err := unix.Recvfrom(int(fd), first[:], unix.MSG_PEEK)
			return !errors.Is(err, unix.EAGAIN) && !errors.Is(err, unix.EINTR)
		})
	}
	return first[0]
}

// Socket is a connection whose calls never block.
type Socket struct {
	Peer netip.Addr
	// ToMemcached ends each long write over TLS with a record of one byte. memcached waits for its socket
	// even while OpenSSL holds the rest of a record, and so would never read the end of a pipeline.
	ToMemcached bool
	// long is set until all of such a write is taken.
	long bool

	fd      int
	secure  *tls.Conn
	carrier *carrier
	records *bytes.Buffer

	poller   *Poller
	interest Events
}

// Read returns 0 where nothing has come. If it fills buffer, more may have come that no event will tell of.
func (s *Socket) Read(buffer []byte) (int, error) {
	if s.secure == nil {
		return read(s.fd, buffer)
	}
	s.carrier.drained = false
	s.borrowRecords()
	filled := 0
	for filled < len(buffer) {
		count, err := s.secure.Read(buffer[filled:])
		filled += count
		if errors.Is(err, errWouldBlock) {
			s.returnRecords()
			break
		} else if err != nil {
			return filled, err
		}
	}
	return filled, nil
}

// Write returns how much it took. It must be called again, if only with nothing, for as long as Backlog is true.
func (s *Socket) Write(data []byte) (int, error) {
	if s.secure == nil {
		return write(s.fd, data)
	}
	s.long = s.ToMemcached && (s.long || len(data) > wholeReadBytes)
	for taken := 0; ; {
		if err := s.carrier.flush(); err != nil || s.Backlog() || taken == len(data) {
			return taken, err
		}
		// The records of one call share a buffer and a system call.
		s.carrier.unsent, s.carrier.borrowed = s.poller.sealed[:0], true
		end := min(taken+sealBytes, len(data))
		if s.long && end == len(data) {
			if _, err := s.secure.Write(data[taken : end-1]); err != nil {
				return taken, err
			}
			taken, s.long = end-1, false
		}
		if _, err := s.secure.Write(data[taken:end]); err != nil {
			return taken, err
		}
		taken = end
	}
}

// Backlog reports whether bytes that Write took are still to be sent.
func (s *Socket) Backlog() bool {
	return s.carrier != nil && len(s.carrier.unsent) > 0
}

// CloseWrite tells the peer that nothing more will come.
func (s *Socket) CloseWrite() {
	if s.secure != nil && s.secure.CloseWrite() == nil {
		_ = s.carrier.flush()
	}
	_ = unix.Shutdown(s.fd, unix.SHUT_WR)
}

// Close ends the connection, and leaves the kernel to send what was written.
func (s *Socket) Close() {
	if s.poller != nil {
		s.poller.forget(s)
	}
	_ = unix.Close(s.fd)
}

// Reset ends the connection, and drops what was not sent, so that it cannot arrive later.
func (s *Socket) Reset() {
	_ = unix.SetsockoptLinger(s.fd, unix.SOL_SOCKET, unix.SO_LINGER, &unix.Linger{Onoff: 1})
	s.Close()
}

func read(fd int, buffer []byte) (int, error) {
	count, errno := receive(fd, buffer)
	switch {
	case errno == unix.EAGAIN || errno == unix.EINTR:
		return 0, nil
	case errno != 0:
		return 0, errno
	case count == 0:
		return 0, io.EOF
	}
	return count, nil
}

func write(fd int, data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	count, errno := send(fd, data)
	switch {
	case errno == unix.EAGAIN || errno == unix.EINTR:
		return 0, nil
	case errno != 0:
		return 0, errno
	}
	return count, nil
}
