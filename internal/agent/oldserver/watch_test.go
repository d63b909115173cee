package oldserver

import (
	"fmt"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestOldServer(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Old server")
}

var _ = Describe("A watcher that has known a connection by its pings", func() {
	const own, other = "tcp:10.0.0.1:40000", "tcp:10.0.0.2:40000"
	var w *watcher
	var now time.Time

	use := func(key string) {
		w.noteLine(now, fmt.Appendf(nil, "ts=1.0 gid=1 type=item_get key=%s status=not_found clsid=0 cfd=30 size=0", key))
	}
	poll := func(times int, address string) {
		conns := map[string]string{}
		if address != "" {
			conns["30:addr"] = address
		}
		for range times {
			now = now.Add(pollPeriod)
			w.notePoll(now, conns, true)
		}
	}

	BeforeEach(func() {
		w = newWatcher(Server{Cache: "uid"}, now)
		for range 3 {
			use(w.server.pingKey())
			poll(1, own)
		}
	})

	DescribeTable("and then misses them and the log of connections", func(address string, writers int) {
		poll(pingPolls+1, address)
		use("item")
		poll(pingPolls, address)
		Expect(w.writers).To(HaveLen(writers))
	},
		Entry("takes the same connection for its own", own, 0),
		Entry("blames the next one with that descriptor", other, 1),
		Entry("blames one that no poll has seen", "", 1),
	)
})
