package mover

import (
	"bufio"
	"bytes"
	"context"
	"encoding/base64"
	"fmt"
	"net"
	"strconv"
	"time"
)

const (
	ioBufferBytes = 64 << 10
	// recordBytes is what TLS sends at a time. A member can have hundreds of connections with such a buffer.
	recordBytes = 16 << 10
	// memcachedTimeout is how long the pod's own memcached may be silent.
	memcachedTimeout = 10 * time.Second
)

// patient fails a read or a write that makes no progress for a time, or never if that is 0.
type patient struct {
	net.Conn
	timeout time.Duration
}

func (p *patient) deadline() time.Time {
	if p.timeout == 0 {
		return time.Time{}
	}
	return time.Now().Add(p.timeout)
}

func (p *patient) Read(buffer []byte) (int, error) {
	_ = p.SetReadDeadline(p.deadline())
	return p.Conn.Read(buffer)
}

func (p *patient) Write(data []byte) (int, error) {
	_ = p.SetWriteDeadline(p.deadline())
	return p.Conn.Write(data)
}

// stream is a buffered connection. A failed write shows in the next Flush.
type stream struct {
	conn *patient
	in   *bufio.Reader
	out  *bufio.Writer
}

func newStream(conn net.Conn, timeout time.Duration, readBytes, writeBytes int) stream {
	timed := &patient{conn, timeout}
	return stream{timed, bufio.NewReaderSize(timed, readBytes), bufio.NewWriterSize(timed, writeBytes)}
}

func (s stream) write(data []byte) { _, _ = s.out.Write(data) }

func (s stream) close() { _ = s.conn.Close() }

// session is a connection to the pod's own memcached, which has logged in.
type session struct {
	stream
	// command is the one being put together.
	command []byte
}

func (m Member) connect(ctx context.Context) (*session, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", m.Admin.Address)
	if err != nil {
		return nil, err
	}
	s := &session{stream: newStream(conn, memcachedTimeout, ioBufferBytes, ioBufferBytes)}
	s.write(fmt.Appendf(nil, "set login 0 0 %d\r\n%s\r\n", len(m.Admin.Login), m.Admin.Login))
	answer, err := s.reply()
	if err == nil && !answer.is("STORED") {
		err = answer.unexpected()
	}
	if err != nil {
		s.close()
		return nil, err
	}
	return s, nil
}

// begin starts a meta command, which end sends.
func (s *session) begin(verb string, key []byte) *session {
	if s.command = append(append(s.command[:0], verb...), ' '); needsEncoding(key) {
		s.command = base64.StdEncoding.AppendEncode(s.command, key)
	} else {
		s.command = append(s.command, key...)
	}
	return s
}

func (s *session) with(prefix string, value uint64) *session {
	s.command = strconv.AppendUint(append(s.command, prefix...), value, 10)
	return s
}

func (s *session) end(key []byte, flags string) {
	if s.command = append(s.command, flags...); needsEncoding(key) {
		s.command = append(s.command, " b"...)
	}
	s.command = append(s.command, "\r\n"...)
	s.write(s.command)
}

func (s *session) endValue() { _, _ = s.out.WriteString("\r\n") }

// needsEncoding keeps base64 for the keys that cannot stand in a line, since it makes a long one too long.
func needsEncoding(key []byte) bool {
	for _, char := range key {
		if char == ' ' || char == '\r' || char == '\n' || char == 0 {
			return true
		}
	}
	return false
}

// reply sends the commands that wait, and reads a line. That lasts until the next read.
func (s *session) reply() (reply, error) {
	if err := s.out.Flush(); err != nil {
		return nil, err
	}
	line, err := s.in.ReadSlice('\n')
	return bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r")), err
}

type reply []byte

func (r reply) is(code string) bool {
	return len(r) >= len(code) && string(r[:len(code)]) == code
}

// word returns what follows a prefix, up to the next space.
func (r reply) word(prefix string) (_ []byte, found bool) {
	_, rest, found := bytes.Cut(r, []byte(prefix))
	if end := bytes.IndexByte(rest, ' '); end >= 0 {
		rest = rest[:end]
	}
	return rest, found
}

func (r reply) has(flag string) bool {
	_, found := r.word(flag)
	return found
}

func (r reply) number(prefix string) uint64 {
	word, _ := r.word(prefix)
	return number(word)
}

func (r reply) unexpected() error {
	return fmt.Errorf("memcached answered %.100q", []byte(r))
}

// number is 0 for a word that is none, such as the -1 of an item that never expires.
func number(word []byte) (value uint64) {
	for _, digit := range word {
		if digit < '0' || digit > '9' {
			return 0
		}
		value = value*10 + uint64(digit-'0')
	}
	return value
}
