package member

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"slices"
	"time"

	"github.com/example/memcached-operator/internal/agent/replica"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/table"
)

// accept runs beside the loop. Its caller has the cache's keys.
func (m *member) accept(conn *tls.Conn) {
	var hello peer.Hello
	if conn.SetDeadline(time.Now().Add(2*pod.DialTimeout)) != nil || peer.ReceiveOpening(conn, &hello) != nil {
		return
	}
	var called *run
	m.poller.Await(func() {
		if at := slices.IndexFunc(m.runs, func(r *run) bool { return r.replica.Run == hello.To }); at >= 0 {
			called = m.runs[at]
		}
	})
	if called == nil {
		return
	}
	greeting, err := json.Marshal(called.greeting)
	if err != nil || peer.SendOpening(conn, &peer.Welcome{Greeting: greeting}) != nil {
		return
	}
	name := replica.Link{Run: hello.From, Role: replica.Caller}
	if hello.IsRouter {
		name.Role = replica.Router
	}
	if detached, err := socket.Detach(conn); err == nil {
		m.poller.Post(func() { called.open(called.ctx, name, detached, func() {}) })
	}
}

// syncDialers keeps a link to each run that the replica asks for.
func (r *run) syncDialers() {
	callees := r.replica.Callees()
	for callee, stop := range r.dialers {
		if slices.ContainsFunc(callees, func(c table.Copy) bool { return c.Run == callee }) {
			continue
		}
		stop()
		delete(r.dialers, callee)
		if l := r.links[replica.Link{Run: callee, Role: replica.Callee}]; l != nil {
			l.drop((*socket.Stream).Linger)
		}
	}
	for _, callee := range callees {
		if r.dialers[callee.Run] == nil {
			ctx, stop := context.WithCancel(r.ctx)
			r.dialers[callee.Run] = stop
			go pod.Redial(ctx, r.log.With("pod", callee.Pod), func() error { return r.dial(ctx, callee) })
		}
	}
}

// dial runs beside the loop, and returns when the link has ended.
func (r *run) dial(ctx context.Context, callee table.Copy) error {
	conn, _, err := pod.DialAgent(ctx, r.member.config.KeysDir, callee.IP, peer.Hello{From: r.replica.Run, To: callee.Run})
	if err != nil {
		return err
	}
	open, closed := context.WithCancel(ctx)
	r.member.poller.Post(func() { r.open(ctx, replica.Link{Run: callee.Run, Role: replica.Callee}, conn, closed) })
	<-open.Done()
	return nil
}
