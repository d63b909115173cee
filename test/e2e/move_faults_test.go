//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/property"
)

// cutOff drops all traffic of a process's pod for longer than a router waits, but for the kubelet's probes.
func cutOff(pid int) {
	GinkgoHelper()
	kubelet := kubeletAddressIn(pid)
	inNetworkOf(pid, "iptables", "--append", "INPUT", "!", "--in-interface", "lo", "!", "--source", kubelet, "--jump", "DROP")
	inNetworkOf(pid, "iptables", "--append", "OUTPUT", "!", "--out-interface", "lo", "!", "--destination", kubelet, "--jump", "DROP")
	time.Sleep(6 * time.Second)
	// An old home may have ended meanwhile.
	if syscall.Kill(pid, 0) == nil {
		inNetworkOf(pid, "iptables", "--flush")
	}
}

// holdMoves keeps a router from calling any new home, so that the next move sends its items and then waits.
// await returns once it does.
func holdMoves(cache *cachev1alpha1.Memcached, router *corev1.Pod) (await, release func()) {
	GinkgoHelper()
	pid := processIn(router, "router")
	firewall := func(action string) {
		inNetworkOf(pid, "iptables", action, "OUTPUT", "--protocol", "tcp", "--syn", "--dport", "9151", "--jump", "REJECT")
	}
	firewall("--append")
	await = func() {
		GinkgoHelper()
		Eventually(Live(cache)).Should(HaveCondition("Ready", "False", HaveField("Message", ContainSubstring("A router does not reach pod"))))
	}
	return await, func() { firewall("--delete") }
}

// takerOf returns the pod that a move is filling.
func takerOf(cache *cachev1alpha1.Memcached) (taker *corev1.Pod) {
	GinkgoHelper()
	Eventually(func() *corev1.Pod {
		current := tableOf(cache)
		for _, pod := range podsOf(cache) {
			if _, listed := current.FindPod(string(pod.UID)); listed.Filling {
				taker = pod
			}
		}
		return taker
	}).ShouldNot(BeNil())
	return taker
}

// moveFault is something that happens to one process, while the new home follows or as it takes over.
type moveFault struct {
	victim, process string
	cut, atTheEnd   bool
}

// moveFaults are all of them when soaking, and otherwise a seeded sample with one for each victim.
func moveFaults() (entries []TableEntry) {
	random := rand.New(rand.NewPCG(12, 0))
	for _, target := range []moveFault{
		{victim: "the old home", process: "agent"}, {victim: "the new home", process: "memcached"},
		{victim: "a router", process: "router"}, {victim: "the operator", process: "manager"},
	} {
		var faults []moveFault
		for _, target.atTheEnd = range []bool{false, true} {
			for _, target.cut = range []bool{false, true} {
				faults = append(faults, target)
			}
		}
		if !property.Soaking() {
			faults = []moveFault{property.Pick(random, faults...)}
		}
		for _, fault := range faults {
			name := fmt.Sprintf("when %s is %s %s", fault.victim, map[bool]string{false: "killed", true: "cut off"}[fault.cut],
				map[bool]string{false: "in the middle", true: "at the end"}[fault.atTheEnd])
			if fault.process == "manager" {
				entries = append(entries, Entry(name, Serial, fault))
			} else {
				entries = append(entries, Entry(name, fault))
			}
		}
	}
	return entries
}

var _ = DescribeTable("A move gives no replaced value, and settles,", Label("router", "moves"), func(fault moveFault) {
	const items = 50_000
	cache := ready(newNamespace(), "{size: 1, router: {replicas: 3}}")
	routers, old := routersOf(cache), podOfMember(cache, 0)
	address := addressOf(routers[1])
	plain.Fill(address, "bulk", items, 10)
	load := history.StartOverwrites(plain, addressOf(routers[0]), address)
	awaitHits(load)

	awaitHeld, release := holdMoves(cache, routers[2])
	evict(old)
	awaitHeld()
	pid := processIn(map[string]*corev1.Pod{
		"the old home": old, "the new home": takerOf(cache), "a router": routers[0], "the operator": leaderPod(),
	}[fault.victim], fault.process)
	if fault.atTheEnd {
		release()
		Eventually(tableOf).WithPolling(time.Millisecond).WithArguments(cache).Should(Or(HaveField("Move", BeNil()), HaveField("Move.Joining", true)))
	}
	if fault.cut && syscall.Kill(pid, 0) == nil {
		cutOff(pid)
	} else if !fault.cut {
		Expect(syscall.Kill(pid, syscall.SIGKILL)).To(Or(Succeed(), MatchError(syscall.ESRCH)))
	}
	if !fault.atTheEnd {
		release()
	}
	Eventually(IsGone(old)).Should(BeTrue())
	Eventually(Live(cache)).Should(BeReady())
	Eventually(plain.Ask).WithArguments(address, "set settled 0 0 1\r\n1").Should(Equal("STORED"))
	expectNothingStale(load)
	tally.moves++

	kept, outcome := plain.Count(address, "bulk", 0, items, 10), Get(cache).Status.Router.LastMove
	AddReportEntry("outcome", fmt.Sprintf("%d of %d items kept, %s: %s", kept, items, outcome.Result, outcome.Why))
	if mayBePrimary := fault.victim == "the old home" || fault.victim == "the new home" && fault.atTheEnd; mayBePrimary && !fault.cut {
		Expect(kept).To(BeElementOf(0, items))
	} else {
		Expect(kept).To(Equal(items))
	}
}, moveFaults())
