package memfile

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/example/memcached-operator/internal/agent/child"
)

// Starter starts memcached with the pod's settings.
type Starter func(ctx context.Context, extra child.Extra) (*child.Process, error)

// ErrRefused tells of a memcached that would not load a sealed file.
var ErrRefused = errors.New("it refused the memory file")

func (f *File) args() []string {
	return []string{"--memory-file=" + f.path}
}

// Load starts memcached on a sealed file.
//
// memcached counts none of a loaded file's pages as allocated. From 1.6.34, its page mover then never
// evicts, so it sticks on the first full page, and the next stop hangs. This variable, which memcached
// has for its own tests, gives it the true count.
func (f *File) Load(ctx context.Context, start Starter) (*child.Process, error) {
	bytes := f.Format.number("maxbytes")
	process, err := start(ctx, child.Extra{Args: f.args(), Env: []string{fmt.Sprint("T_MEMD_INITIAL_MALLOC=", bytes)}})
	if err != nil {
		return nil, err
	}
	// One that starts clean counts its first pages on top, and would never use the others.
	slabs, _ := process.Admin.Stats(ctx, "slabs")
	if counted, _ := strconv.Atoi(slabs["total_malloced"]); counted > bytes {
		process.Kill()
		return nil, ErrRefused
	}
	return process, nil
}

// StartEmpty starts memcached with CAS values from a random base, so that a token from an earlier
// memcached matches nothing. memcached takes the base from a state that it then refuses as incomplete.
func (f *File) StartEmpty(ctx context.Context, start Starter) (*child.Process, error) {
	if err := f.wipe(); err != nil {
		return nil, err
	}
	if err := f.writeMeta(meta{"current_cas": fmt.Sprint(randomCAS())}); err != nil {
		return nil, err
	}
	return start(ctx, child.Extra{Args: f.args()})
}
