// Package oldserver is what an agent does, beside its loop, with the memcached servers of an import: it gets in,
// checks their keys against the hashing, and watches who else uses them.
package oldserver

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/hashing"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/socket/secure"
)

const (
	oldestRelease = "1.6.9"
	// openingTimeout is for each step of getting in.
	openingTimeout = 3 * time.Second
)

// Server is one of an import's.
type Server struct {
	Address string
	// Cache is the UID of the one that imports it.
	Cache string
	// Access returns the latest that the operator has given.
	Access func() contract.OldAccess
}

// Conn is a connection that has logged in.
type Conn struct {
	net.Conn
	// IsBinary is set where the server speaks no text, as with SASL. The rest is then unknown.
	IsBinary bool
	Version  string
	Extstore bool
}

// Ping is a command that changes nothing, and by which a watcher knows the connection for one of the cache's own.
func (s Server) Ping(version string) string {
	if memcached.IsAtLeast(version, crashesOnMutations) {
		// A replace that finds no memory is not among the fetchers.
		return "delete " + s.pingKey()
	}
	return "replace " + s.pingKey() + " 0 0 0\r\n"
}

func (s Server) pingKey() string { return "memcached-operator-ping-" + s.Cache }

func (s Server) fault(kind contract.ImportFaultKind, format string, args ...any) *contract.ImportFault {
	return &contract.ImportFault{Kind: kind, Text: "Old server " + s.Address + " " + fmt.Sprintf(format, args...)}
}

// unreachable leaves out the ports of a network's error, which would make each try's message another.
func (s Server) unreachable(err error) *contract.ImportFault {
	if lookup, ok := errors.AsType[*net.DNSError](err); ok {
		err = errors.New("looking its name up in DNS fails: " + lookup.Err)
	} else if failed, ok := errors.AsType[*net.OpError](err); ok {
		err = failed.Err
	}
	return s.fault(contract.Unreachable, "cannot be used: %v. Check spec.import.servers and spec.import.tls, and that it admits the cache's pods", err)
}

// Dial fails with a *contract.ImportFault.
func (s Server) Dial(ctx context.Context) (*Conn, error) {
	access := s.Access()
	conn, err := s.open(ctx, access, s.greetInText)
	// A server that speaks only the binary protocol hangs up on text.
	if errors.Is(err, io.EOF) || errors.Is(err, syscall.ECONNRESET) {
		conn, err = s.open(ctx, access, s.greetInBinary)
	}
	if _, isWorded := errors.AsType[*contract.ImportFault](err); err != nil && !isWorded {
		return nil, s.unreachable(err)
	}
	return conn, err
}

func (s Server) open(ctx context.Context, access contract.OldAccess, greet func(*Conn, contract.OldAccess) error) (*Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, openingTimeout)
	defer cancel()
	host, port := hashing.SplitAddress(cmp.Or(access.Successors[s.Address], s.Address))
	dialer := net.Dialer{Control: socket.LimitSending(replica.SendLimit), Timeout: time.Second}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(host, port))
	if err == nil && access.TLS {
		conn, err = secure.Handshake(ctx, conn, tls.Client, tlsConfig(host, access))
	}
	if err != nil {
		return nil, err
	}
	opened := &Conn{Conn: conn}
	if err := cmp.Or(conn.SetDeadline(time.Now().Add(openingTimeout)), greet(opened, access), conn.SetDeadline(time.Time{})); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return opened, nil
}

// tlsConfig takes what the operator has checked.
func tlsConfig(host string, access contract.OldAccess) *tls.Config {
	config := &tls.Config{MinVersion: tls.VersionTLS12, ServerName: cmp.Or(access.ServerName, host), DynamicRecordSizingDisabled: true}
	if len(access.CA) > 0 {
		config.RootCAs = x509.NewCertPool()
		config.RootCAs.AppendCertsFromPEM(access.CA)
	}
	if pair, err := tls.X509KeyPair(access.Certificate, access.PrivateKey); err == nil {
		config.Certificates = []tls.Certificate{pair}
	}
	if pinned, _ := pem.Decode(access.Pinned); pinned != nil {
		config.InsecureSkipVerify = true
		config.VerifyConnection = func(state tls.ConnectionState) error {
			if !bytes.Equal(state.PeerCertificates[0].Raw, pinned.Bytes) {
				return errors.New("its certificate is not the cache's")
			}
			return nil
		}
	}
	return config
}

func (s Server) refusedLogin(access contract.OldAccess) *contract.ImportFault {
	if access.Username == "" {
		return s.fault(contract.LoginRefused, "asks for a login: give one in spec.import.auth.secretName")
	}
	return s.fault(contract.LoginRefused, "refuses the login: correct the Secret of spec.import.auth.secretName")
}

// greetInText logs in only when it is asked to. Any other server would store the password as an item.
func (s Server) greetInText(conn *Conn, access contract.OldAccess) error {
	// A server that speaks no text waits for a whole binary header, and only then hangs up.
	reply, err := memcached.Ask(conn, fmt.Sprintf("%-24s", "version"))
	if err == nil && strings.HasPrefix(reply, "CLIENT_ERROR") {
		if login := access.Username + " " + access.Password; access.Username != "" {
			reply, err = memcached.Ask(conn, fmt.Sprintf("set login 0 0 %d\r\n%s", len(login), login))
		}
		if err == nil && reply != "STORED\r\n" {
			return s.refusedLogin(access)
		}
		reply, err = memcached.Ask(conn, "version")
	}
	version, isMemcached := strings.CutPrefix(strings.TrimSpace(reply), "VERSION ")
	switch {
	case err != nil:
		return err
	case !isMemcached:
		return fmt.Errorf("it answers %.40q", strings.TrimSpace(reply))
	case !memcached.IsAtLeast(version, oldestRelease):
		return s.fault(contract.Unreachable, "runs memcached %.20q: an import needs %s or later", version, oldestRelease)
	}
	if reply, err = memcached.Ask(conn, "stats"); strings.Contains(reply, "STAT "+contract.ImportingStat+" "+s.Cache+"\r\n") {
		return s.fault(contract.ImportsItself, "is this cache's own address: list in spec.import.servers only those that the clients used before")
	}
	conn.Version, conn.Extstore = version, strings.Contains(reply, "STAT extstore_limit_maxbytes ")
	if err == nil {
		_, err = memcached.Ask(conn, s.Ping(version))
	}
	return err
}

func (s Server) greetInBinary(conn *Conn, access contract.OldAccess) error {
	conn.IsBinary = true
	replies := bufio.NewReader(conn)
	isAccepted := func(command []byte) (bool, error) {
		var reply wire.BinaryReply
		_, err := conn.Write(command)
		for need := 1; err == nil; {
			var input []byte
			var used int
			if input, err = replies.Peek(need); err == nil {
				used, need, err = reply.Parse(input)
			}
			if used > 0 {
				_, err = replies.Discard(used)
				return reply.IsOK(), err
			}
		}
		return false, err
	}
	if access.Username != "" {
		// One without SASL does not know the command, and needs none.
		if _, err := isAccepted(wire.AppendBinaryLogin(nil, access.Username, access.Password)); err != nil {
			return err
		}
	}
	isIn, err := isAccepted(wire.AppendBinaryNoop(nil))
	if err == nil && !isIn {
		return s.refusedLogin(access)
	}
	return err
}

// ErrBinary is for a text command to a server that speaks none.
var ErrBinary = errors.New("the server speaks only the binary protocol")

// Client returns one for commands in text.
func (s Server) Client() *memcached.Client {
	return &memcached.Client{Dial: func(ctx context.Context) (net.Conn, error) {
		conn, err := s.Dial(ctx)
		if err != nil {
			return nil, err
		}
		if conn.IsBinary {
			return nil, errors.Join(ErrBinary, conn.Close())
		}
		return conn.Conn, nil
	}}
}

// IsUnlisted reports whether an error of a listing means that the server will never make one.
func IsUnlisted(err error) bool {
	return errors.Is(err, ErrBinary) || errors.Is(err, memcached.ErrDumpRefused)
}
