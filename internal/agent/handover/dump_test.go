package handover_test

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// A dump of this many long keys is larger than the sockets' buffers.
const dumpedItems = 60_000

var dumpedPrefix = strings.Repeat("k", 200)

// beginStream sends a command whose reply goes on and on, and reads only its first line.
func beginStream(ctx context.Context, pod *agentpod.Pod, command string) *bufio.Reader {
	GinkgoHelper()
	conn, err := plain.Dial(ctx, "tcp", pod.Address())
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(conn.Close)
	stream := bufio.NewReader(conn)
	// memcached refuses a dump during a crawl of its own.
	Eventually(func() (string, error) {
		Expect(io.WriteString(conn, command+"\r\n")).Error().NotTo(HaveOccurred())
		return stream.ReadString('\n')
	}).ShouldNot(HavePrefix("BUSY"))
	return stream
}

func stallDump(ctx context.Context, pod *agentpod.Pod, dump string) *bufio.Reader {
	GinkgoHelper()
	stream := beginStream(ctx, pod, "lru_crawler "+dump)
	Consistently(plain.Stat, 500*time.Millisecond, 50*time.Millisecond).WithArguments(pod.Address(), "lru_crawler_running").ShouldNot(BeZero())
	return stream
}

// readSlowly would take minutes over a dump.
func readSlowly(stream *bufio.Reader) {
	for range time.Tick(10 * time.Millisecond) {
		if _, err := stream.Discard(1000); err != nil {
			return
		}
	}
}

// keepWriting stores new keys through each worker thread until memcached stops. The function that it
// returns waits for that, and gives the keys that were acknowledged.
func keepWriting(pod *agentpod.Pod) (acknowledged func() []string) {
	var writers sync.WaitGroup
	keys := make([][]string, pod.Settings.Threads)
	for writer := range keys {
		client := plain.Client(pod.Address())
		writers.Go(func() {
			for range time.Tick(time.Millisecond) {
				key := fmt.Sprint("written", writer, ":", len(keys[writer]))
				if client.Set(&memcache.Item{Key: key}) != nil {
					return
				}
				keys[writer] = append(keys[writer], key)
			}
		})
	}
	return func() []string {
		writers.Wait()
		return slices.Concat(keys...)
	}
}

func filledPair(program string) (old, next *agentpod.Pod) {
	GinkgoHelper()
	old = first(cache.Pod(program))
	plain.Fill(old.Address(), dumpedPrefix, dumpedItems, 10)
	return old, cache.Pod(program)
}

func expectWarmByFile(old, next *agentpod.Pod) {
	GinkgoHelper()
	acknowledged := keepWriting(old)
	outcome := replace(old, next)
	AddReportEntry("pause", outcome.Pause, ReportEntryVisibilityFailureOrVerbose)
	// Had the agent given up waiting for the client, the path would be by items.
	Expect(outcome).To(And(HaveField("Result", contract.Warm), HaveField("Path", contract.ByFile)))
	Expect(plain.Count(next.Address(), dumpedPrefix, 0, dumpedItems, 10)).To(Equal(dumpedItems))
	keys := acknowledged()
	Expect(keys).NotTo(BeEmpty())
	Expect(plain.Client(next.Address()).GetMulti(keys)).To(HaveLen(len(keys)))
}

var _ = realmemcached.DescribeEach("A watch that is not read", func(program string) {
	It("costs a handover nothing", func(ctx context.Context) {
		old, next := filledPair(program)
		beginStream(ctx, old, "watch fetchers mutations")
		Eventually(func() int64 {
			plain.Count(old.Address(), dumpedPrefix, 0, dumpedItems, 10)
			return plain.Stat(old.Address(), "log_watcher_skipped")
		}).ShouldNot(BeZero())
		expectWarmByFile(old, next)
	})
})

// cuttingOff are the releases whose dumps can be cut off: the default, and when soaking an earlier one too.
func cuttingOff() []string {
	if property.Soaking() {
		return []string{middle, newest}
	}
	return []string{newest}
}

var _ = DescribeTableSubtree("A dump", bulky, realmemcached.CrossVersion, func(dump string) {
	It("that is not read is cut off by a handover, which is warm", func(ctx context.Context) {
		for _, program := range cuttingOff() {
			old, next := filledPair(program)
			stream := stallDump(ctx, old, dump)
			expectWarmByFile(old, next)
			rest, _ := io.ReadAll(stream)
			Expect(string(rest[max(0, len(rest)-10):])).NotTo(MatchRegexp(`END?\r\n$`), "it must not look complete")
		}
	})

	It("that is read slowly is cut off by a handover, which is warm", func(ctx context.Context) {
		for _, program := range cuttingOff() {
			old, next := filledPair(program)
			go readSlowly(stallDump(ctx, old, dump))
			expectWarmByFile(old, next)
		}
	})
},
	EntryDescription("by %s"),
	Entry(nil, "metadump all"), Entry(nil, "metadump hash"), Entry(nil, "mgdump all"), Entry(nil, "mgdump hash"),
)

var _ = Describe("A dump of a memcached before 1.6.26, which cannot be cut off,", bulky, realmemcached.CrossVersion, func() {
	var (
		old, next *agentpod.Pod
		stream    *bufio.Reader
	)

	BeforeEach(func(ctx context.Context) {
		old, next = filledPair(oldest)
		stream = stallDump(ctx, old, "metadump all")
		next.StartSpare().Tell(old.AsPredecessor())
		// Each connection goes to the next worker thread.
		Consistently(plain.Ping, 2*time.Second, 50*time.Millisecond).WithArguments(old.Address()).Should(Succeed(), "no other client may hang")
	})

	outcome := func() contract.Outcome {
		GinkgoHelper()
		awaitServing(next)
		Eventually(old.Terminate()).Should(gexec.Exit(0))
		return old.Outcome()
	}

	It("is waited for", func() {
		Expect(io.Copy(io.Discard, stream)).To(BeNumerically(">", dumpedItems*len(dumpedPrefix)))
		Expect(outcome()).To(And(HaveField("Result", contract.Warm), HaveField("Path", contract.ByFile)))
	})

	It("keeps the file from being sent if it never ends", func() {
		// memcached either leaves the crawl behind when it stops, or hangs on it.
		Expect(outcome()).To(Or(HaveField("Path", contract.ByItems), HaveField("Why", "memcached hung in stopping")))
	})
})

var _ = It("A dump that has held up the growth of the hash table costs a handover nothing", realmemcached.CrossVersion, func(ctx context.Context) {
	old, next := filledPair(newest)
	stallDump(ctx, old, "metadump all")
	plain.Fill(old.Address(), "more", 50_000, 1)
	Consistently(plain.Stat, 1500*time.Millisecond).WithArguments(old.Address(), "hash_power_level").Should(BeEquivalentTo(16))
	expectWarmByFile(old, next)
})
