//go:build !linux

package socket

import (
	"errors"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// The events.
const (
	Readable Events = 1 << iota
	Writable
	HungUp
	Broken
	Once
)

var errNeedsLinux = errors.New("a routed cache runs only on Linux")

// queue lets the rest of the project build elsewhere.
type queue struct{ waker, found int }

func (*queue) open() error              { return errNeedsLinux }
func (*queue) add(int, Events) error    { return errNeedsLinux }
func (*queue) modify(int, Events) error { return errNeedsLinux }
func (*queue) event(int) (int, Events)  { return 0, 0 }
func (*queue) wake()                    {}
func (*queue) clearWake()               {}

// Wait fails.
func (*queue) Wait(bool) error { return errNeedsLinux }

// LimitSending fails every dial.
func LimitSending(time.Duration) func(_, _ string, _ syscall.RawConn) error {
	return func(string, string, syscall.RawConn) error { return errNeedsLinux }
}

func receive(int, []byte) (int, unix.Errno) { return 0, unix.ENOSYS }
func send(int, []byte) (int, unix.Errno)    { return 0, unix.ENOSYS }
