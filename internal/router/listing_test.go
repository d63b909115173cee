package router_test

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/realmemcached"
)

// list returns a listing's lines before its last, and that.
func (c conversation) list(command string) (lines []string, last string) {
	GinkgoHelper()
	for c.send(command + "\r\n"); ; lines = append(lines, last) {
		line, err := c.replies.ReadString('\n')
		Expect(err).NotTo(HaveOccurred())
		if last = strings.TrimRight(line, "\r\n"); !regexp.MustCompile(`^(key=|mg |ITEM )`).MatchString(last) {
			return lines, last
		}
	}
}

var _ = realmemcached.DescribeEach("A listing through the router", func(program string) {
	const items = 5000
	expectEachOnce := func(c conversation, command, form, end string) {
		GinkgoHelper()
		lines, last := c.list(command)
		listed := map[string]bool{}
		for _, line := range lines {
			_, rest, _ := strings.Cut(line, "item")
			number, _, _ := strings.Cut(rest, " ")
			listed[number] = true
		}
		Expect([]int{len(lines), len(listed)}).To(HaveEach(items))
		Expect(lines[0]).To(MatchRegexp(form))
		Expect(last).To(Equal(end))
	}

	It("has every member's keys once, in each form, also in a move and just after it", func() {
		members := cache.StartMembers(program, 2)
		cache.Serve(members, router)
		plain.Fill(router.Address(), "item", items, 10)
		c := connect(router.Address())
		expectEachOnce(c, "lru_crawler metadump all", `^key=item\d+ exp=-1 la=\d+ cas=\d+ fetch=no cls=1 size=\d+`, "END")
		lines, _ := c.list("lru_crawler metadump 1,2")
		Expect(lines).To(ContainElement(MatchRegexp(fmt.Sprintf("^key=item7 .* cas=%d ", tokenOf(c, "item7")))))
		cache.BeginMove(append(members, cache.StartMembers(program, 1)...)...)
		expectEachOnce(c, "lru_crawler mgdump hash", `^mg item\d+$`, "EN")
		cache.EndMove()
		expectEachOnce(c, "stats cachedump 1 0", `^ITEM item\d+ \[10 b; 0 s\]$`, "END")
		lines, _ = c.list("stats cachedump 1 7")
		Expect(lines).To(HaveLen(7))
		Expect(c.say("stats cachedump 2 0", "flush_all", "lru_crawler metadump hash")).To(Equal([]string{"END", "OK", "END"}))
	})

	It("is never shown as whole without a member", func() {
		cache.Serve(cache.StartMembers(program, 2), router)
		cache.Member(1).Crash()
		Expect(connect(router.Address()).say("lru_crawler metadump all")).To(ConsistOf(HavePrefix("SERVER_ERROR a member does not answer")))
	})
})

var _ = It("A listing that is being read outlasts the move of its member, whose pod waits for it", func() {
	const items = 300_000
	serve(1)
	plain.Fill(router.Address(), "item", items, 1)
	c, old := connect(router.Address()), cache.Member(0)
	c.send("lru_crawler metadump all\r\nmn\r\n")
	Expect(c.replies.ReadString('\n')).To(HavePrefix("key="))
	old.Terminate()
	cache.MoveTo(cache.StartMembers(newest, 1)...)
	Consistently(old.Exited, time.Second).ShouldNot(BeClosed())
	rest := c.hear()
	Expect(rest[items-1:]).To(Equal([]string{"END"}))
	Eventually(old.Exited).Should(BeClosed())
})
