package child

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

// endWithParent keeps a memcached from outliving its agent where that is not a container's first process.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// threadsNamed returns the IDs of the threads that have one of these names.
func (p *Process) threadsNamed(names ...string) []int {
	var threads []int
	paths, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/comm", p.command.Process.Pid))
	for _, path := range paths {
		name, _ := os.ReadFile(filepath.Clean(path))
		thread, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if err == nil && slices.Contains(names, strings.TrimSpace(string(name))) {
			threads = append(threads, thread)
		}
	}
	return threads
}

// interrupt cuts short whatever sleep or poll the threads are in. memcached must have a handler for the signal.
func (p *Process) interrupt(threads []int, signal syscall.Signal) {
	for _, thread := range threads {
		_ = syscall.Tgkill(p.command.Process.Pid, thread, signal)
	}
}
