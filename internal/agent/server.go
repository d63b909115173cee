package agent

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached"
)

// server starts memcached with its listeners and credentials, and keeps those current.
type server struct {
	config  contract.AgentConfig
	secrets []*mountedSecret
	logins  *logins

	// mutex keeps a credential from changing while memcached is starting, when it could be missed.
	mutex   sync.Mutex
	serving atomic.Pointer[child.Process]
}

func newServer(config contract.AgentConfig, registry *prometheus.Registry, log *slog.Logger) (*server, error) {
	s := &server{config: config}
	metrics := newCredentialMetrics(registry)
	if config.TLSDir != "" {
		s.secrets = append(s.secrets, certificateSecret(config, metrics))
	}
	if config.ClientCADir != "" {
		s.secrets = append(s.secrets, authoritySecret(config))
	}
	if config.AuthDir != "" {
		s.logins = newLogins(config)
		s.secrets = append(s.secrets, s.logins.secret())
	}
	for _, secret := range s.secrets {
		secret.log, secret.valid = log.With("secret", secret.name), metrics.valid.WithLabelValues(secret.name)
		if err := secret.loadFirst(config.RunDir); err != nil {
			return nil, fmt.Errorf("the %s Secret: %w", secret.name, err)
		}
	}
	return s, nil
}

// Start starts the memcached that clients use.
func (s *server) Start(ctx context.Context, extra child.Extra) (*child.Process, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	host := cmp.Or(s.config.Host, "*")
	listeners := []string{"--listen=" + net.JoinHostPort(host, strconv.Itoa(s.config.Port))}
	if s.config.PlaintextPort != 0 {
		listeners = append(listeners, "--listen=notls:"+net.JoinHostPort(host, strconv.Itoa(s.config.PlaintextPort)))
	}
	extra.Args = append(listeners, extra.Args...)
	process, err := s.launch(ctx, extra)
	if err == nil {
		s.serving.Store(process)
	}
	return process, err
}

// StartPrivate starts a memcached that only the agent can reach.
func (s *server) StartPrivate(ctx context.Context, extra child.Extra) (*child.Process, error) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.launch(ctx, extra)
}

// launch adds the credentials, and a listener on loopback for the agent itself.
func (s *server) launch(ctx context.Context, extra child.Extra) (*child.Process, error) {
	address, err := freeLoopbackAddress(ctx)
	if err != nil {
		return nil, err
	}
	admin, listener := &memcached.Admin{Address: address}, address
	if s.config.TLSDir != "" {
		listener = "notls:" + address
	}
	if s.logins != nil {
		admin.Login = s.logins.agent.Username + " " + s.logins.agent.Password
	}
	command := slices.Concat(s.config.Command, extra.Args, []string{"--listen=" + listener})
	for _, secret := range s.secrets {
		command = append(command, secret.args...)
	}
	process, err := child.Start(ctx, command, extra.Env, admin, os.Stdout, os.Stderr)
	if err != nil && slices.ContainsFunc(s.secrets, func(secret *mountedSecret) bool { return secret.revert(ctx) }) {
		return s.launch(ctx, extra)
	} else if err != nil {
		return nil, err
	}
	for _, secret := range s.secrets {
		if err := secret.confirm(); err != nil {
			process.Kill()
			return nil, err
		}
	}
	return process, nil
}

func freeLoopbackAddress(ctx context.Context) (string, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

func (s *server) keepCredentialsCurrent(ctx context.Context) {
	ticker := time.NewTicker(syncPeriod)
	defer ticker.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
		s.mutex.Lock()
		for _, secret := range s.secrets {
			secret.sync(ctx, s.serving.Load())
		}
		s.mutex.Unlock()
	}
}
