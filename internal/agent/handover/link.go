package handover

import (
	"bufio"
	"context"
	"crypto/tls"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/example/memcached-operator/internal/contract"
)

const (
	dialTimeout      = 2 * time.Second
	handshakeTimeout = 5 * time.Second
	// silenceLimit is the longest wait for bytes that are due. Stopping memcached takes the longest.
	silenceLimit = 30 * time.Second
	bufferBytes  = 256 << 10
)

// link is an authenticated connection with another agent, or with the manager.
type link struct {
	secure *tls.Conn
	socket *socket
}

// socket gathers TLS records, which would otherwise cost a system call for every 16 KiB, and bounds each wait.
type socket struct {
	net.Conn
	// reader and writer are nil until the peer is known, so a stranger costs no buffers.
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
	if s.reader == nil {
		return s.Conn.Read(into)
	}
	if s.reader.Buffered() == 0 {
		if err := s.arm(); err != nil {
			return 0, err
		}
	}
	return s.reader.Read(into)
}

func (s *socket) Write(data []byte) (int, error) {
	if s.writer == nil {
		return s.Conn.Write(data)
	}
	if s.writer.Available() < len(data) {
		if err := s.arm(); err != nil {
			return 0, err
		}
	}
	return s.writer.Write(data)
}

// tlsConfig reads the keys afresh, since they rotate.
func tlsConfig(dir string, protocols []string) (_ *tls.Config, err error) {
	keys := contract.Keys{}
	for _, name := range contract.KeyNames {
		if keys[name], err = os.ReadFile(filepath.Clean(filepath.Join(dir, name))); err != nil {
			return nil, err
		}
	}
	return keys.TLSConfig(protocols...)
}

// openLink runs one end's handshake. It closes conn if that fails.
func openLink(ctx context.Context, conn net.Conn, keysDir string, end func(net.Conn, *tls.Config) *tls.Conn, protocols ...string) (*link, error) {
	config, err := tlsConfig(keysDir, protocols)
	if err != nil {
		_ = conn.Close()
		return nil, err
	}
	l := &link{socket: &socket{Conn: conn, idleTimeout: silenceLimit}}
	l.secure = end(l.socket, config)
	ctx, cancel := context.WithTimeout(ctx, handshakeTimeout)
	defer cancel()
	if err := l.secure.HandshakeContext(ctx); err != nil {
		l.close()
		return nil, err
	}
	if !l.isControl() {
		l.socket.reader, l.socket.writer = bufio.NewReaderSize(conn, bufferBytes), bufio.NewWriterSize(conn, bufferBytes)
	}
	return l, nil
}

// isControl is true where the peer is the manager. Such a link has no buffers, and may be idle for ever.
func (l *link) isControl() bool {
	return l.secure.ConnectionState().NegotiatedProtocol == contract.ControlProtocol
}

func (m *Member) dial(ctx context.Context, peer contract.Predecessor) (*link, error) {
	conn, err := (&net.Dialer{Timeout: dialTimeout}).DialContext(ctx, "tcp", net.JoinHostPort(peer.IP, strconv.Itoa(m.Port)))
	if err != nil {
		return nil, err
	}
	return openLink(ctx, conn, m.KeysDir, tls.Client, contract.HandoverProtocol)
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
