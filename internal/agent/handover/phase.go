package handover

import (
	"errors"
	"io/fs"
	"log/slog"
	"os"
	"slices"
	"sync"
)

// phase is where a pod stands with its member.
type phase string

const (
	// waiting is for an assignment, or for a predecessor.
	waiting phase = "waiting"
	// taking begins with the order to stop a predecessor.
	taking phase = "taking"
	// serving begins just before memcached starts.
	serving phase = "serving"
	// stopped follows serving, and withdrawn follows waiting. Both are final.
	stopped   phase = "stopped"
	withdrawn phase = "withdrawn"
)

// phases holds the phase, and keeps it on disk for a container that restarts.
type phases struct {
	path string
	log  *slog.Logger

	mutex   sync.Mutex
	current phase
}

func loadPhases(path string, log *slog.Logger) (*phases, error) {
	saved, err := os.ReadFile(path) //nolint:gosec // The path is the agent's own flag.
	if errors.Is(err, fs.ErrNotExist) {
		saved, err = []byte(waiting), nil
	}
	current := phase(saved)
	if !slices.Contains([]phase{waiting, serving, stopped, withdrawn}, current) {
		// From here a pod fences its predecessors and takes nothing, which is safe whatever the file said.
		current = taking
	}
	return &phases{path: path, log: log, current: current}, err
}

func (p *phases) get() phase {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	return p.current
}

// move enters a phase, if the current one is among from. It reports whether it did.
func (p *phases) move(to phase, from ...phase) bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if !slices.Contains(from, p.current) {
		return false
	}
	p.current = to
	err := os.WriteFile(p.path+".new", []byte(to), 0o600)
	if err == nil {
		err = os.Rename(p.path+".new", p.path)
	}
	if err != nil {
		p.log.Error("Cannot record the handover's phase", "error", err)
	}
	return true
}

// stopForNow moves from serving to stopped in this process only. A SIGTERM need not mean that the pod
// is ending, and a container that restarts after one must serve again.
func (p *phases) stopForNow() bool {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.current != serving {
		return false
	}
	p.current = stopped
	return true
}
