package agent

import (
	"cmp"
	"context"
	"log/slog"
	"net"
	"os"
	"slices"
	"strconv"
	"sync"
	"sync/atomic"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/contract/credentials"
	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/internal/pod"
)

// server starts memcached with its listeners and credentials, and keeps those current.
type server struct {
	config  contract.AgentConfig
	secrets []*mountedSecret
	logins  *logins
	// greeting is set in a member behind routers.
	greeting contract.Greeting

	// mutex keeps a credential from changing while memcached is starting, when it could be missed.
	mutex   sync.Mutex
	serving atomic.Pointer[child.Process]
}

// mountedSecret is one that memcached needs. memcached never reads its volume, but a copy of a good version.
type mountedSecret struct {
	pod.Secret
	// args tell memcached where the copy is.
	args []string
	// install checks a version and puts it to use. process is nil until memcached runs.
	install func(ctx context.Context, data credentials.Data, process *child.Process) error
	// refresh, if set, runs at every sync.
	refresh func(process *child.Process) error
}

func newServer(ctx context.Context, config contract.AgentConfig, registry *prometheus.Registry, log *slog.Logger) (_ *server, err error) {
	s := &server{config: config}
	metrics := pod.NewSecretMetrics(registry, "memcached_agent")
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
	if config.Routed.On() {
		if s.greeting, err = newGreeting(config); err != nil {
			return nil, err
		}
		s.logins = newLogins(config)
		s.secrets = append(s.secrets, keysSecret(config, s.greeting, s.logins))
	}
	for _, secret := range s.secrets {
		s.bind(secret)
		if err := secret.LoadFirst(ctx, config.RunDir, metrics, log); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// bind gives a Secret's functions the memcached that is serving.
func (s *server) bind(secret *mountedSecret) {
	process := func(serving bool) *child.Process {
		if !serving {
			return nil
		}
		return s.serving.Load()
	}
	secret.Serving = func() bool { return s.serving.Load() != nil }
	secret.Install = func(ctx context.Context, data credentials.Data, serving bool) error {
		return secret.install(ctx, data, process(serving))
	}
	if secret.refresh != nil {
		secret.Refresh = func(serving bool) error { return secret.refresh(process(serving)) }
	}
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
	admin, listener := &memcached.Client{Address: address}, address
	if s.config.TLSDir != "" || s.config.Routed.TLS {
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
	if err != nil && slices.ContainsFunc(s.secrets, func(secret *mountedSecret) bool { return secret.Revert(ctx) }) {
		return s.launch(ctx, extra)
	} else if err != nil {
		return nil, err
	}
	for _, secret := range s.secrets {
		if err := secret.Confirm(); err != nil {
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

func (s *server) syncSecrets(ctx context.Context) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	for _, secret := range s.secrets {
		secret.Sync(ctx)
	}
}
