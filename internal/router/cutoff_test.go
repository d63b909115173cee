package router_test

import (
	"context"
	"io"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"golang.org/x/sys/unix"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// partition makes address silent, until heal joins it to beyond. Linux answers no caller of a port whose queue is full.
func partition(address, beyond string) (heal func()) {
	GinkgoHelper()
	listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", address)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(listener.Close)
	file, err := listener.(*net.TCPListener).SyscallConn()
	Expect(err).NotTo(HaveOccurred())
	Expect(file.Control(func(fd uintptr) { Expect(unix.Listen(int(fd), 0)).To(Succeed()) })).To(Succeed())
	connect(address)
	return func() {
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				go relay(conn, beyond)
			}
		}()
	}
}

func relay(caller net.Conn, address string) {
	defer caller.Close()
	if callee, err := new(net.Dialer).DialContext(context.Background(), "tcp", address); err == nil {
		defer callee.Close()
		go func() { _, _ = io.Copy(caller, callee) }()
		_, _ = io.Copy(callee, caller)
	}
}

var _ = Describe("A router that is cut off with a member", func() {
	key := routerpod.KeyAt("key", 0, 2)
	var idle conversation
	var heal func()

	BeforeEach(func() {
		members := cache.StartMembers(newest, 2)
		near, far, silent := members[0], members[1], cache.NewMember(newest)
		heal = partition(silent.At(contract.ControlPort), far.At(contract.ControlPort))
		cache.Members = []*routerpod.Pod{near, silent}
		table := cache.NextTable(contract.Settled)
		near.Give(table)
		router.Start().Give(table)
		awaitMembersUp(router, 1)
		Eventually(plain.Ask).WithArguments(router.Address(), "version").Should(HavePrefix("VERSION"))
		idle = connect(router.Address())
		Expect(idle.say("version")).To(HaveLen(1))
		Expect(connectTo(near).say(set(key, "old"))).To(HaveExactElements("STORED"))

		cache.Members = []*routerpod.Pod{far}
		cache.Publish(contract.Settled)
		Expect(connectTo(far).say(set(key, "new"))).To(HaveExactElements("STORED"))
		// The router counts a silence only after 2 s.
		time.Sleep(3 * time.Second)
	})

	It("serves the clients on its side", func() {
		Expect(idle.say("get " + key)).To(Equal(hit(key, "old")))
		Expect(connect(router.Address()).say("get " + key)).To(Equal(hit(key, "old")))
	})

	It("gives no replaced value to clients that get through the partition before it does", func() {
		clients := []conversation{idle, connect(router.Address())}
		for _, c := range clients {
			c.send("get " + key + "\r\nmn\r\n")
		}
		time.Sleep(300 * time.Millisecond)
		heal()
		for _, c := range clients {
			Expect(c.hear()).To(Equal(hit(key, "new")))
		}
	})
})
