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
	return failureAt(ctx, pod, err)
}

// failureAt names the pod, unless the user has interrupted the work.
func failureAt(ctx context.Context, pod *corev1.Pod, err error) error {
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return errInterrupted
	}
	return fmt.Errorf("pod %s: %w", pod.Name, err)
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
