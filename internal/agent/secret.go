package agent

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/example/memcached-operator/internal/agent/child"
	"github.com/example/memcached-operator/internal/contract/credentials"
)

// mountedSecret follows a Secret's volume. memcached never reads that volume: one bad version
// would break every new connection. It reads a copy, which is replaced only by a good one.
type mountedSecret struct {
	name string
	dir  string
	keys []string
	// args tell memcached where the copy is.
	args []string
	// install checks a version and puts it to use. process is nil until memcached runs.
	install func(ctx context.Context, data credentials.Data, process *child.Process) error
	// refresh, if set, runs at every sync.
	refresh func(process *child.Process) error

	log   *slog.Logger
	valid prometheus.Gauge
	// goodDir keeps the last good version through a restart of the container.
	goodDir string
	good    credentials.Data
	failure string
}

func (m *mountedSecret) loadFirst(runDir string) error {
	m.goodDir = filepath.Join(runDir, "last-good-"+m.name)
	if err := os.MkdirAll(m.goodDir, 0o700); err != nil {
		return err
	}
	err := m.load(context.Background(), m.dir, nil)
	if err != nil && m.load(context.Background(), m.goodDir, nil) != nil {
		return err
	}
	m.report(err)
	return nil
}

func (m *mountedSecret) sync(ctx context.Context, process *child.Process) {
	err := m.load(ctx, m.dir, process)
	if m.refresh != nil {
		err = errors.Join(err, m.refresh(process))
	}
	m.report(err)
}

func (m *mountedSecret) load(ctx context.Context, dir string, process *child.Process) error {
	data := credentials.Data{}
	// The kubelet swaps this link, so every key that is read through it is of one version.
	if version, err := filepath.EvalSymlinks(filepath.Join(dir, "..data")); err == nil {
		dir = version
	}
	for _, key := range m.keys {
		content, err := os.ReadFile(filepath.Clean(filepath.Join(dir, key)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		data[key] = content
	}
	if maps.EqualFunc(data, m.good, bytes.Equal) {
		return nil
	}
	if err := m.install(ctx, data, process); err != nil {
		return err
	}
	if m.good != nil {
		m.log.Info("Now using a new version of a Secret")
	}
	m.good = data
	if process == nil {
		return nil
	}
	return m.confirm()
}

// confirm records that a memcached has accepted the version in use, which only OpenSSL can tell.
func (m *mountedSecret) confirm() error {
	for key, content := range m.good {
		if err := replaceFile(filepath.Join(m.goodDir, key), content); err != nil {
			return err
		}
	}
	return nil
}

// revert goes back to the last confirmed version, and reports whether that is another.
func (m *mountedSecret) revert(ctx context.Context) bool {
	tried := m.good
	return m.load(ctx, m.goodDir, nil) == nil && !maps.EqualFunc(tried, m.good, bytes.Equal)
}

func (m *mountedSecret) report(err error) {
	if err == nil {
		m.failure = ""
		m.valid.Set(1)
		return
	}
	m.valid.Set(0)
	if err.Error() != m.failure {
		m.failure = err.Error()
		m.log.Error("Keeping the last good version of a Secret", "error", err)
	}
}

// replaceFile never lets a reader see part of the content.
func replaceFile(path string, content []byte) error {
	if err := os.WriteFile(path+".new", content, 0o600); err != nil { //nolint:gosec // The path is the agent's own.
		return err
	}
	return os.Rename(path+".new", path)
}
