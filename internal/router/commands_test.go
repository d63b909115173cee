package router_test

import (
	"context"
	"debug/buildinfo"
	"debug/elf"
	"encoding/base64"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

var _ = Describe("The router's program", func() {
	It("is static, has nothing of Kubernetes, and says what its command line lacks", func(ctx context.Context) {
		Expect(exec.CommandContext(ctx, shipped, "--version").Output()).To(ContainSubstring("memcached-router"))
		output, err := exec.CommandContext(ctx, shipped, "--port=1").CombinedOutput()
		Expect(err).To(HaveOccurred())
		Expect(output).To(ContainSubstring("--keys-dir"))
		program, err := elf.Open(shipped)
		Expect(err).NotTo(HaveOccurred())
		defer program.Close()
		Expect(program.ImportedLibraries()).To(BeEmpty())
		Expect(buildinfo.ReadFile(shipped)).To(HaveField("Deps", HaveEach(HaveField("Path", Not(ContainSubstring("k8s.io"))))))
	})
})

func tokenOf(c conversation, key string) uint64 {
	GinkgoHelper()
	token, err := strconv.ParseUint(strings.TrimPrefix(c.say("mg " + key + " c")[0], "HD c"), 10, 64)
	Expect(err).NotTo(HaveOccurred())
	return token
}

var _ = Describe("The router", func() {
	It("spreads keys, counts them by member, and sums, flushes and refuses as one memcached", func() {
		serve(3)
		plain.Fill(router.Address(), "item", 3000, 10)
		for i := range 3 {
			member := cache.Member(i)
			held := member.Access().Stat(member.Address(), "curr_items")
			Expect(held).To(BeNumerically("~", 1000, 100))
			Expect(router.Metric(fmt.Sprintf(`memcached_router_requests_total{kind="write",member="%d"}`, i))).To(BeEquivalentTo(held))
		}
		Expect(plain.Count(router.Address(), "item", 0, 4000, 10)).To(Equal(3000))
		Expect(router.Metric(`memcached_router_requests_total{kind="read"`)).To(BeEquivalentTo(4000))
		Expect(router.Metric("memcached_router_hits_total")).To(BeEquivalentTo(3000))
		Expect(router.Metric("memcached_router_request_duration_seconds_count")).To(BeEquivalentTo(7000))
		Expect(router.Metric("memcached_router_member_up")).To(BeEquivalentTo(3))

		c := connect(router.Address())
		Expect(c.say("stats")).To(ContainElements("STAT curr_items 3000", "STAT limit_maxbytes "+strconv.Itoa(3*64<<20), "STAT pointer_size 64"))
		Expect(c.say("version")).To(Equal(connect(startBare(newest)).say("version")))
		Expect(c.say("shutdown", "lru_crawler disable", "cache_memlimit 1", "watch", "stats reset")).To(
			And(HaveLen(5), HaveEach(ContainSubstring("administrative"))))
		Expect(c.say(set("before", "1"), "flush_all", "get before item1 item2 item3")).To(Equal([]string{"STORED", "OK", "END"}))
	})

	It("gives tokens that match on no other memcached, be it another pod's or a restarted one", func() {
		serve(1)
		c := connect(router.Address())
		c.say(set("key", "first"))
		token := tokenOf(c, "key")
		Expect(token).To(BeNumerically("<", uint64(1<<53)))
		swap := fmt.Sprintf("cas key 0 0 3 %d\r\nold", token)

		cache.Member(0).Crash()
		cache.MoveTo(cache.Member(0).Start())
		Expect(c.say(set("key", "second"))).To(Equal([]string{"STORED"}))
		Expect(c.say(swap)).To(Equal([]string{"EXISTS"}))
		cache.MoveTo(cache.StartMembers(newest, 1)...)
		Expect(c.say(set("key", "third"), swap)).To(Equal([]string{"STORED", "EXISTS"}))
	})

	It("misses and fails in the protocol where there is no member", func() {
		cache.Serve(nil, router)
		Expect(connect(router.Address()).say("get a", set("a", "1"), "flush_all")).To(Equal([]string{"END", "NOT_STORED", "SERVER_ERROR a member does not answer"}))
	})

	It("allocates nothing for a warm get or set", func() {
		router.Program = shipped
		serve(2)
		const rounds = 10000
		c := connect(router.Address())
		var sets []string
		for i := range 100 {
			sets = append(sets, set(fmt.Sprint("key", i), "value"))
		}
		mallocs := func() float64 {
			for i := range rounds {
				// crypto/tls allocates for each read from an agent, however many replies that brings.
				if i%100 == 0 {
					c.say(sets...)
				}
				c.say(fmt.Sprint("get key", i%100), fmt.Sprint("mg key", i%100, " v"))
			}
			return router.Metric("go_memstats_mallocs_total")
		}
		// The handshake of the connection for traces is part of warming up.
		Eventually(func() int64 {
			c.say("get key1")
			return cache.Curve().SampledReads
		}).ShouldNot(BeZero())
		// How many reads there are depends on timing, so the best of three runs counts. An allocation for each
		// get, mg or set would add as many as there are rounds to every run.
		warm, first, second, third := mallocs(), mallocs(), mallocs(), mallocs()
		Expect(min(first-warm, second-first, third-second)).To(BeNumerically("<", rounds))
	})
})

var _ = realmemcached.DescribeEach("With the connection that all clients share, the router", func(program string) {
	It("lets no value or key be read as a command or a reply", func() {
		cache.Serve(cache.StartMembers(program, 1), router)
		c := connect(router.Address())
		c.say(set("victim", "1"))
		const value = "delete victim"
		for _, flags := range []string{
			"!", "E1", "x", "v", "t", "R1", "D1", "J1", "u h l f", "N-1", "T-1", "T99999999999", "F99999999999", "I", "MA N0", "Mx", "q q", "Pa Lb",
			"O" + strings.Repeat("o", 31), "O" + strings.Repeat("o", 32), "O", "b", "c k s q I F1 T1 N1 C1 E1 MS Oo v t u h l f", "cx kx sx Ix", "C-1", "C0",
		} {
			c.say(fmt.Sprintf("ms other %d %s\r\n%s", len(value), flags, value))
			Expect(c.say("get victim")).To(Equal(hit("victim", "1")), "after the flags %s", flags)
		}
		key := base64.StdEncoding.EncodeToString([]byte("a\r\nEN\r\nb"))
		Expect(c.say("ms "+key+" 1 b\r\n9", "ma "+key+" b", "mg "+key+" b k v", "me "+key+" b b", "get victim")).To(Equal(slices.Concat(
			[]string{"HD", "HD", "VA 2 k" + key + " b", "10", "CLIENT_ERROR bad command line format"}, hit("victim", "1"))))
		// As in memcached 1.6.45, this delete takes its key for a noreply too.
		Expect(c.say(set("noreply", "1"), "delete noreply", "touch noreply 0")).To(Equal([]string{"STORED", "NOT_FOUND"}))
		Expect(router.Metric("memcached_router_errors_total")).To(BeZero())
	})

	It("reads items back from extstore", func() {
		member := cache.NewMember(program)
		member.Settings.ExtraArgs = []string{"--extended=ext_page_size=8,ext_wbuf_size=2,ext_item_size=512,ext_item_age=0,ext_max_sleep=10000," +
			"ext_path=" + filepath.Join(GinkgoT().TempDir(), "extstore") + ":64m"}
		member.Settings.MemoryMiB = 8
		cache.Serve([]*routerpod.Pod{member.Start()}, router)
		access := member.Access()
		for round := 0; access.Stat(member.Address(), "extstore_objects_written") < 500; round++ {
			Expect(round).To(BeNumerically("<", 200))
			plain.Fill(router.Address(), fmt.Sprint("item", round, ":"), 100, 10000)
		}
		Expect(plain.Count(router.Address(), "item0:", 0, 100, 10000)).To(BeNumerically(">", 0))
		Expect(access.Stat(member.Address(), "get_extstore")).To(BeNumerically(">", 0))
	})
})
