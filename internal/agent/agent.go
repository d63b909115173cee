// Package agent runs memcached as its child in a pod, and adds what memcached lacks: live credentials,
// metrics, handover, and a place behind routers.
package agent

import (
	"context"
	"log/slog"
	"os"
	"syscall"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/agent/handover"
	"github.com/example/memcached-operator/internal/agent/member"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/pod"
)

// Signals are those that the agent takes, and passes on to memcached.
var Signals = []os.Signal{syscall.SIGTERM, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGHUP, syscall.SIGUSR1, syscall.SIGUSR2}

// Run supervises memcached until it ends, or is handed over. Where it ended by itself, the error is a
// *child.ExitError, even for status 0.
func Run(ctx context.Context, config contract.AgentConfig, signals <-chan os.Signal, log *slog.Logger) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()

	registry := prometheus.NewRegistry()
	server, err := newServer(ctx, config, registry, log)
	if err != nil {
		return err
	}
	if config.MetricsPort != 0 {
		if err := serveMetrics(ctx, config, server, registry, log); err != nil {
			return err
		}
	}
	go pod.EverySync(ctx, func() { server.syncSecrets(ctx) })

	if config.Handover.Port != 0 {
		direct := &handover.Member{HandoverConfig: config.Handover, Host: config.Host, Server: server, Registry: registry, Log: log}
		return direct.Run(ctx, signals)
	}
	process, err := server.Start(ctx, child.Extra{})
	if err != nil {
		return err
	}
	if config.Routed.On() {
		return member.Run(ctx, config, server.greeting, process, signals, registry, log)
	}
	for {
		select {
		case signal := <-signals:
			process.Signal(signal)
		case <-process.Done():
			return process.Exit()
		}
	}
}
