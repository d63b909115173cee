package memcached_test

import (
	"math/rand/v2"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/memcached"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

var _ = Describe("Settings", func() {
	It("count items, the program and connections in the footprint", func() {
		Expect(memcached.Settings{MemoryMiB: 1024, MaxConnections: 1024}.FootprintMiB()).To(BeEquivalentTo(1195 + 56 + 48))
	})

	It("derive the most item memory that fits a limit", func() {
		property.Check(2000, func(random *rand.Rand) {
			settings := memcached.Settings{MaxConnections: 25 + random.Int32N(10000)}
			limit := 600 + random.Int64N(100000)
			settings.MemoryMiB = settings.MemoryThatFitsMiB(limit)
			Expect(settings.FootprintMiB()).To(BeNumerically("<=", limit))
			settings.MemoryMiB++
			Expect(settings.FootprintMiB()).To(BeNumerically(">", limit))
		})
	})

	DescribeTable("start real memcached at the edges of what is allowed",
		func(threads int32, itemBytes int64) {
			for _, program := range realmemcached.Programs() {
				settings := memcached.Settings{
					Port: realmemcached.FreePort(), Threads: threads, MaxConnections: memcached.MinConnections(threads),
					MaxItemBytes: memcached.RoundItemSize(itemBytes),
				}
				settings.MemoryMiB = settings.MinMemoryMiB()
				realmemcached.Start(program, settings.Port, settings.Args()...)
				client := memcache.New(realmemcached.Address(settings.Port))
				Expect(client.Set(&memcache.Item{Key: "k", Value: []byte("v")})).To(Succeed())
			}
		},
		Entry("the smallest", int32(1), 512*memcached.KiB),
		Entry("the most threads", int32(64), memcached.MiB),
		Entry("an item size in decimal units", int32(4), int64(5_000_000)),
	)
})

var _ = Describe("Extra arguments", func() {
	DescribeTable("pass",
		func(args ...string) { Expect(memcached.CheckExtraArgs(args)).To(BeNil()) },
		Entry("none"),
		Entry("joined flags", "-vvC"),
		Entry("values, attached and apart", "-R40", "-f", "1.1", "--listen-backlog=64", "--protocol", "ascii"),
		Entry("a value that looks like a flag", "-D", "-p"),
		Entry("extended options", "-o", "modern,idle_timeout=60,ssl_min_version=tlsv1.3"),
		Entry("UDP turned off", "-U", "0", "-U0", "--udp-port=0"),
		Entry("a flag of a later release", "--frobnicate=1"),
	)

	DescribeTable("are refused, with the fix",
		func(index int, fix string, args ...string) {
			Expect(memcached.CheckExtraArgs(args)).To(And(HaveField("Index", index), HaveField("Reason", ContainSubstring(fix))))
		},
		Entry("a flag of the spec", 1, "spec.memory", "-v", "-m", "64"),
		Entry("one with its value in the same entry", 0, "spec.memory", "-m 64"),
		Entry("one behind another", 0, "spec.containerPort", "-vp1"),
		Entry("one cut short", 0, "spec.threads", "--thr=2"),
		Entry("a listener", 0, "opens a listener", "--listen=0.0.0.0:1"),
		Entry("UDP", 0, "opens a UDP listener", "-U", "11211"),
		Entry("SASL", 0, "only with spec.router", "-S"),
		Entry("a daemon", 0, "remove it", "-d"),
		Entry("an extended option of the spec", 0, "ssl_verify_mode", "-o", "modern,ssl_verify_mode=0"),
		Entry("two words in one entry", 0, "two entries", "-o modern"),
		Entry("a missing value", 1, "needs a value", "-v", "-o"),
		Entry("a stray word", 0, "neither a flag", "modern"),
		Entry("the end of flags", 0, "neither a flag", "--"),
	)

	It("never let a listener through, whatever comes before it", func() {
		property.Check(1000, func(random *rand.Rand) {
			var args []string
			for range random.IntN(4) {
				args = append(args, property.Pick(random, []string{"-v"}, []string{"-o", "modern"}, []string{"-R", "-l"}, []string{"--new"})...)
			}
			args = append(args, property.Pick(random, "-l:1", "-Cl:1", "--listen=:1", "--list=:1", "--u=1", "-s/tmp/s"))
			Expect(memcached.CheckExtraArgs(args)).To(HaveField("Index", len(args)-1), "%q", args)
		})
	})
})
