package contract_test

import (
	"io"
	"math/rand/v2"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/property"
)

var _ = Describe("A key's placement", func() {
	DescribeTable("never changes", func(key string, hash uint64, homes []int) {
		Expect(contract.HashKey([]byte(key))).To(Equal(hash))
		for i, members := range []int{0, 1, 2, 3, 10, 1000} {
			Expect(contract.Home(hash, members)).To(Equal(homes[i]))
		}
	},
		Entry(nil, "a", uint64(0xd24ec4f1a98c6e5b), []int{-1, 0, 1, 1, 8, 894}),
		Entry(nil, "session:42", uint64(0xa9dfcbf1d0f2fa7b), []int{-1, 0, 1, 1, 6, 13}),
		Entry(nil, ":1:django.contrib.sessions", uint64(0x872c544b7584038e), []int{-1, 0, 0, 2, 2, 853}),
		Entry(nil, "user/1000/profile", uint64(0x3ce6bad6935443fc), []int{-1, 0, 1, 1, 3, 109}),
	)

	It("changes only to the member that is added", func() {
		property.Check(1000, func(random *rand.Rand) {
			hash, members := random.Uint64(), 1+random.IntN(20)
			Expect(contract.Home(hash, members+1)).To(BeElementOf(contract.Home(hash, members), members))
		})
	})
})

var _ = DescribeTable("A table that no pod can follow", func(table contract.Table, fault string) {
	Expect(table.Check()).To(MatchError(ContainSubstring(fault)))
},
	Entry(nil, contract.Table{Phase: contract.Settled}, "epoch"),
	Entry(nil, contract.Table{Epoch: 1}, "phase"),
	Entry(nil, contract.Table{Epoch: 1, Phase: contract.Settled, Next: []contract.Pod{{}}}, "next members"),
	Entry(nil, contract.Table{Epoch: 1, Phase: contract.Move, Next: []contract.Pod{{UID: "a", IP: "a.example"}}}, "IP address"),
	Entry(nil, contract.Table{
		Epoch: 1, Phase: contract.Move, Members: []contract.Pod{{}, {UID: "a", IP: "::1"}}, Next: []contract.Pod{{UID: "a", IP: "::1"}},
	}, "cannot change its index from 1 to 0"),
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
