package agent

import (
	"bufio"
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"github.com/prometheus/memcached_exporter/pkg/exporter"
	"golang.org/x/net/netutil"

	"github.com/example/memcached-operator/internal/contract"
)

const (
	scrapeTimeout = 5 * time.Second
	// maxScrapers bounds the memory that connections can take from the cache.
	maxScrapers = 64
)

type credentialMetrics struct {
	valid *prometheus.GaugeVec
	// These have no labels. As vectors they stay absent where there is no certificate.
	notBefore, notAfter *prometheus.GaugeVec
}

func newCredentialMetrics(registry *prometheus.Registry) *credentialMetrics {
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	return &credentialMetrics{
		valid:     gauge("memcached_agent_secret_valid", "Whether the mounted version of a Secret is the one in use.", "secret"),
		notBefore: gauge("memcached_agent_certificate_not_before_timestamp_seconds", "When the served certificate became valid."),
		notAfter:  gauge("memcached_agent_certificate_not_after_timestamp_seconds", "When the served certificate expires."),
	}
}

// serveMetrics serves /metrics until ctx ends. memcached_exporter's collector cannot log in, so it
// asks a private socket, and the agent answers from its own connection to memcached.
func serveMetrics(ctx context.Context, config contract.AgentConfig, server *server, registry *prometheus.Registry, log *slog.Logger) error {
	socket := filepath.Join(config.RunDir, "stats.sock")
	if err := os.Remove(socket); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	relay, err := listen(ctx, "unix", socket)
	if err != nil {
		return err
	}
	go func() {
		for {
			conn, err := relay.Accept()
			if errors.Is(err, net.ErrClosed) {
				return
			} else if err == nil {
				go server.relayStats(ctx, conn)
			}
		}
	}()
	// A failed scrape shows as memcached_up 0, which a pod that waits for its turn would log each time.
	if err := registry.Register(exporter.New(socket, scrapeTimeout, slog.New(slog.DiscardHandler), nil, true)); err != nil {
		return err
	}

	listener, err := listen(ctx, "tcp", net.JoinHostPort(config.Host, strconv.Itoa(config.MetricsPort)))
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	// Compression would cost more memory than the rest of the agent's heap.
	routes.Handle("GET /metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, DisableCompression: true}))
	web := &http.Server{Handler: routes, ReadTimeout: scrapeTimeout, WriteTimeout: 4 * scrapeTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10}
	go func() {
		if err := web.Serve(netutil.LimitListener(listener, maxScrapers)); ctx.Err() == nil {
			log.Error("The metrics endpoint stopped", "error", err)
		}
	}()
	return nil
}

// listen returns a listener that closes with ctx.
func listen(ctx context.Context, network, address string) (net.Listener, error) {
	listener, err := new(net.ListenConfig).Listen(ctx, network, address)
	if err == nil {
		context.AfterFunc(ctx, func() { _ = listener.Close() })
	}
	return listener, err
}

func (s *server) relayStats(ctx context.Context, conn net.Conn) {
	defer conn.Close()
	// The collector never closes its connection.
	if conn.SetDeadline(time.Now().Add(scrapeTimeout)) != nil {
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
