package socket

import (
	"encoding/binary"
	"errors"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

// The events.
const (
	Readable Events = unix.EPOLLIN
	Writable Events = unix.EPOLLOUT
	// HungUp means that the peer will send no more than what is still to be read.
	HungUp Events = unix.EPOLLRDHUP
	Broken Events = unix.EPOLLERR | unix.EPOLLHUP
	// Once, as an interest, ends all events after the next, Broken too.
	Once Events = unix.EPOLLONESHOT
)

type queue struct {
	epoll, waker int
	events       [EventsPerTurn]unix.EpollEvent
	found        int
}

func (q *queue) open() (err error) {
	if q.epoll, err = unix.EpollCreate1(unix.EPOLL_CLOEXEC); err != nil {
		return err
	}
	if q.waker, err = unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK); err != nil {
		return err
	}
	return q.add(q.waker, Readable)
}

func (q *queue) add(fd int, interest Events) error {
	return q.control(unix.EPOLL_CTL_ADD, fd, interest)
}

func (q *queue) modify(fd int, interest Events) error {
	return q.control(unix.EPOLL_CTL_MOD, fd, interest)
}

func (q *queue) control(operation, fd int, interest Events) error {
	return unix.EpollCtl(q.epoll, operation, fd, &unix.EpollEvent{Events: uint32(interest), Fd: int32(fd)}) //nolint:gosec // A descriptor is a C int.
}

// Wait finds the sockets that have events. With block, it waits for one, or for a Post.
func (q *queue) Wait(block bool) (err error) {
	timeout := 0
	if block {
		timeout = -1
	}
	if q.found, err = unix.EpollWait(q.epoll, q.events[:], timeout); errors.Is(err, unix.EINTR) {
		q.found, err = 0, nil
	}
	return err
}

func (q *queue) event(index int) (fd int, events Events) {
	return int(q.events[index].Fd), Events(q.events[index].Events)
}

func (q *queue) wake() {
	var one [8]byte
	binary.NativeEndian.PutUint64(one[:], 1)
	_, _ = unix.Write(q.waker, one[:])
}

func (q *queue) clearWake() {
	var count [8]byte
	_, _ = unix.Read(q.waker, count[:])
}

// LimitSending is a net.Dialer's Control. It ends a connection whose peer has not taken its bytes in time, so that
// they cannot arrive long after.
func LimitSending(limit time.Duration) func(_, _ string, conn syscall.RawConn) error {
	return func(_, _ string, conn syscall.RawConn) (failure error) {
		err := conn.Control(func(fd uintptr) {
			failure = unix.SetsockoptInt(int(fd), unix.IPPROTO_TCP, unix.TCP_USER_TIMEOUT, int(limit.Milliseconds()))
		})
		return errors.Join(err, failure)
	}
}

// receive and send never block, so the scheduler need not hear of them.
func receive(fd int, buffer []byte) (int, unix.Errno) {
	count, _, errno := unix.RawSyscall6(unix.SYS_RECVFROM, uintptr(fd), uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0, 0, 0) //nolint:gosec // A system call takes a pointer.
	return int(count), errno
}

func send(fd int, data []byte) (int, unix.Errno) {
	count, _, errno := unix.RawSyscall6(unix.SYS_SENDTO, uintptr(fd), uintptr(unsafe.Pointer(&data[0])), uintptr(len(data)), unix.MSG_NOSIGNAL, 0, 0) //nolint:gosec // A system call takes a pointer.
	return int(count), errno
}
