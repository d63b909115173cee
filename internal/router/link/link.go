// Package link connects a router to a member: first to its agent, which proves which pod it is and tells
// of newer tables, and then to its memcached.
package link

import (
	"bufio"
	"context"
	"crypto/ed25519"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/router/socket"
	"github.com/example/memcached-operator/internal/router/wire"
)

const (
	dialTimeout = time.Second
	// reachTimeout is how long a client is kept waiting to see whether a member is back. A partition does not
	// heal at once for every pair of nodes: Linux asks for a lost neighbour's address only once a second.
	reachTimeout = 1200 * time.Millisecond
	// reachPeriod is the time for each try, since TCP would repeat a lost first packet only after a second.
	reachPeriod = 100 * time.Millisecond
)

// Link is a connection to a member's memcached, which has logged in.
type Link struct {
	*socket.Socket
	Tokens  wire.Tokens
	Version string
}

// Dialer makes links.
type Dialer struct {
	KeysDir string
	Tables  *pod.Tables
}

// Dial returns once the member's table has been offered to Tables, so that a router which was cut off
// never uses a member by a table that the member knows to be old. It goes on offering them until ctx
// ends, and calls lost if it cannot.
func (d Dialer) Dial(ctx context.Context, member contract.Pod, lost context.CancelCauseFunc) (*Link, error) {
	setup, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	keys, err := pod.ReadKeys(d.KeysDir)
	if err != nil {
		return nil, err
	}
	agent, err := keys.Dial(setup, new(net.Dialer), member.IP, contract.GreetingProtocol)
	if err != nil {
		return nil, err
	}
	greetings := make(chan contract.Greeting, 1)
	go func() { lost(d.follow(ctx, agent, member, greetings)) }()
	select {
	case greeting := <-greetings:
		return logIn(setup, member, greeting, keys)
	case <-setup.Done():
		return nil, context.Cause(setup)
	}
}

// AskForTable offers Tables the member's table, if the member can be reached within reachTimeout.
func (d Dialer) AskForTable(member contract.Pod) {
	keys, err := pod.ReadKeys(d.KeysDir)
	if err != nil {
		return
	}
	tries := time.NewTicker(reachPeriod)
	defer tries.Stop()
	for end := time.Now().Add(reachTimeout); time.Now().Before(end); <-tries.C {
		if err := d.askOnce(member, keys); errors.Is(err, errOffered) || errors.Is(err, syscall.ECONNREFUSED) {
			return
		}
	}
}

var errOffered = errors.New("the member's table has been offered")

func (d Dialer) askOnce(member contract.Pod, keys contract.Keys) error {
	ctx, cancel := context.WithTimeout(context.Background(), dialTimeout)
	defer cancel()
	agent, err := keys.Dial(ctx, &net.Dialer{Timeout: reachPeriod}, member.IP, contract.GreetingProtocol)
	if err != nil {
		return err
	}
	return contract.Exchange(ctx, agent, new(contract.Outbox[contract.Report]), func(greeting contract.Greeting) error {
		return errors.Join(d.Tables.Offer(greeting.Table), errOffered)
	})
}

func (d Dialer) follow(ctx context.Context, agent net.Conn, member contract.Pod, first chan<- contract.Greeting) error {
	return contract.Exchange(ctx, agent, new(contract.Outbox[contract.Report]), func(greeting contract.Greeting) error {
		// Any pod of the cache can tell of a table.
		if err := d.Tables.Offer(greeting.Table); err != nil {
			return err
		}
		if greeting.UID != member.UID {
			return errors.New("another pod has the member's address")
		}
		select {
		case first <- greeting:
		default:
		}
		return nil
	})
}

func logIn(ctx context.Context, member contract.Pod, greeting contract.Greeting, keys contract.Keys) (*Link, error) {
	raw, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(member.IP, strconv.Itoa(greeting.Port)))
	if err != nil {
		return nil, err
	}
	defer raw.Close()
	conn := socket.Conn{Conn: raw}
	if greeting.TLS {
		if conn, err = socket.Secure(ctx, raw, tls.Client, pinned(greeting, keys)); err != nil {
			return nil, err
		}
	}
	deadline, _ := ctx.Deadline()
	if err := conn.SetDeadline(deadline); err != nil {
		return nil, err
	}
	username, password := greeting.Login(keys[contract.CurrentKey])
	login := username + " " + password
	if _, err := ask(conn, fmt.Sprintf("set login 0 0 %d\r\n%s", len(login), login), "STORED"); err != nil {
		return nil, fmt.Errorf("logging in: %w", err)
	}
	version, err := ask(conn, "version", "VERSION ")
	if err != nil {
		return nil, err
	}
	detached, err := conn.Detach()
	if err != nil {
		return nil, err
	}
	detached.ToMemcached = true
	return &Link{Socket: detached, Tokens: wire.Tokens(greeting.Instance), Version: version}, nil
}

// ask returns what follows the prefix that the reply must have.
func ask(conn net.Conn, command, prefix string) (string, error) {
	if _, err := conn.Write([]byte(command + "\r\n")); err != nil {
		return "", err
	}
	line, err := bufio.NewReader(conn).ReadSlice('\n')
	if err != nil {
		return "", err
	}
	rest, ok := strings.CutPrefix(strings.TrimSpace(string(line)), prefix)
	if !ok {
		return "", fmt.Errorf("memcached answered %q", rest)
	}
	return rest, nil
}

// pinned accepts only the certificates that the member's agent can make.
func pinned(greeting contract.Greeting, keys contract.Keys) *tls.Config {
	return &tls.Config{
		MinVersion:                  tls.VersionTLS13,
		DynamicRecordSizingDisabled: true,
		InsecureSkipVerify:          true, //nolint:gosec // VerifyConnection pins the peer's key.
		VerifyConnection: func(state tls.ConnectionState) error {
			for _, key := range keys {
				if greeting.ServerKey(key).Public().(ed25519.PublicKey).Equal(state.PeerCertificates[0].PublicKey) {
					return nil
				}
			}
			return errors.New("the certificate is not the member's")
		},
	}
}
