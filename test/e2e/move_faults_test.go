//go:build e2e && linux

package e2e_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/property"
)

// cutOff drops all traffic of a process's pod for longer than a sender or a router waits, but for the kubelet's probes.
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

// blockCopy keeps a member from calling any new home, which holds a move in the phase Move. await returns once
// the status says so, which it does only after the leader has heard every pod take up that phase.
func blockCopy(cache *cachev1alpha1.Memcached, member *corev1.Pod) (await, release func()) {
	GinkgoHelper()
	agent := processIn(member, "agent")
	firewall := func(action string) {
		inNetworkOf(agent, "iptables", action, "OUTPUT", "--protocol", "tcp", "--dport", "9151", "--jump", "REJECT")
	}
	firewall("--append")
	await = func() {
		GinkgoHelper()
		Eventually(Live(cache)).Should(HaveCondition("Ready", "False", HaveField("Message", ContainSubstring(member.Name+" cannot move its items yet"))))
	}
	return await, func() { firewall("--delete") }
}

// moveFault is something that happens to one process in one phase.
type moveFault struct {
	phase           contract.Phase
	victim, process string
	cut             bool
}

// moveFaults are all of them when soaking, and otherwise a seeded sample with one for each victim.
func moveFaults() (entries []TableEntry) {
	random := rand.New(rand.NewPCG(12, 0))
	for _, target := range []moveFault{
		{victim: "the mover", process: "agent"}, {victim: "the old home", process: "memcached"}, {victim: "the new home", process: "memcached"},
		{victim: "a router", process: "router"}, {victim: "the operator", process: "manager"},
	} {
		var faults []moveFault
		for _, target.phase = range []contract.Phase{contract.Announce, contract.Move, contract.Settled} {
			for _, target.cut = range []bool{false, true} {
				faults = append(faults, target)
			}
		}
		if !property.Soaking() {
			// The copy is where most can go wrong.
			faults = []moveFault{property.Pick(random, slices.Concat(faults, faults[2:4], faults[2:4])...)}
		}
		for _, fault := range faults {
			name := fmt.Sprintf("when %s is %s in %s", fault.victim, map[bool]string{false: "killed", true: "cut off"}[fault.cut], fault.phase)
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
	// Under load, the copy of so many lasts a few seconds, which is long enough to catch.
	const items = 50_000
	cache := ready(NewNamespace(), "{size: 1, router: {replicas: 3}, metrics: {enabled: true}}")
	routers, old := routersOf(cache), podOfMember(cache, 0)
	address := addressOf(routers[1])
	plain.Fill(address, "bulk", items, 10)
	load := history.StartOverwrites(plain, addressOf(routers[0]), address)
	awaitHits(load)
	// A frozen router takes up no table, so the move stops in its next phase.
	holder := processIn(routers[2], "router")
	awaitBlocked, releaseCopy := blockCopy(cache, old)
	if fault.phase == contract.Announce {
		signal(holder, syscall.SIGSTOP)
	}

	evict(old)
	Eventually(tableOf).WithArguments(cache).Should(HaveField("Next", HaveLen(1)))
	var next *corev1.Pod
	Eventually(podsOf).WithArguments(cache).Should(ContainElement(HaveField("UID", Not(Equal(old.UID))), &next))
	pid := processIn(map[string]*corev1.Pod{
		"the mover": old, "the old home": old, "the new home": next, "a router": routers[0], "the operator": leaderPod(),
	}[fault.victim], fault.process)
	if fault.phase == contract.Settled {
		awaitBlocked()
		signal(holder, syscall.SIGSTOP)
	}
	releaseCopy()
	if fault.phase == contract.Move {
		Eventually(metricsOf).WithPolling(20 * time.Millisecond).WithArguments(next).Should(MatchRegexp(`\nmemcached_current_items \d{4}`))
	}
	Eventually(tableOf).WithArguments(cache).Should(HaveField("Phase", fault.phase))

	if fault.cut {
		cutOff(pid)
	} else {
		signal(pid, syscall.SIGKILL)
	}
	signal(holder, syscall.SIGCONT)
	Eventually(IsGone(old)).Should(BeTrue())
	Eventually(Live(cache)).Should(BeReady())
	Eventually(plain.Ask).WithArguments(address, "set settled 0 0 1\r\n1").Should(Equal("STORED"))
	expectNothingStale(load)
	tally.moves++

	// A lease that was left behind would be read as a wrong value.
	kept, outcome := plain.Count(address, "bulk", 0, items, 10), Get(cache).Status.Router.LastMove
	AddReportEntry("outcome", fmt.Sprintf("%d of %d items kept, %s: %s", kept, items, outcome.Result, outcome.Why))
	if fault.victim == "a router" || fault.victim == "the operator" {
		Expect(kept).To(Equal(items))
	} else if fault.cut {
		Expect(kept).To(BeNumerically("~", items, 1000), "only what was on its way may be lost")
	}
}, moveFaults())
