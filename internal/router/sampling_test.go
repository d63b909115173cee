package router_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/internal/traffic"
	"github.com/example/memcached-operator/test/support/routerpod"
)

var _ = Describe("Three routers' samples", func() {
	var clients []conversation

	BeforeEach(func() {
		members := []*routerpod.Pod{cache.NewMember(newest), cache.NewMember(newest)}
		for _, member := range members {
			member.Settings.MemoryMiB = 8
			member.Start()
		}
		cache.Serve(members, router, cache.NewRouter(), cache.NewRouter())
		clients = nil
		for _, router := range cache.Routers {
			clients = append(clients, connect(router.Address()))
		}
	})

	It("name a key that has 1% of the requests among a million, and show it to nobody else", func() {
		const hot = "user:celebrity"
		clients[0].say(set(hot, strings.Repeat("v", 1000)))
		random := rand.New(rand.NewPCG(1, 2))
		for began := time.Now(); time.Since(began) < 6*time.Second; time.Sleep(time.Millisecond) {
			for _, c := range clients {
				line := "get"
				for range 100 {
					if random.IntN(100) == 0 {
						line += " " + hot
					} else {
						line += fmt.Sprint(" page:", random.IntN(1_000_000))
					}
				}
				c.say(line)
			}
		}
		top, home := cache.Top(traffic.Grouping{Delimiter: ":"}), table.Placement{Size: 2}.Home(table.Hash([]byte(hot)))
		first := top.Keys[0]
		Expect(first).To(And(HaveField("Name", BeEquivalentTo(hot)), HaveField("Member", BeEquivalentTo(home)), HaveField("Hits", BeNumerically("~", first.Reads))))
		Expect(first.Requests / top.All.Requests).To(BeNumerically("~", 0.01, 0.005))
		Expect(first.Bytes / first.Requests).To(BeNumerically("~", 1050, 50))
		Expect(top.Keys[1].Requests).To(BeNumerically("<", first.Requests/5))
		Expect(top.Prefixes).To(HaveExactElements(HaveField("Name", BeEquivalentTo("page:")), HaveField("Name", BeEquivalentTo("user:"))))
		Expect(top.Clients).To(ConsistOf(HaveField("Name", BeEquivalentTo("127.0.0.1"))))
		Expect(cache.Top(traffic.Grouping{Prefix: []byte("user:")}).Keys).To(HaveLen(1))

		Expect(router.Metric(fmt.Sprintf(`memcached_router_hottest_key_share{member="%d"}`, home))).To(BeNumerically("~", 0.02, 0.015))
		for _, pod := range []*routerpod.Pod{router, cache.Member(0)} {
			Expect(pod.Metrics()).NotTo(ContainSubstring("celebrity"))
			Expect(string(pod.Log.Contents())).NotTo(ContainSubstring("celebrity"))
		}
	})

	It("give no advice at first, and then the size that a working set needs", func() {
		advice, whyNot := cache.Curve().Advise()
		Expect(advice).To(BeNil())
		Expect(whyNot).To(ContainSubstring("too little traffic"))

		// These take 27 MiB of the 16 that there are.
		random, value, turn := rand.New(rand.NewPCG(1, 2)), strings.Repeat("v", 5000), 0
		Eventually(func() int {
			for range 500 {
				key := fmt.Sprint("key", random.IntN(5000))
				if turn++; clients[turn%3].say("mg " + key + " v")[0] == "EN" {
					clients[(turn+1)%3].say(set(key, value))
				}
			}
			if curve := cache.Curve(); curve.Reads > 15_000 {
				if advice, _ := curve.Advise(); advice != nil {
					return advice.Members
				}
			}
			return 0
		}).Should(Equal(4))
		Expect(cache.Member(0).Metric("memcached_sizing_advised_members")).To(BeEquivalentTo(4))
		Expect(cache.Member(0).Metric(`memcached_sizing_hit_ratio{factor="0.5"}`)).To(BeNumerically("~", 0.3, 0.05))
		Expect(cache.Member(1).Metrics()).NotTo(ContainSubstring("memcached_sizing"))
	})
})
