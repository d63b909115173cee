package router

import (
	"context"
	"math/rand/v2"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/peer"
	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/table"
)

// dialer is a proxy.Dialer that has the cache's keys.
type dialer struct {
	keysDir string
	// run names this process to the agents, which remember its writes by their numbers.
	run table.Run
}

func newDialer(keysDir string) dialer {
	return dialer{keysDir, table.Run(rand.Uint64())} //nolint:gosec // It is a name, and no secret.
}

func (d dialer) DialAgent(ctx context.Context, of table.Copy) (*socket.Socket, contract.Greeting, error) {
	return pod.DialAgent(ctx, d.keysDir, of.IP, peer.Hello{From: d.run, To: of.Run, IsRouter: true})
}

func (d dialer) DialMemcached(ctx context.Context, greeting contract.Greeting) (*socket.Socket, error) {
	client, err := pod.MemberClient(d.keysDir, greeting)
	if err != nil {
		return nil, err
	}
	return pod.OpenMemcached(ctx, client)
}
