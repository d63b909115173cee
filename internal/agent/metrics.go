package agent

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/memcached_exporter/pkg/exporter"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/control"
	"github.com/example/memcached-operator/internal/pod"
)

// serveMetrics serves /metrics until ctx ends. memcached_exporter's collector cannot log in, so it
// asks a private socket, and the agent answers from its own connection to memcached.
func serveMetrics(ctx context.Context, config contract.AgentConfig, server *server, registry *prometheus.Registry, log *slog.Logger) error {
	socket := filepath.Join(config.RunDir, "stats.sock")
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	relay, err := new(net.ListenConfig).Listen(ctx, "unix", socket)
	if err != nil {
		return err
	}
	context.AfterFunc(ctx, func() { _ = relay.Close() })
	go control.Accept(relay, func(conn net.Conn) { go server.relayStats(ctx, conn) })
	// A failed scrape shows as memcached_up 0, which a pod that waits for its turn would log each time.
	if err := registry.Register(exporter.New(socket, pod.ScrapeTimeout, slog.New(slog.DiscardHandler), nil, true)); err != nil {
		return err
	}

	return pod.ServeMetrics(ctx, config.Host, config.MetricsPort, registry, log)
}

func (s *server) relayStats(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	// The collector never closes its connection.
	if conn.SetDeadline(time.Now().Add(pod.ScrapeTimeout)) != nil {
		return
	}
	for commands := bufio.NewScanner(conn); commands.Scan() && strings.HasPrefix(commands.Text(), "stats"); {
		process := s.serving.Load()
		if process == nil {
			return
		}
		reply, err := process.Admin.Do(ctx, commands.Text())
		if err != nil {
			return
		}
		if _, err := io.WriteString(conn, reply); err != nil {
			return
		}
	}
}
