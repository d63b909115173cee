//go:build clients && linux

package clients_test

import (
	"context"
	"io"
	"net"
	"strconv"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

// service stands for a member's Service: an IP that outlives pods, and whose connections stay with the pod
// that they reached.
type service struct {
	ip        string
	listeners []net.Listener
	closers   []context.CancelFunc
}

func newService(ip string) *service {
	s := &service{ip: ip}
	DeferCleanup(func() {
		s.refuse()
		s.disconnect()
	})
	return s
}

func (s *service) forward(port int, target string) {
	GinkgoHelper()
	ctx, disconnect := context.WithCancel(context.Background())
	s.closers = append(s.closers, disconnect)
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", net.JoinHostPort(s.ip, strconv.Itoa(port)))
	Expect(err).NotTo(HaveOccurred())
	s.listeners = append(s.listeners, listener)
	go func() {
		for {
			client, err := listener.Accept()
			if err != nil {
				return
			}
			go relay(ctx, client, target)
		}
	}()
}

// refuse turns new connections away until the next forward.
func (s *service) refuse() {
	for _, listener := range s.listeners {
		Expect(listener.Close()).To(Succeed())
	}
	s.listeners = nil
}

// disconnect ends the open connections.
func (s *service) disconnect() {
	for _, disconnect := range s.closers {
		disconnect()
	}
	s.closers = nil
}

func relay(ctx context.Context, client net.Conn, target string) {
	defer client.Close()
	server, err := new(net.Dialer).DialContext(ctx, "tcp", target)
	if err != nil {
		return
	}
	defer server.Close()
	ctx, end := context.WithCancel(ctx)
	defer end()
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from)
		end()
	}
	go pass(server, client)
	go pass(client, server)
	<-ctx.Done()
}
