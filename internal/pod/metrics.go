package pod

import (
	"context"
	"log/slog"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"

	"github.com/example/memcached-operator/internal/control"
)

const (
	// ScrapeTimeout bounds each step of a scrape.
	ScrapeTimeout = 5 * time.Second
	// maxScrapers bounds the memory that connections can take from the cache.
	maxScrapers = 64
)

// ServeMetrics serves /metrics until ctx ends.
func ServeMetrics(ctx context.Context, host string, port int, registry *prometheus.Registry, log *slog.Logger) error {
	// Compression would cost more memory than the rest of the agent's heap.
	return ServeHTTP(ctx, host, port, "/metrics", promhttp.HandlerFor(registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4, DisableCompression: true}), log)
}

// ServeHTTP answers GET for one path, until ctx ends.
func ServeHTTP(ctx context.Context, host string, port int, path string, handler http.Handler, log *slog.Logger) error {
	listener, err := control.Listen(ctx, host, port)
	if err != nil {
		return err
	}
	routes := http.NewServeMux()
	routes.Handle("GET "+path, handler)
	web := &http.Server{Handler: routes, ReadTimeout: ScrapeTimeout, WriteTimeout: 4 * ScrapeTimeout, IdleTimeout: 2 * time.Minute, MaxHeaderBytes: 16 << 10}
	go func() {
		if err := web.Serve(netutil.LimitListener(listener, maxScrapers)); ctx.Err() == nil {
			log.Error("An HTTP endpoint stopped", "path", path, "error", err)
		}
	}()
	return nil
}
