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

const clientTimeout = 5 * time.Second

// Client connects to a memcached and logs in. The connection for its commands stays open, so it works when
// memcached is at its connection limit. It is safe for concurrent use.
type Client struct {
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
func (c *Client) Do(ctx context.Context, command string) (string, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	// memcached may have closed a connection that was idle.
	if c.conn != nil {
		if reply, err := c.exchange(command); err == nil {
			return reply, nil
		}
	}
	if err := c.connect(ctx); err != nil {
		return "", err
	}
	return c.exchange(command)
}

// Command sends a command whose reply must be OK.
func (c *Client) Command(ctx context.Context, command string) error {
	reply, err := c.Do(ctx, command)
	if err == nil && reply != "OK\r\n" {
		return fmt.Errorf("memcached answered %q to %s", strings.TrimSpace(reply), command)
	}
	return err
}

// Stats returns the statistics of a group, or the general ones for "".
func (c *Client) Stats(ctx context.Context, group string) (map[string]string, error) {
	reply, err := c.Do(ctx, strings.TrimSpace("stats "+group))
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
func (c *Client) Close() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.disconnect()
}

func (c *Client) dial(ctx context.Context) (net.Conn, error) {
	if c.Dial != nil {
		return c.Dial(ctx)
	}
	return (&net.Dialer{Timeout: clientTimeout}).DialContext(ctx, "tcp", c.Address)
}

// Ask is Do for a connection that nothing else reads meanwhile. It leaves deadlines to the caller.
func Ask(conn net.Conn, command string) (string, error) {
	return ask(conn, bufio.NewReader(conn), command)
}

// Open returns a new connection that has logged in, and is the caller's to use and to close.
func (c *Client) Open(ctx context.Context) (net.Conn, error) {
	fresh := &Client{Address: c.Address, Login: c.Login, Dial: c.Dial, Timeout: c.Timeout}
	if err := fresh.connect(ctx); err != nil {
		return nil, err
	}
	return fresh.conn, fresh.conn.SetDeadline(time.Time{})
}

func (c *Client) connect(ctx context.Context) error {
	conn, err := c.dial(ctx)
	if err != nil {
		return err
	}
	c.conn, c.reader = conn, bufio.NewReader(conn)
	if c.Login == "" {
		return nil
	}
	reply, err := c.exchange(fmt.Sprintf("set login 0 0 %d\r\n%s", len(c.Login), c.Login))
	if err == nil && reply != "STORED\r\n" {
		c.disconnect()
		return fmt.Errorf("memcached answered %q to the login", strings.TrimSpace(reply))
	}
	return err
}

func (c *Client) exchange(command string) (reply string, err error) {
	if err = c.conn.SetDeadline(time.Now().Add(cmp.Or(c.Timeout, clientTimeout))); err == nil {
		reply, err = ask(c.conn, c.reader, command)
	}
	if err != nil {
		c.disconnect()
	}
	return reply, err
}

func ask(conn net.Conn, replies *bufio.Reader, command string) (string, error) {
	var reply strings.Builder
	_, err := conn.Write([]byte(command + "\r\n"))
	for more := true; more && err == nil; {
		var line string
		line, err = replies.ReadString('\n')
		reply.WriteString(line)
		more = strings.HasPrefix(line, "STAT ") || strings.HasPrefix(line, "VA ")
	}
	return reply.String(), err
}

func (c *Client) disconnect() {
	if c.conn != nil {
		_ = c.conn.Close()
		c.conn, c.reader = nil, nil
	}
}
