//go:build e2e && linux

package e2e_test

import (
	"context"
	"net"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/clients"
	. "github.com/example/memcached-operator/test/support/harness"
)

// byIP replaces the names in a binding, since a client's resolver is the host's and not the cluster's.
func byIP(ctx context.Context, binding clients.Binding) clients.Binding {
	GinkgoHelper()
	addresses := strings.Split(string(binding["servers"]), ",")
	for index, address := range addresses {
		host, port, err := net.SplitHostPort(address)
		Expect(err).NotTo(HaveOccurred())
		ips, err := net.DefaultResolver.LookupHost(ctx, host)
		Expect(ips, err).NotTo(BeEmpty())
		addresses[index] = net.JoinHostPort(ips[0], port)
	}
	binding["servers"] = []byte(strings.Join(addresses, ","))
	return binding
}

var _ = Describe("Django's sessions, with the retry recipe of the docs,", Label("clients"), func() {
	It("keep every login and every logout through a rollout with handover", Label("soak"), func(ctx context.Context) {
		cache := newWarmCache(3, false, "threads: 4")
		binding := byIP(ctx, Get(SecretNamed(cache.Namespace, cache.Status.Binding.Name)).Data)
		load := clients.DjangoSessions.Build(clients.Options{Retry: true}).NewLoad(binding, 5*time.Minute)
		load.Start()
		cache.changing("threads: 2")()
		load.Stop()

		result := load.Result()
		AddReportEntry("Sessions", result)
		Expect(result.Stale).To(BeZero(), "logouts or changes were undone")
		Expect(result.Errors).To(BeEmpty())
		Expect(result.Misses).To(BeZero(), "sessions were lost")
	})
})
