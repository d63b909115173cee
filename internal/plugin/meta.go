package plugin

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/memcached/wire"
)

// enter reads a cache, and finds its entrances.
func (o *options) enter(ctx context.Context, name string, flags certificateFlags) (*visitor, snapshot, []corev1.Pod, error) {
	c, err := o.connect()
	if err != nil {
		return nil, snapshot{}, nil, err
	}
	cache, err := c.read(ctx, name)
	if err != nil {
		return nil, cache, nil, err
	}
	pods, err := cache.entrances()
	return &visitor{cluster: c, flags: flags}, cache, pods, err
}

func checkKey(key string) error {
	if key == "" {
		return errors.New("KEY is empty")
	}
	return checkLength("KEY", key)
}

// metaConn speaks the meta protocol, in which no key can be taken for a command.
type metaConn struct {
	conn     net.Conn
	commands *bufio.Writer
	input    []byte
}

func (v *visitor) talkMeta(ctx context.Context, pod *corev1.Pod, talk func(*metaConn) error) error {
	err := v.stay(ctx, pod, func(ctx context.Context, admin *memcached.Client) error {
		conn, err := admin.Open(ctx)
		if err != nil {
			return err
		}
		defer conn.Close()
		return talk(&metaConn{conn: conn, commands: bufio.NewWriterSize(conn, 128<<10)})
	})
	if err != nil {
		return fmt.Errorf("pod %s: %w", pod.Name, err)
	}
	return nil
}

// send takes flags that each follow a space. The command goes out with the next receive.
func (m *metaConn) send(verb string, key []byte, flags string) {
	_, _ = m.commands.Write(append(append(wire.AppendMeta(m.commands.AvailableBuffer(), verb, key, -1), flags...), "\r\n"...))
}

// receive turns a refusal into an error.
func (m *metaConn) receive() (reply wire.Reply, err error) {
	if err := errors.Join(m.conn.SetDeadline(time.Now().Add(visitTimeout)), m.commands.Flush()); err != nil {
		return reply, err
	}
	for {
		used, _, err := reply.Parse(m.input)
		switch m.input = m.input[used:]; {
		case err == nil && used > 0 && reply.Outcome == wire.Refused:
			return reply, fmt.Errorf("it answers %s", reply.Line())
		case err != nil || used > 0:
			return reply, err
		}
		m.input = slices.Grow(m.input, 64<<10)
		count, err := m.conn.Read(m.input[len(m.input):cap(m.input)])
		if m.input = m.input[:len(m.input)+count]; err != nil {
			return reply, err
		}
		_ = m.conn.SetDeadline(time.Now().Add(visitTimeout))
	}
}
