//go:build bench

package bench_test

import (
	"bytes"
	"context"
	"crypto/tls"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/socket"
	"github.com/example/memcached-operator/internal/socket/secure"
)

const routerKeys = 1000

// workload is requests that all have replies of one size.
type workload struct {
	name       string
	requests   [][]byte
	replyBytes int
	ending     string
}

func benchKey(size, number int) string {
	return fmt.Sprintf("key:%d:%04d", size, number)
}

func gets(name string, size, keys int) workload {
	w := workload{name: name, ending: "END\r\n"}
	w.replyBytes = keys*(len(fmt.Sprintf("VALUE %s 0 %d\r\n\r\n", benchKey(size, 0), size))+size) + len(w.ending)
	for first := range routerKeys {
		request := "get"
		for i := range keys {
			request += " " + benchKey(size, (first+i*37)%routerKeys)
		}
		w.requests = append(w.requests, []byte(request+"\r\n"))
	}
	return w
}

func sets(name string, size int) workload {
	w := workload{name: name, ending: "STORED\r\n", replyBytes: len("STORED\r\n")}
	for i := range routerKeys {
		w.requests = append(w.requests, fmt.Appendf(nil, "set %s 0 0 %d\r\n%s\r\n", benchKey(size, i), size, strings.Repeat("v", size)))
	}
	return w
}

// crowd is clients that each send a request as soon as they have the last one's reply. It uses the
// router's own sockets, to leave as much of the machine as it can to what is measured.
type crowd struct {
	poller  *socket.Poller
	callers []*caller
	workload
	until         time.Time
	waiting, done int
	input         [64 << 10]byte
}

type caller struct {
	*crowd
	socket *socket.Socket
	due    int
}

func newCrowd(target target, size int) *crowd {
	poller, err := socket.NewPoller()
	Expect(err).NotTo(HaveOccurred())
	c := &crowd{poller: poller}
	for range size {
		conn, err := new(net.Dialer).DialContext(context.Background(), "tcp", target.address)
		Expect(err).NotTo(HaveOccurred())
		if target.tls != nil {
			conn, err = secure.Handshake(context.Background(), conn, tls.Client, target.tls)
			Expect(err).NotTo(HaveOccurred())
		}
		detached, err := socket.Detach(conn)
		Expect(err).NotTo(HaveOccurred())
		c.callers = append(c.callers, &caller{crowd: c, socket: detached})
		Expect(poller.Add(detached, c.callers[len(c.callers)-1], socket.Readable)).To(Succeed())
	}
	return c
}

func (c *crowd) leave() {
	for _, caller := range c.callers {
		caller.socket.Reset()
	}
}

// run returns how many requests were answered. Each client makes at least one.
func (c *crowd) run(w workload, duration time.Duration) int {
	c.workload, c.until, c.done, c.waiting = w, time.Now().Add(duration), 0, len(c.callers)
	watchdog := time.AfterFunc(duration+time.Minute, func() { c.poller.Post(func() { Fail("a reply to " + w.name + " is missing or short") }) })
	defer watchdog.Stop()
	for _, caller := range c.callers {
		caller.ask()
	}
	for c.waiting > 0 {
		if err := c.poller.Wait(true); err != nil {
			Fail(err.Error())
		}
		c.poller.Dispatch()
	}
	return c.done
}

func (c *caller) ask() {
	request := c.requests[rand.IntN(len(c.requests))]
	if count, err := c.socket.Write(request); count < len(request) || c.socket.Backlog() {
		Fail(fmt.Sprint("a request was not sent whole: ", err))
	}
	c.due = c.replyBytes
}

func (c *caller) Ready(socket.Events) {
	count, err := c.socket.Read(c.input[:])
	if c.due -= count; count == 0 && err == nil || c.due > 0 && err == nil {
		return
	}
	if tail := c.input[max(0, count-len(c.ending)):count]; err != nil || c.due < 0 || !bytes.HasSuffix([]byte(c.ending), tail) {
		Fail(fmt.Sprintf("a wrong reply to %s: %.100q, %v", c.name, c.input[:count], err))
	}
	if c.done++; time.Now().Before(c.until) {
		c.ask()
	} else {
		c.waiting--
	}
}

// cpuTime is what all threads of a process have used, in the kernel too.
func cpuTime(pid int) (total time.Duration) {
	threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", pid))
	Expect(threads, err).NotTo(BeEmpty())
	for _, thread := range threads {
		var used time.Duration
		stat, err := os.ReadFile(thread)
		Expect(err).NotTo(HaveOccurred())
		Expect(fmt.Sscan(string(stat), &used)).To(Equal(1))
		total += used
	}
	return total
}
