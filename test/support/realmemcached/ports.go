package realmemcached

import (
	"context"
	"net"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"k8s.io/utils/lru"
)

// recentPorts are those that FreePort has returned. Until one is bound, the kernel may offer it again.
var recentPorts = lru.New(1000)

// FreePort returns a port that nothing listens on, and that none of the latest calls returned.
func FreePort() int32 {
	GinkgoHelper()
	for {
		listener, err := new(net.ListenConfig).Listen(context.Background(), "tcp", "127.0.0.1:0")
		Expect(err).NotTo(HaveOccurred())
		port := int32(listener.Addr().(*net.TCPAddr).AddrPort().Port())
		_, repeated := recentPorts.Get(port)
		recentPorts.Add(port, nil)
		Expect(listener.Close()).To(Succeed())
		if !repeated {
			return port
		}
	}
}
