package proxy_test

import (
	"fmt"
	"io"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func item(key, value string) string {
	return fmt.Sprintf("VALUE %s 0 %d\r\n%s\r\n", key, len(value), value)
}

var _ = Describe("The proxy", func() {
	const bufferBytes, end = 8 << 20, "END\r\n"
	var m *member
	BeforeEach(func() { m = startProxy(bufferBytes) })

	It("joins gets, and gives each client its own part of the reply, however that is cut up", func() {
		client := m.connect()
		client.send("get a b\r\nget c\r\nget d\r\n")
		m.memcached.expect("get a b c d\r\n")
		for _, char := range item("b", "END\r\n") + item("d", "4") + end {
			m.memcached.send(string(char))
		}
		client.expect(item("b", "END\r\n") + end + end + item("d", "4") + end)
	})

	It("answers in the order of the requests, whichever way is quicker", func() {
		client := m.connect()
		client.send("incr a 1\r\nget b\r\nmn\r\n")
		answer := m.awaitRequest("incr a 1\r\n")
		m.memcached.expect("get b\r\n")
		m.memcached.send(end)
		answer("2\r\n")
		client.expect("2\r\n" + end + "MN\r\n")
	})

	It("sends a read the way of the write before it, and holds a write back for the read before it", func() {
		client := m.connect()
		client.send("delete a\r\nget a\r\n")
		m.awaitRequest("delete a\r\n")("DELETED\r\n")
		m.awaitRequest("get a\r\n")(end)
		client.expect("DELETED\r\n" + end)

		client.send("get a\r\ndelete a\r\n")
		m.memcached.expect("get a\r\n")
		Consistently(m.requests, 100*time.Millisecond).ShouldNot(Receive())
		m.memcached.send(end)
		m.awaitRequest("delete a\r\n")("NOT_FOUND\r\n")
		client.expect(end + "NOT_FOUND\r\n")
	})

	DescribeTable("passes on nothing of a reply that does not fit, and asks the agent", func(reply string) {
		client := m.connect()
		client.send("get a\r\n")
		m.memcached.expect("get a\r\n")
		m.memcached.send(reply)
		m.awaitRequest("get a\r\n")(item("a", "right") + end)
		client.expect(item("a", "right") + end)
	},
		Entry("another key's value", item("b", "wrong")+end),
		Entry("a value of another size", "VALUE a 0 2\r\nwrong\r\n"+end),
		Entry("another command's reply", "STORED\r\n"),
	)

	It("gives the right to renew an item only once the primary's agent has passed that on", func() {
		client := m.connect()
		client.send("mg a v\r\ndelete a\r\n")
		m.memcached.expect("mg a v\r\n")
		m.memcached.send("VA 1 X W\r\n1\r\n")
		m.awaitRequest("mg a v\r\n")("VA 1 Z X\r\n1\r\n")
		m.awaitRequest("delete a\r\n")("DELETED\r\n")
		client.expect("VA 1 X W\r\n1\r\nDELETED\r\n")
	})

	It("asks again for a value that came before its client had room", func() {
		client, large := m.connect(), strings.Repeat("v", 1_000_000)+"\r\n"
		client.send("incr first 1\r\n" + strings.Repeat("mg a v\r\n", 5))
		answer := m.awaitRequest("incr first 1\r\n")
		m.memcached.expect(strings.Repeat("mg a v\r\n", 5))
		m.memcached.send(strings.Repeat("VA 1000000\r\n"+large, 5))
		client.send("mn\r\n")
		time.Sleep(100 * time.Millisecond)
		answer("2\r\n")

		// This outlasts the spec, and the next one changes m.
		server := m.memcached
		go func() {
			for {
				if _, err := server.reader.ReadString('\n'); err != nil {
					return
				}
				_, _ = io.WriteString(server, "VA 1000000 Z\r\n"+large)
			}
		}()
		client.expect("2\r\n")
		var header string
		for range 5 {
			header, _ = client.reader.ReadString('\n')
			client.expect(large)
		}
		Expect(header).To(Equal("VA 1000000 Z\r\n"), "the last is that of the second read")
		client.expect("MN\r\n")
	})

	It("applies what a client sent before it hung up, ahead of the next that its host sends", func() {
		leaving := m.connect()
		leaving.send("get a\r\ndelete a\r\n")
		m.memcached.expect("get a\r\n")
		Expect(leaving.Close()).To(Succeed())
		time.Sleep(50 * time.Millisecond)
		m.connect().send("incr a 1\r\n")
		Consistently(m.requests, 100*time.Millisecond).ShouldNot(Receive())
		m.memcached.send(end)
		m.awaitRequest("delete a\r\n")
		m.awaitRequest("incr a 1\r\n")
	})

	It("drains a connection only between its requests", func() {
		client := m.connect()
		client.send("incr a 1\r\n")
		answer := m.awaitRequest("incr a 1\r\n")
		m.proxy.Drain()
		answer("2\r\n")
		Expect(io.ReadAll(client.reader)).To(BeEquivalentTo("2\r\n"))
		Expect(m.proxy.IsDrained()).To(BeFalse())
		Expect(client.Close()).To(Succeed())
		Eventually(m.proxy.IsDrained).Should(BeTrue())
	})
})
