package contract_test

import (
	"io"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
)

var _ = Describe("The command lines of a routed cache", func() {
	dirs := contract.PodDirs{PodDir: "/pod", KeysDir: "/keys", StateDir: "/state"}

	It("leave out the defaults, and read back", func() {
		config := contract.DefaultRouterConfig()
		config.Port, config.PodDirs = 11211, dirs
		Expect(config.Args()).To(Equal([]string{"--keys-dir=/keys", "--pod-dir=/pod", "--port=11211", "--state-dir=/state"}))
		Expect(3*config.DrainDelay + config.Linger).To(BeNumerically("<", contract.RouterGracePeriod))
		config.TLSDir, config.PlaintextPort, config.Linger = "/tls", 11212, time.Second
		Expect(contract.ParseRouterArgs(config.Args(), io.Discard)).To(Equal(config))

		agent := contract.DefaultAgentConfig()
		agent.Command, agent.Port, agent.RunDir, agent.Routed = []string{"memcached"}, 11211, "/run", contract.RoutedConfig{PodDirs: dirs, TLS: true}
		Expect(contract.ParseAgentArgs(agent.Args(), io.Discard)).To(Equal(agent))
		agent.AuthDir = "/auth"
		_, err := contract.ParseAgentArgs(agent.Args(), io.Discard)
		Expect(err).To(MatchError(ContainSubstring("--auth-dir")))
	})

	It("give a router room for the largest item, and the same room up to 8 MiB", func() {
		Expect(contract.RouterBufferMiB(8 << 20)).To(Equal(contract.DefaultRouterConfig().BufferMiB))
		Expect(contract.RouterConfig{BufferMiB: contract.RouterBufferMiB(8<<20 + 1)}.MaxValueBytes()).To(BeNumerically(">", 8<<20))
	})
})
