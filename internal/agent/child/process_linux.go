package child

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"syscall"
)

// endWithParent keeps a memcached from outliving its agent where that is not a container's first process.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}

// sleepingThreads returns the threads that sleep between rounds of their work.
func (p *Process) sleepingThreads() []int {
	var threads []int
	names, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/comm", p.command.Process.Pid))
	for _, path := range names {
		name, _ := os.ReadFile(filepath.Clean(path))
		thread, err := strconv.Atoi(filepath.Base(filepath.Dir(path)))
		if err == nil && slices.Contains([]string{"mc-lrumaint\n", "mc-idletimeout\n", "mc-log\n"}, string(name)) {
			threads = append(threads, thread)
		}
	}
	return threads
}

// wake cuts the threads' sleep short, with the signal that memcached has had already.
func (p *Process) wake(threads []int) {
	for _, thread := range threads {
		_ = syscall.Tgkill(p.command.Process.Pid, thread, syscall.SIGUSR1)
	}
}
