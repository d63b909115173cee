package handover

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/socket/secure"
)

const (
	dialTimeout = 2 * time.Second
	// silenceLimit is the longest wait for bytes that are due. Stopping memcached takes the longest.
	silenceLimit = 30 * time.Second
	bufferBytes  = 256 << 10
)

// link is an authenticated connection with another agent.
type link struct {
	secure *tls.Conn
	socket *socket
}

// socket gathers TLS records, which would otherwise cost a system call for every 16 KiB, and bounds each wait.
type socket struct {
	net.Conn
	reader *bufio.Reader
	writer *bufio.Writer
	// idleTimeout bounds one wait, and deadline, where it is set, all of them.
	idleTimeout time.Duration
	deadline    time.Time
}

func (s *socket) arm() error {
	limit := time.Now().Add(s.idleTimeout)
	if !s.deadline.IsZero() && s.deadline.Before(limit) {
		limit = s.deadline
	}
	return s.SetDeadline(limit)
}

func (s *socket) Read(into []byte) (int, error) {
	if s.reader.Buffered() == 0 {
		if err := s.arm(); err != nil {
			return 0, err
		}
	}
	return s.reader.Read(into)
}

func (s *socket) Write(data []byte) (int, error) {
	if s.writer.Available() < len(data) {
		if err := s.arm(); err != nil {
			return 0, err
		}
	}
	return s.writer.Write(data)
}

func newLink(conn *tls.Conn) *link {
	transport := secure.Beneath(conn)
	raw := transport.Conn
	buffered := &socket{Conn: raw, reader: bufio.NewReaderSize(raw, bufferBytes), writer: bufio.NewWriterSize(raw, bufferBytes), idleTimeout: silenceLimit}
	transport.Conn = buffered
	return &link{conn, buffered}
}

func (m *Member) dial(ctx context.Context, peer contract.Predecessor) (*link, error) {
	keys, err := pod.ReadKeys(m.KeysDir)
	if err != nil {
		return nil, err
	}
	conn, err := control.Dial(ctx, keys, net.JoinHostPort(peer.IP, strconv.Itoa(m.Port)), contract.HandoverProtocol, dialTimeout)
	if err != nil {
		return nil, err
	}
	return newLink(conn), nil
}

func (l *link) flush() error {
	if err := l.socket.arm(); err != nil {
		return err
	}
	return l.socket.writer.Flush()
}

func (l *link) close() {
	_ = l.socket.Close()
}

func send[M message](l *link, content M) error {
	if err := writeMessage(l.secure, content); err != nil {
		return err
	}
	return l.flush()
}

func receive[M message](l *link) (M, error) {
	return readMessage[M](l.secure)
}

func exchange[Question, Answer message](l *link, question Question) (answer Answer, err error) {
	if err := send(l, question); err != nil {
		return answer, err
	}
	return receive[Answer](l)
}
