package handover_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

func TestHandover(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(time.Minute)
	SetDefaultEventuallyPollingInterval(10 * time.Millisecond)
	RunSpecs(t, "Handover", realmemcached.Linux)
}

var (
	plain                  realmemcached.Access
	oldest, middle, newest string
	raced, shipped         string
	cache                  agentpod.Cache
)

// bulky marks the specs that are about the items, and not about what happens at once.
var bulky = Label("bulky")

var _ = SynchronizedBeforeSuite(func() []byte {
	return []byte(agentpod.Build(true) + "\n" + agentpod.Build(false))
}, func(built []byte) {
	raced, shipped, _ = strings.Cut(string(built), "\n")
	programs := realmemcached.Programs()
	oldest, middle, newest = programs[0], programs[len(programs)/2], realmemcached.Newest()
})

var _ = BeforeEach(func() {
	if slices.Contains(CurrentSpecReport().Labels(), realmemcached.CrossVersion[0]) {
		Expect(realmemcached.Programs()).To(HaveLen(3), "this spec needs the releases of memcached that make test provides on Debian")
	}
	// The race detector makes copying items ten times as slow.
	if agentpod.Program = raced; slices.Contains(CurrentSpecReport().Labels(), bulky[0]) && !property.Soaking() {
		agentpod.Program = shipped
	}
	cache = agentpod.NewCache()
})

func awaitServing(pod *agentpod.Pod) {
	GinkgoHelper()
	Eventually(plain.Ping).WithArguments(pod.Address()).Should(Succeed())
}

// first starts a member's first pod.
func first(pod *agentpod.Pod) *agentpod.Pod {
	GinkgoHelper()
	pod.Assign(contract.Assignment{HandOver: true})
	awaitServing(pod.Start())
	return pod
}

// replace does what the kubelet and the operator do, and returns what the old pod reports.
func replace(old, next *agentpod.Pod) contract.Outcome {
	GinkgoHelper()
	next.StartSpare()
	old.Terminate()
	next.Tell(old.AsPredecessor())
	Eventually(old.Session).Should(gexec.Exit(0))
	awaitServing(next)
	return old.Outcome()
}

func ask(pod *agentpod.Pod, request string) string {
	GinkgoHelper()
	reply, err := plain.Ask(pod.Address(), request)
	Expect(err).NotTo(HaveOccurred())
	return reply
}
