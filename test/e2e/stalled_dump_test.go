//go:build e2e && linux

package e2e_test

import (
	"bufio"
	"context"
	"io"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

var _ = Describe("A client that stops reading a dump", func() {
	It("costs the next handover no item", func(ctx context.Context) {
		// Their dump is larger than the sockets' buffers.
		const items, itemBytes = 300_000, 10
		cache := newWarmCache(1, false, "image: "+newImage)
		address := cache.addresses[0]
		Eventually(plain.Ping).WithArguments(address).Should(Succeed())
		plain.Fill(address, "dumped", items, itemBytes)

		conn, err := plain.Dial(ctx, "tcp", address)
		Expect(err).NotTo(HaveOccurred())
		defer conn.Close()
		dump := bufio.NewReader(conn)
		// memcached refuses a dump during a crawl of its own.
		Eventually(func() (string, error) {
			Expect(io.WriteString(conn, "lru_crawler metadump all\r\n")).Error().NotTo(HaveOccurred())
			return dump.ReadString('\n')
		}).Should(Or(HavePrefix("key="), Equal("OK\r\n")))
		Consistently(plain.Stat, 2*time.Second).WithArguments(address, "lru_crawler_running").ShouldNot(BeZero())

		cache.expectWarmThrough(false, cache.replacing(evict))
		Expect(plain.Count(address, "dumped", 0, items, itemBytes)).To(Equal(items))
	})
})
