//go:build !linux

package child

import "syscall"

// The agent runs on Linux only. These let the manager build elsewhere.

func endWithParent() *syscall.SysProcAttr { return nil }

func (p *Process) threadsNamed(...string) []int { return nil }

func (p *Process) interrupt([]int, syscall.Signal) {}
