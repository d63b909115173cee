package router

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"sync"
	"sync/atomic"

	"github.com/example/memcached-operator/internal/pod"
	"github.com/example/memcached-operator/internal/table"
)

// savedTable lets a router whose container restarts serve without the operator. An old one does no harm: no
// agent grants a permit for it, and each passes on its own.
type savedTable struct {
	file   string
	log    *slog.Logger
	latest atomic.Pointer[table.Table]
	// writing keeps an earlier table from being written after a later one.
	writing sync.Mutex
}

// load returns nil where there is none.
func (s *savedTable) load() *table.Table {
	encoded, err := os.ReadFile(s.file)
	var saved *table.Table
	if err == nil {
		saved, err = table.Decode(encoded)
	}
	if err == nil {
		return saved
	}
	if !errors.Is(err, fs.ErrNotExist) {
		s.log.Error("Waiting for a table, since the saved one cannot be read", "error", err)
	}
	return nil
}

// save does not wait for the file.
func (s *savedTable) save(next *table.Table) {
	s.latest.Store(next)
	go func() {
		s.writing.Lock()
		defer s.writing.Unlock()
		if err := pod.ReplaceFile(s.file, s.latest.Load().Encode()); err != nil {
			s.log.Error("Cannot save the table", "error", err)
		}
	}()
}
