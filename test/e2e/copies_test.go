//go:build e2e && linux

package e2e_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/table"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/routerpod"
)

const copiedItems = 20_000

func routerAddresses(cache *cachev1alpha1.Memcached, exceptOn string) (addresses []string) {
	for _, router := range routersOf(cache) {
		if router.Spec.NodeName != exceptOn {
			addresses = append(addresses, addressOf(router))
		}
	}
	return addresses
}

// expectNoClientToNotice checks every request through some routers while something happens, and then every item.
func expectNoClientToNotice(addresses []string, happen func()) (read, write time.Duration) {
	GinkgoHelper()
	var turn atomic.Uint32
	recording := history.Workload{
		Routed: true, Copies: true, PaddingBytes: 5000, Seed: uint64(GinkgoRandomSeed()),
		Address: func() string { return addresses[int(turn.Add(1))%len(addresses)] },
	}.Start()
	counters := history.StartCounters(plain, 10*time.Millisecond, addresses...)
	happen()
	recorded := recording.Stop()
	Expect(counters.Check()).To(Succeed())
	Expect(recorded.CheckAllAnswered()).To(Succeed())
	Expect(recorded.CheckNothingLost()).To(Succeed())
	Expect(plain.Count(addresses[0], "bulk", 0, copiedItems, 100)).To(Equal(copiedItems))
	return recorded.LongestWaits()
}

func awaitCopies(cache *cachev1alpha1.Memcached, copies int) {
	GinkgoHelper()
	// The status is out of date while the leader's node is lost.
	Eventually(func(g Gomega) {
		current := tableOf(cache)
		g.Expect(current).To(And(HaveField("Move", BeNil()), HaveField("Members", HaveEach(HaveField("Copies", HaveLen(copies))))))
		g.Expect(Get(cache)).To(And(BeReady(), HaveField("Status.Members", HaveEach(
			HaveField("Copies", And(HaveLen(copies), HaveEach(HaveField("State", cachev1alpha1.CopyInSync))))))))
	}, 3*time.Minute).Should(Succeed())
}

// countByZone returns how many pods, and how many primaries, each zone has.
func countByZone(cache *cachev1alpha1.Memcached) (counts [2]map[string]int) {
	counts = [2]map[string]int{{}, {}}
	for _, member := range Get(cache).Status.Members {
		counts[1][member.Zone]++
		for _, c := range member.Copies {
			counts[0][c.Zone]++
		}
	}
	return counts
}

// awaitSpread is for a cache of size 3.
func awaitSpread(cache *cachev1alpha1.Memcached, copies int) {
	GinkgoHelper()
	Eventually(countByZone, 5*time.Minute).WithArguments(cache).Should(HaveExactElements(And(HaveLen(3), HaveEach(copies)), HaveLen(3)))
	awaitCopies(cache, copies)
}

// expectNoStaleReadAt overwrites a key of each member through one router, and reads it at once on a connection to another.
func expectNoStaleReadAt(near net.Conn, far string, lasting time.Duration) {
	GinkgoHelper()
	replies := bufio.NewReader(near)
	for turn, end := 0, time.Now().Add(lasting); time.Now().Before(end); turn++ {
		key := routerpod.KeyAt("partition", turn%3, 3)
		Expect(plain.Ask(far, fmt.Sprintf("set %s %d 0 0\r\n", key, turn))).To(Equal("STORED"))
		Expect(fmt.Fprintf(near, "mg %s f\r\n", key)).NotTo(BeZero())
		Expect(replies.ReadString('\n')).To(BeElementOf("EN\r\n", fmt.Sprintf("HD f%d\r\n", turn)))
	}
}

var _ = Describe("A cache with copies", Label("router", "copies"), func() {
	var cache *cachev1alpha1.Memcached
	start := func(spec string) {
		GinkgoHelper()
		cache = ready(newNamespace(), spec)
		plain.Fill(addressOf(routersOf(cache)[0]), "bulk", copiedItems, 100)
	}

	DescribeTable("loses nothing with any worker, the leader's included, that", Serial, Label("nodes"), func(ctx context.Context, fail func(string) func(), isCut bool) {
		removeLeftoverPods(ctx)
		start("{size: 3, router: {copies: 2}}")
		var nodes []string
		for _, worker := range workers() {
			nodes = append(nodes, worker.Name)
		}
		// Only a soak goes on after the leader's.
		for len(nodes) == 3 || len(nodes) > 0 && property.Soaking() {
			spreadOperator()
			awaitCopies(cache, 2)
			at := max(0, slices.Index(nodes, leaderPod().Spec.NodeName))
			node := nodes[at]
			By(fmt.Sprintf("losing %s, while the leader is on %s", node, leaderPod().Spec.NodeName))
			Eventually(routerAddresses).WithArguments(cache, "").Should(And(HaveLen(3), HaveEach(WithTransform(answers, Succeed()))))
			far := routerAddresses(cache, node)
			var near net.Conn
			if router := slices.IndexFunc(routersOf(cache), func(pod *corev1.Pod) bool { return pod.Spec.NodeName == node }); isCut {
				Expect(router).NotTo(Equal(-1))
				enterNetworkOf(processIn(routersOf(cache)[router], "router"), func() { near, _ = plain.Dial(ctx, "tcp", "127.0.0.1:11211") })
				DeferCleanup(near.Close)
			}
			read, write := expectNoClientToNotice(far, func() {
				undo := fail(node)
				if isCut {
					expectNoStaleReadAt(near, far[0], 3*time.Second)
				}
				Eventually(tableOf).WithArguments(cache).Should(HaveField("Members", HaveEach(
					HaveField("Copies", HaveEach(HaveField("Node", Not(Equal(node))))))))
				if property.Soaking() {
					// Kubernetes gives the node up, and its pods are replaced on the others.
					awaitCopies(cache, 2)
				} else {
					time.Sleep(2 * time.Second)
				}
				undo()
				awaitCopies(cache, 2)
			})
			AddReportEntry("longest waits", fmt.Sprintf("%s: %s for a read, %s for a write", node, read, write))
			if nodes = slices.Delete(nodes, at, at+1); property.Soaking() {
				awaitSpread(cache, 2)
			}
		}
	}, Entry("crashes", crashNode, false), Entry("hangs", Label("soak"), hangNode, false), Entry("is cut off, and serves nothing stale there", cutNode, true))

	It("fails over from pod after pod, and lets one that was away briefly catch up", func() {
		failovers := int64(6)
		if property.Soaking() {
			failovers = 100
		}
		start("{size: 3, router: {copies: 2, replicas: 2}}")
		var read, write time.Duration
		// A primary's memcached or agent stands still, or its pod is deleted with no grace.
		for turn := 0; tableOf(cache).Failovers < failovers; turn++ {
			awaitCopies(cache, 2)
			// Both come from one table, since a busy machine can cause a failover too.
			before := tableOf(cache)
			primary := Get(&corev1.Pod{ObjectMeta: Named(cache.Namespace, before.Primary(turn/3%3).Name)})
			thisRead, thisWrite := expectNoClientToNotice(routerAddresses(cache, ""), func() {
				pid := processIn(primary, []string{"memcached", "agent", "agent"}[turn%3])
				if turn%3 == 2 {
					signal(pid, syscall.SIGKILL)
					kubectl("delete", "pod", "--namespace", primary.Namespace, primary.Name, "--force")
				} else {
					signal(pid, syscall.SIGSTOP)
				}
				Eventually(tableOf).WithArguments(cache).Should(HaveField("Failovers", BeNumerically(">", before.Failovers)))
				if time.Sleep(1500 * time.Millisecond); turn%3 != 2 {
					signal(pid, syscall.SIGCONT)
				}
				Eventually(tableOf).WithArguments(cache).Should(And(HaveField("Move", BeNil()), HaveField("Members", HaveEach(HaveField("Copies", HaveLen(2))))))
			})
			if read, write = max(read, thisRead), max(write, thisWrite); turn%3 != 2 {
				Expect(tableOf(cache).LastMove.Items).To(BeNumerically("<", copiedItems/6), "it was not copied again")
			}
		}
		AddReportEntry("longest waits", fmt.Sprintf("in %d failovers: %s for a read, %s for a write", tableOf(cache).Failovers, read, write))
	})

	It("changes their number warm, and rolls one copy of a member at a time", func(ctx context.Context) {
		start("{size: 2, router: {replicas: 1}, networkPolicy: {}}")
		expectNoClientToNotice(routerAddresses(cache, ""), func() {
			for _, copies := range []int{3, 1, 2} {
				PatchSpec(cache, fmt.Sprintf("router: {copies: %d}", copies))
				awaitCopies(cache, copies)
			}
			PatchSpec(cache, "threads: 2")
			Eventually(func() *cachev1alpha1.Memcached {
				for _, member := range tableOf(cache).Members {
					Expect(len(member.InSync())).To(BeNumerically(">=", 2), "%+v", member)
				}
				return Get(cache)
			}).Should(BeReady())
			kubectl("scale", "--namespace", cache.Namespace, "memcached/cache", "--replicas", "3")
			awaitCopies(cache, 2)
		})
		Expect(tableOf(cache).Members).To(HaveEach(Satisfy(func(m table.Member) bool { return m.Copies[0].Zone != m.Copies[1].Zone })))

		By("showing an autoscaler members, and one pod of each")
		var scale autoscalingv1.Scale
		Expect(API.SubResource("scale").Get(ctx, cache, &scale)).To(Succeed())
		Expect(scale.Status.Replicas).To(BeEquivalentTo(3))
		Expect(strings.Fields(kubectl("get", "pods", "--namespace", cache.Namespace, "--selector", scale.Status.Selector, "--output", "name"))).To(HaveLen(3))
		Expect(runPlugin(cache, 0, "status", "cache")).To(MatchRegexp(`\n2 +cache-\S+ +Follower +InSync +\S+ +\S+ +1\.6`))
	})

	It("serves with fewer where nodes are few, and refuses a memcached that is too old", func() {
		start(fmt.Sprintf("{size: 1, router: {copies: 2, replicas: 1}, podTemplate: {nodeSelector: {%s: %s}}}", corev1.LabelHostname, workers()[0].Name))
		Expect(cache).To(HaveCondition("CopiesReady", "False", HaveField("Reason", "TooFewNodes")))
		PatchSpec(cache, "podTemplate: null")
		awaitCopies(cache, 2)
		Expect(Get(cache)).To(HaveCondition("CopiesReady", "True"))
		PatchSpec(cache, "image: "+oldImage)
		Eventually(Live(cache)).Should(BeDegraded("InvalidSpec", "spec.router.copies", "1.6.27 or later"))
		Expect(plain.Count(addressOf(routersOf(cache)[0]), "bulk", 0, copiedItems, 100)).To(Equal(copiedItems))
	})

	It("is spread again after each worker has been drained, as is a cache with one", Serial, Label("soak"), func(ctx context.Context) {
		removeLeftoverPods(ctx)
		single := ready(newNamespace(), "{size: 3, router: {replicas: 1}}")
		plain.Fill(addressOf(routersOf(single)[0]), "bulk", copiedItems, 100)
		start("{size: 3, router: {copies: 2, replicas: 1}}")
		drainEachWorker(cache)
		for copies, spread := range []*cachev1alpha1.Memcached{single, cache} {
			awaitSpread(spread, copies+1)
			Expect(plain.Count(addressOf(routersOf(spread)[0]), "bulk", 0, copiedItems, 100)).To(Equal(copiedItems))
		}
	})
})
