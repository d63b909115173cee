//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"io"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/contents"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// stall stops a member's memcached while something happens, and for a time at least.
func stall(member *corev1.Pod, atLeast time.Duration, happen func()) {
	GinkgoHelper()
	pid, over := processIn(member, "memcached"), time.After(atLeast)
	signal(pid, syscall.SIGSTOP)
	defer signal(pid, syscall.SIGCONT)
	happen()
	<-over
}

// itemsAt counts those of Fill's keys that a member has, among so many.
func itemsAt(prefix string, items, member, members int) (count int) {
	for i := range items {
		if (table.Placement{Size: members}).Home(table.Hash(fmt.Append(nil, prefix, i))) == member {
			count++
		}
	}
	return count
}

func routedWorkload(cache *cachev1alpha1.Memcached, paddingBytes int) *history.Recording {
	GinkgoHelper()
	var turn atomic.Uint32
	routers := routersOf(cache)
	return history.Workload{
		Routed: true, PaddingBytes: paddingBytes, Seed: uint64(GinkgoRandomSeed()),
		Address: func() string { return addressOf(routers[int(turn.Add(1))%len(routers)]) },
	}.Start()
}

var _ = DescribeTableSubtree("On a bad day, a routed cache", Label("router", "faults"), func(image *string) {
	const items = 30_000
	var cache *cachev1alpha1.Memcached
	var address string
	start := func(namespace, spec string) {
		GinkgoHelper()
		cache = ready(namespace, fmt.Sprintf("{image: %s, %s}", *image, spec))
		address = addressOf(routersOf(cache)[0])
	}
	ask := func(request string) (string, error) { return plain.Ask(address, request) }
	kept := func() int { return plain.Count(address, "bulk", 0, items, 10) }

	It("loses nothing to a stall, and replaces a member that stalls for good", func(ctx context.Context) {
		start(newNamespace(), "size: 2, router: {}")
		member := podOfMember(cache, 0)
		lock, session, counter := routerpod.KeyAt("lock", 0, 2), routerpod.KeyAt("session", 0, 2), routerpod.KeyAt("counter", 0, 2)
		for _, key := range []string{lock, session, counter} {
			Expect(ask("set " + key + " 0 0 1\r\n5")).To(Equal("STORED"))
		}
		plain.Fill(address, "bulk", items, 10)

		By("keeping locks, sessions and counters through 2 s, under a checked load with large values")
		recording := routedWorkload(cache, 200_000)
		recording.Stalling(func() {
			stall(member, 2*time.Second, func() {
				for _, request := range []string{"add " + lock + " 0 0 1\r\n9", "touch " + session + " 1000", "incr " + counter + " 1"} {
					Expect(ask(request)).To(BeElementOf("NOT_STORED", "NOT_FOUND"))
				}
			})
		})
		Eventually(ask).WithArguments("mg " + lock + " v").Should(Equal("VA 1\r\n5"))
		Expect(ask("add " + lock + " 0 0 1\r\n9")).To(Equal("NOT_STORED"))
		Expect(ask("mg " + session + " v")).To(Equal("VA 1\r\n5"))
		Expect(ask("mg " + counter + " v")).To(BeElementOf("VA 1\r\n5", "VA 1\r\n6"))

		By("applying the write of a client that hangs up")
		recording.Stalling(func() {
			stall(member, 400*time.Millisecond, func() {
				conn, err := plain.Dial(ctx, "tcp", address)
				Expect(err).NotTo(HaveOccurred())
				Expect(io.WriteString(conn, "set "+session+" 0 0 1\r\n7\r\n")).NotTo(BeZero())
				time.Sleep(200 * time.Millisecond)
				Expect(conn.Close()).To(Succeed())
			})
		})
		Eventually(ask).WithArguments("mg " + session + " v").Should(Equal("VA 1\r\n7"))
		recording.Stalling(func() { stall(podOfMember(cache, 1), 4500*time.Millisecond, func() {}) })
		Expect(recording.Stop().CheckNothingLost()).To(Succeed())
		Expect(kept()).To(Equal(items))

		By("saying that a member has stalled for good, and replacing it")
		stopped := time.Now()
		signal(processIn(member, "memcached"), syscall.SIGSTOP)
		Eventually(Live(cache), 30*time.Second).Should(BeDegraded("MemberStalled", member.Name))
		AddReportEntry("reported after", time.Since(stopped))
		awaitReplaced(cache, member)
		AddReportEntry("replaced after", time.Since(stopped))
		Expect(kept()).To(Equal(items - itemsAt("bulk", items, 0, 2)))
	})

	It("flushes every item, undoes no change in a move, and loses nothing with its table or with a new home", func() {
		start(newNamespace(), "size: 1, router: {replicas: 2}")
		for range 12 {
			contents.CheckFlush(address)
		}
		plain.Fill(address, "bulk", items, 10)

		By("taking the table back from the pods")
		before := tableOf(cache)
		Delete(&corev1.ConfigMap{ObjectMeta: Named(cache.Namespace, "cache-table")})
		Eventually(EventsOf(cache)).Should(ContainElement(ContainSubstring("taken back from the pods")))
		Expect(tableOf(cache)).To(And(HaveField("Epoch", BeNumerically(">", before.Epoch)), HaveField("Members", before.Members)))
		Expect(kept()).To(Equal(items))

		By("changing items in a move whose new home dies")
		changes, old := contents.PrepareChanges(address, 12), podOfMember(cache, 0)
		awaitHeld, release := holdMoves(cache, routersOf(cache)[1])
		evict(old)
		changes.Make()
		awaitHeld()
		changes.Make()
		signal(processIn(takerOf(cache), "memcached"), syscall.SIGKILL)
		Eventually(EventsOf(cache)).Should(ContainElement(ContainSubstring("the move turned back")))
		changes.Make()
		awaitHeld()
		changes.Make()
		for release(); tableOf(cache).Move != nil && changes.Make(); {
			time.Sleep(20 * time.Millisecond)
		}
		awaitReplaced(cache, old)
		changes.Check()
		Expect(kept()).To(Equal(items))

		By("keeping a delayed flush through a move")
		due := time.Now().Add(25 * time.Second)
		Expect(ask("flush_all 25")).To(Equal("OK"))
		change(cache, "size: 2")
		if count := kept(); time.Now().Before(due) {
			Expect(count).To(Equal(items))
		}
		time.Sleep(time.Until(due) + 500*time.Millisecond)
		Expect(kept()).To(BeZero())
	})

	It("goes on past a router that has stopped for good, and loses only the items of a member that crashes in a shrink", func() {
		start(newNamespace(), "size: 2, router: {replicas: 3}")
		plain.Fill(address, "bulk", items, 10)
		routers := routersOf(cache)
		signal(processIn(routers[2], "router"), syscall.SIGSTOP)
		PatchSpec(cache, "size: 3")
		Eventually(tableOf).WithArguments(cache).Should(And(HaveField("Placement.Size", 3), HaveField("Move", BeNil())))
		Expect(IsGone(routers[2])()).To(BeFalse(), "the move has not waited for the router to be replaced")
		Expect(kept()).To(Equal(items))
		Eventually(IsGone(routers[2])).Should(BeTrue())
		Eventually(Live(cache)).Should(BeReady())

		// A shrink has no new home to hold it, so the member that leaves is kept from its followers.
		leaving, crashed := processIn(podOfMember(cache, 2), "agent"), podOfMember(cache, 1)
		blockTaker := func(action string) {
			inNetworkOf(leaving, "iptables", action, "INPUT", "--source", crashed.Status.PodIP, "--jump", "DROP")
		}
		blockTaker("--append")
		PatchSpec(cache, "size: 2")
		Eventually(tableOf).WithArguments(cache).Should(HaveField("Move", Not(BeNil())))
		signal(processIn(crashed, "memcached"), syscall.SIGKILL)
		Eventually(tableOf).WithArguments(cache).Should(HaveField("LastLoss", Not(BeZero())))
		blockTaker("--delete")
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Members", HaveLen(2))))
		Expect(kept()).To(Equal(items - itemsAt("bulk", items, 1, 3)))
	})

	It("has the others take a member's keys while a quota leaves no room for its successor", Label("soak"), func() {
		start(newNamespace(), "size: 3, router: {replicas: 1}, rollout: {surge: false}")
		plain.Fill(address, "bulk", items, 10)
		quota := &corev1.ResourceQuota{ObjectMeta: Named(cache.Namespace, "pods")}
		allow := func(pods string) func(*corev1.ResourceQuota) {
			return func(quota *corev1.ResourceQuota) {
				quota.Spec.Hard = corev1.ResourceList{corev1.ResourcePods: resource.MustParse(pods)}
			}
		}
		allow("3")(quota)
		Create(quota)
		Eventually(Live(quota)).Should(HaveField("Status.Used", Not(BeEmpty())))
		recording, evicted := routedWorkload(cache, 0), podOfMember(cache, 1)
		evict(evicted)
		Eventually(IsGone(evicted)).Should(BeTrue())
		Expect(tableOf(cache).Placement.Vacant).To(Equal([]int{1}))
		Expect(kept()).To(Equal(items))

		By("giving them back, and rolling with no spare")
		Edit(quota, allow("4"))
		change(cache, "threads: 2")
		Expect(tableOf(cache).Placement).To(Equal(table.Placement{Size: 3}))
		Expect(kept()).To(Equal(items))
		recorded := recording.Stop()
		Expect(recorded.CheckAllAnswered()).To(Succeed())
		Expect(recorded.CheckNothingLost()).To(Succeed())
	})

	DescribeTable("keeps every large value of a full member with extstore through a rollout", func(mixed contents.Mixed) {
		start(newNamespace(), "size: 1, memory: 64Mi, extstore: {size: 1Gi}, router: {replicas: 1}")
		// A full memcached 1.6.18 frees its first spare pages 30 s after its start, and may evict large values for that with
		// no move at all. So the values are listed after that, and after the workload has taken its own pages.
		pagesAreFreed := time.After(35 * time.Second)
		mixed.Store(address)
		recording := routedWorkload(cache, 0)
		<-pagesAreFreed
		listed := mixed.Listed(address)
		Expect(len(listed)).To(BeNumerically(">", mixed.Large/2))
		change(cache, "threads: 2")
		recorded := recording.Stop()
		Expect(mixed.Listed(address)).To(ContainElements(listed))
		large, small := mixed.Read(address)
		AddReportEntry("read back", fmt.Sprintf("%d of %d large values, and %d small ones", large, len(listed), small))
		Expect(large).To(BeNumerically(">", len(listed)/2), "memcached itself may evict one value to read another back")
		Expect(recorded.CheckAllAnswered()).To(Succeed())
		Expect(recorded.CheckNothingStale()).To(Succeed())
	},
		Entry("up to 500 kB", Label("soak"), contents.Mixed{Large: 300, LeastBytes: 100_000, MostBytes: 500_000, Small: 260_000}),
		Entry("up to 1 MB", contents.Mixed{Large: 120, LeastBytes: 500_000, MostBytes: 1_000_000, Small: 160_000}),
	)
}, Entry("with the oldest memcached", Label("soak"), &oldImage), Entry("with the newest memcached", &newImage))

var _ = DescribeTable("The other members stand in within 15 s for one whose node", Serial, Label("router", "faults", "nodes"), func(isCut bool) {
	const items = 3000
	var caches []*cachev1alpha1.Memcached
	for _, image := range []string{oldImage, newImage} {
		caches = append(caches, CreateCache(newNamespace(), "{size: 3, router: {replicas: 3}, image: "+image+"}"))
	}
	var node string
	for _, worker := range workers() {
		if worker.Name != leaderPod().Spec.NodeName {
			node = worker.Name
		}
	}
	type lostMember struct {
		index       int
		key, router string
		// nearRouter is the process of the router on the same node.
		nearRouter int
	}
	lost := make([]lostMember, len(caches))
	for i, cache := range caches {
		Eventually(Live(cache)).Should(BeReady())
		lost[i].index, _ = memberOn(cache, node)
		Expect(tableOf(cache).Members[lost[i].index].Witnesses).To(HaveLen(2))
		for _, router := range routersOf(cache) {
			if router.Spec.NodeName == node {
				lost[i].nearRouter = processIn(router, "router")
			} else {
				lost[i].router = addressOf(router)
			}
		}
		lost[i].key = routerpod.KeyAt("key", lost[i].index, 3)
		plain.Fill(lost[i].router, "bulk", items, 10)
		Expect(plain.Ask(lost[i].router, "set "+lost[i].key+" 0 0 3\r\nold")).To(Equal("STORED"))
	}
	askNear := func(member lostMember) string {
		return inNetworkOf(member.nearRouter, "bash", "-c", `exec 3<>/dev/tcp/127.0.0.1/11211 && printf 'mg %s v\r\nquit\r\n' "$0" >&3 && cat <&3`, member.key)
	}
	Expect(askNear(lost[0])).To(ContainSubstring("old"))

	if isCut {
		cutNode(node)
	} else {
		crashNode(node)
	}
	began := time.Now()
	for _, member := range lost {
		Eventually(plain.Ask).WithArguments(member.router, "set "+member.key+" 0 0 3\r\nnew").Should(Equal("STORED"))
		AddReportEntry("writes succeed after", time.Since(began))
	}
	Expect(time.Since(began)).To(BeNumerically("<", 15*time.Second))
	for _, member := range lost {
		if isCut {
			Expect(askNear(member)).To(Equal("EN\r\n"))
		}
		Expect(plain.Count(member.router, "bulk", 0, items, 10)).To(Equal(items - itemsAt("bulk", items, member.index, 3)))
	}
}, Entry("has crashed", false), Entry("is cut off, and it has stopped serving by then", Label("soak"), true))
