package pod

import (
	"bytes"
	"context"
	"crypto/x509"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/example/memcached-operator/internal/contract/credentials"
)

// syncPeriod is how often the mounted Secrets are read. The kubelet swaps them in behind a symlink,
// which polling follows with less to go wrong than a watch.
const syncPeriod = time.Second

// EverySync calls sync whenever the Secrets are due to be read, until ctx ends.
func EverySync(ctx context.Context, sync func()) {
	for tick := time.Tick(syncPeriod); ; {
		select {
		case <-ctx.Done():
			return
		case <-tick:
			sync()
		}
	}
}

// Secret follows a Secret's volume. One bad version would break every new connection, so the version
// in use is replaced only by a good one.
type Secret struct {
	Name string
	Dir  string
	Keys []string
	// Install checks a version and puts it to use. serving is false until there is a server to tell.
	Install func(ctx context.Context, data credentials.Data, serving bool) error
	// Refresh, if set, runs at every sync.
	Refresh func(serving bool) error
	// Serving, if set, reports whether there is a server. Otherwise there is one after LoadFirst.
	Serving func() bool

	log   *slog.Logger
	valid prometheus.Gauge
	// goodDir keeps the last good version through a restart of the container.
	goodDir string
	good    credentials.Data
	failure string
}

// LoadFirst installs the mounted version, or else the last good one that keepDir has.
func (s *Secret) LoadFirst(ctx context.Context, keepDir string, metrics *SecretMetrics, log *slog.Logger) error {
	s.log, s.valid = log.With("secret", s.Name), metrics.valid.WithLabelValues(s.Name)
	s.goodDir = filepath.Join(keepDir, "last-good-"+s.Name)
	if err := os.MkdirAll(s.goodDir, 0o700); err != nil {
		return err
	}
	err := s.load(ctx, s.Dir, false)
	if err != nil && s.load(ctx, s.goodDir, false) != nil {
		return fmt.Errorf("the %s Secret: %w", s.Name, err)
	}
	s.report(err)
	return nil
}

// Sync installs the mounted version if it is new and good.
func (s *Secret) Sync(ctx context.Context) {
	serving := s.Serving == nil || s.Serving()
	err := s.load(ctx, s.Dir, serving)
	if s.Refresh != nil {
		err = errors.Join(err, s.Refresh(serving))
	}
	s.report(err)
}

func (s *Secret) load(ctx context.Context, dir string, serving bool) error {
	data, err := readSecret(dir, s.Keys)
	if err != nil || maps.EqualFunc(data, s.good, bytes.Equal) {
		return err
	}
	if err := s.Install(ctx, data, serving); err != nil {
		return err
	}
	if s.good != nil {
		s.log.Info("Now using a new version of a Secret")
	}
	s.good = data
	if !serving {
		return nil
	}
	return s.Confirm()
}

// Confirm records that a server has accepted the version in use, which for memcached only OpenSSL can tell.
func (s *Secret) Confirm() error {
	for key, content := range s.good {
		if err := ReplaceFile(filepath.Join(s.goodDir, key), content); err != nil {
			return err
		}
	}
	return nil
}

// Revert goes back to the last confirmed version, and reports whether that is another.
func (s *Secret) Revert(ctx context.Context) bool {
	tried := s.good
	return s.load(ctx, s.goodDir, false) == nil && !maps.EqualFunc(tried, s.good, bytes.Equal)
}

func (s *Secret) report(err error) {
	if err == nil {
		s.failure = ""
		s.valid.Set(1)
		return
	}
	s.valid.Set(0)
	if err.Error() != s.failure {
		s.failure = err.Error()
		s.log.Error("Keeping the last good version of a Secret", "error", err)
	}
}

// SecretMetrics tell which Secrets are in use.
type SecretMetrics struct {
	valid *prometheus.GaugeVec
	// These have no labels. As vectors they stay absent where there is no certificate.
	notBefore, notAfter *prometheus.GaugeVec
}

// NewSecretMetrics registers the metrics, under a program's prefix.
func NewSecretMetrics(registry *prometheus.Registry, prefix string) *SecretMetrics {
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return promauto.With(registry).NewGaugeVec(prometheus.GaugeOpts{Name: prefix + name, Help: help}, labels)
	}
	return &SecretMetrics{
		valid:     gauge("_secret_valid", "Whether the mounted version of a Secret is the one in use.", "secret"),
		notBefore: gauge("_certificate_not_before_timestamp_seconds", "When the served certificate became valid."),
		notAfter:  gauge("_certificate_not_after_timestamp_seconds", "When the served certificate expires."),
	}
}

// Serves notes the certificate that clients are shown.
func (m *SecretMetrics) Serves(certificate *x509.Certificate) {
	m.notBefore.WithLabelValues().Set(float64(certificate.NotBefore.Unix()))
	m.notAfter.WithLabelValues().Set(float64(certificate.NotAfter.Unix()))
}
