package memcached

import "syscall"

// endWithParent keeps a memcached from outliving its agent where that is not a container's first process.
func endWithParent() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
}
