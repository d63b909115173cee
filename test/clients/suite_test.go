//go:build clients && linux

// Package clients_test runs the code in docs/clients.md against real agents and memcached. hack/clients.sh
// gives it a network of its own, whose DNS server the suite runs.
package clients_test

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/clients"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// The DNS domains of the caches in the docs. Both lead to the same members.
const (
	sessionsDomain = "sessions-members.shop.svc.cluster.local"
	chunksDomain   = "chunks-members.mimir.svc.cluster.local"
)

// nameServer is the one in testdata/resolv.conf.
const nameServer = "127.0.53.1"

func TestClients(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(20 * time.Millisecond)
	RunSpecs(t, "Clients")
}

var _ = BeforeSuite(func() {
	Expect(os.ReadFile("/etc/resolv.conf")).To(BeEquivalentTo("nameserver "+nameServer+"\n"), "run this suite with make test-clients")
	agentpod.Program, routerpod.Program = agentpod.Build(false), agentpod.BuildCommand("router", false)
	startDNS()
})

func startDNS() {
	args := []string{"--no-daemon", "--conf-file=/dev/null", "--no-resolv", "--no-hosts", "--local=/#/", "--bind-interfaces", "--listen-address=" + nameServer}
	for _, domain := range []string{sessionsDomain, chunksDomain} {
		for index := range size {
			name := memberName(index, domain)
			args = append(args, "--host-record="+name+","+memberIP(index), fmt.Sprintf("--srv-host=_memcached._tcp.%s,%s,%d", domain, name, cachePort))
		}
	}
	session, err := gexec.Start(exec.CommandContext(context.Background(), "dnsmasq", args...), GinkgoWriter, GinkgoWriter)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(func() { session.Kill().Wait() })
	Eventually(net.DefaultResolver.LookupHost).WithArguments(context.Background(), memberName(0, sessionsDomain)).Should(ConsistOf(memberIP(0)))
}

var (
	withTLS   = slices.DeleteFunc(slices.Clone(clients.All), func(c clients.Client) bool { return c.TLS == "" })
	withRetry = slices.DeleteFunc(slices.Clone(clients.All), func(c clients.Client) bool { return c.Retry == "" })
)
