package memcached

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"net"
	"strings"
	"sync"
	"time"
)

const adminTimeout = 5 * time.Second

// Admin is a control connection to memcached. It stays open, so it works when memcached is at its
// connection limit. It is safe for concurrent use.
type Admin struct {
	Address string
	// Login is "username password", where memcached asks for one.
	Login string
	// Dial, if set, connects in place of TCP to Address.
	Dial func(context.Context) (net.Conn, error)
	// Timeout, if set, is how long one command may take.
	Timeout time.Duration

	mutex  sync.Mutex
	conn   net.Conn
	reader *bufio.Reader
}

// Do sends a command, and returns its reply: one line, all those of a stats command, or those
// of a meta get whose value is one line.
func (a *Admin) Do(ctx context.Context, command string) (string, error) {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	// memcached may have closed a connection that was idle.
	if a.conn != nil {
		if reply, err := a.exchange(command); err == nil {
			return reply, nil
		}
	}
	if err := a.connect(ctx); err != nil {
		return "", err
	}
	return a.exchange(command)
}

// Command sends a command whose reply must be OK.
func (a *Admin) Command(ctx context.Context, command string) error {
	reply, err := a.Do(ctx, command)
	if err == nil && reply != "OK\r\n" {
		return fmt.Errorf("memcached answered %q to %s", strings.TrimSpace(reply), command)
	}
	return err
}

// Stats returns the statistics of a group, or the general ones for "".
func (a *Admin) Stats(ctx context.Context, group string) (map[string]string, error) {
	reply, err := a.Do(ctx, strings.TrimSpace("stats "+group))
	if err != nil {
		return nil, err
	}
	if !strings.HasSuffix(reply, "END\r\n") {
		return nil, fmt.Errorf("memcached answered %q to stats", strings.TrimSpace(reply))
	}
	stats := map[string]string{}
	for line := range strings.Lines(reply) {
		if stat, ok := strings.CutPrefix(strings.TrimSpace(line), "STAT "); ok {
			name, value, _ := strings.Cut(stat, " ")
			stats[name] = value
		}
	}
	return stats, nil
}

// Close closes the connection. A later command opens another.
func (a *Admin) Close() {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	a.disconnect()
}

func (a *Admin) dial(ctx context.Context) (net.Conn, error) {
	if a.Dial != nil {
		return a.Dial(ctx)
	}
	return (&net.Dialer{Timeout: adminTimeout}).DialContext(ctx, "tcp", a.Address)
}

func (a *Admin) connect(ctx context.Context) error {
	conn, err := a.dial(ctx)
	if err != nil {
		return err
	}
	a.conn, a.reader = conn, bufio.NewReader(conn)
	if a.Login == "" {
		return nil
	}
	reply, err := a.exchange(fmt.Sprintf("set login 0 0 %d\r\n%s", len(a.Login), a.Login))
	if err == nil && reply != "STORED\r\n" {
		a.disconnect()
		return fmt.Errorf("memcached answered %q to the login", strings.TrimSpace(reply))
	}
	return err
}

func (a *Admin) exchange(command string) (string, error) {
	var reply strings.Builder
	err := a.conn.SetDeadline(time.Now().Add(cmp.Or(a.Timeout, adminTimeout)))
	if err == nil {
		_, err = a.conn.Write([]byte(command + "\r\n"))
	}
	for more := true; more && err == nil; {
		var line string
		line, err = a.reader.ReadString('\n')
		reply.WriteString(line)
		more = strings.HasPrefix(line, "STAT ") || strings.HasPrefix(line, "VA ")
	}
	if err != nil {
		a.disconnect()
	}
	return reply.String(), err
}

func (a *Admin) disconnect() {
	if a.conn != nil {
		_ = a.conn.Close()
		a.conn, a.reader = nil, nil
	}
}
