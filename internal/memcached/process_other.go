//go:build !linux

package memcached

import "syscall"

// The agent runs on Linux only. This lets the manager build elsewhere.

func endWithParent() *syscall.SysProcAttr { return nil }
