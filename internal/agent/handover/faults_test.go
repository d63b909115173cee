package handover_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/faultproxy"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/property"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

const bulkItems, bulkBytes = 10_000, 1000

// scene is a member under load, whose next pod reaches the old one through a proxy.
type scene struct {
	old, next *agentpod.Pod
	// service is where new connections go.
	service   atomic.Pointer[agentpod.Pod]
	recording *history.Recording
}

func newScene(old, next *agentpod.Pod, seed uint64) *scene {
	if next.Session == nil {
		next.StartSpare()
	}
	s := &scene{old: old, next: next}
	s.service.Store(old)
	plain.Fill(old.Address(), "bulk", bulkItems, bulkBytes)
	s.recording = history.Workload{Address: func() string { return s.service.Load().Address() }, Seed: seed}.Start()
	return s
}

// intercept names a pod as a predecessor, at the address of a proxy that strikes once.
func intercept(ctx context.Context, old *agentpod.Pod, at faultproxy.Step, fault faultproxy.Fault) (_ contract.Predecessor, struck func() bool) {
	GinkgoHelper()
	detour := cache.Pod("")
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", detour.HandoverAddress())
	Expect(err).NotTo(HaveOccurred())
	predecessor := old.AsPredecessor()
	predecessor.IP = detour.Config.Host
	return predecessor, faultproxy.Start(listener, old.HandoverAddress(), at, fault)
}

// run plays the kubelet and the operator until the new pod serves.
func (s *scene) run(ctx context.Context, at faultproxy.Step, fault faultproxy.Fault) history.History {
	GinkgoHelper()
	predecessor, struck := intercept(ctx, s.old, at, fault)
	s.old.Terminate()
	s.service.Store(s.next)
	s.next.Tell(predecessor)
	Eventually(struck).Should(BeTrue())
	Eventually(func() error {
		if s.next.ExitCode() >= 0 {
			s.next.Start()
		}
		if s.old.ExitCode() < 0 {
			return fmt.Errorf("%s still runs", s.old.UID())
		}
		s.next.Tell()
		return plain.Ping(s.next.Address())
	}).Should(Succeed())
	time.Sleep(200 * time.Millisecond)
	return s.recording.Stop()
}

func (s *scene) bulkKept() int {
	return plain.Count(s.next.Address(), "bulk", 0, bulkItems, bulkBytes)
}

func kill(pod *agentpod.Pod) faultproxy.Fault {
	// The pod's session changes when it is restarted.
	session := pod.Session
	return faultproxy.Do(func() { Eventually(session.Kill()).Should(gexec.Exit()) })
}

var _ = Describe("Under load, a handover", func() {
	DescribeTable("loses and undoes nothing",
		func(ctx context.Context, p pair) {
			old, next := p.pods()
			s := newScene(old, next, 1)
			Expect(s.run(ctx, faultproxy.Offer, faultproxy.Do(func() { time.Sleep(300 * time.Millisecond) })).CheckNothingLost()).To(Succeed())
			Expect(s.bulkKept()).To(Equal(bulkItems))
		}, pairs[1:5])

	faults := map[string]func(*scene) faultproxy.Fault{
		"the stream is cut":      func(*scene) faultproxy.Fault { return faultproxy.Cut },
		"the stream is damaged":  func(*scene) faultproxy.Fault { return faultproxy.Damage },
		"the sender is killed":   func(s *scene) faultproxy.Fault { return kill(s.old) },
		"the receiver is killed": func(s *scene) faultproxy.Fault { return kill(s.next) },
	}
	for name, fault := range faults {
		for index, step := range faultproxy.Steps {
			// The steps around the stop are those where something could be undone.
			if !property.Soaking() && step != faultproxy.Order && step != faultproxy.Manifest && step != faultproxy.Middle {
				continue
			}
			It(fmt.Sprintf("undoes nothing, and ends up serving, when %s at %s", name, step.Name), realmemcached.CrossVersion, func(ctx context.Context) {
				seed := uint64(len(name)*10 + index)
				old, next := property.Pick(rand.New(rand.NewPCG(seed, 0)),
					pair{from: &oldest, to: &newest}, pair{from: &newest, to: &oldest}).pods()
				s := newScene(old, next, seed)
				Expect(s.run(ctx, step, fault(s)).CheckNothingStale()).To(Succeed())
				s.bulkKept()
			})
		}
	}

	It("stays warm when the call breaks before the old pod has stopped", func(ctx context.Context) {
		s := newScene(first(cache.Pod(newest)), cache.Pod(newest), 1)
		Expect(s.run(ctx, faultproxy.Offer, faultproxy.Cut).CheckNothingLost()).To(Succeed())
	})

	It("is warm when the last item goes between the offer and the stop", func(ctx context.Context) {
		old, next := first(cache.Pod(newest)), cache.Pod(newest).StartSpare()
		plain.Fill(old.Address(), "key", 1, 1)
		predecessor, _ := intercept(ctx, old, faultproxy.Order, faultproxy.Do(func() { Expect(ask(old, "md key0")).To(Equal("HD")) }))
		next.Tell(predecessor)
		Eventually(old.Terminate()).Should(gexec.Exit(0))
		Expect(old.Outcome()).To(HaveField("Result", contract.Warm))
	})

	It("keeps the latest items when time runs out", realmemcached.CrossVersion, func(ctx context.Context) {
		old, next := pair{from: &newest, to: &oldest}.pods()
		next.Config.Handover.Timeout = 3 * time.Second
		s := newScene(old, next, 1)
		time.Sleep(2 * time.Second)
		plain.Fill(old.Address(), "recent", 100, 100)
		stall := faultproxy.Do(func() { Eventually(next.Log).Should(gbytes.Say(`"result":"partial".*time ran out`)) })
		Expect(s.run(ctx, faultproxy.Middle, stall).CheckNothingStale()).To(Succeed())
		Expect(plain.Count(next.Address(), "recent", 0, 100, 100)).To(Equal(100))
		Expect(s.bulkKept()).To(BeNumerically("<", bulkItems/2))
	})

	It("kills a memcached that hangs in stopping, and starts empty", func(ctx context.Context) {
		s := newScene(first(cache.Pod(newest)), cache.Pod(newest), 1)
		pid := int(plain.Stat(s.old.Address(), "pid"))
		hang := faultproxy.Do(func() { Expect(syscall.Kill(pid, syscall.SIGSTOP)).To(Succeed()) })
		Expect(s.run(ctx, faultproxy.Order, hang).CheckNothingStale()).To(Succeed())
		Expect(s.old.Outcome()).To(And(HaveField("Result", contract.Empty), HaveField("Why", "memcached hung in stopping")))
	})
})

var _ = Describe("The checker", func() {
	// brokenTransfer moves the clients to a second memcached, some time after copying the first while it ran.
	brokenTransfer := func(copiedKeys int) history.History {
		s := newScene(first(cache.Pod(newest)), first(cache.Pod(newest)), 1)
		from, to := plain.Client(s.old.Address()), plain.Client(s.next.Address())
		for key := range copiedKeys {
			if item, err := from.Get(fmt.Sprint("history:", key)); err == nil {
				Expect(to.Set(item)).To(Succeed())
			}
		}
		time.Sleep(2500 * time.Millisecond)
		Eventually(s.old.Kill()).Should(gexec.Exit())
		s.service.Store(s.next)
		return s.recording.Stop()
	}

	It("fails a transfer that copies while the old memcached still runs", func() {
		Expect(brokenTransfer(24).CheckNothingStale()).To(MatchError(HaveSuffix("not linearizable: Illegal")))
	})

	It("finds loss, but nothing stale, in a transfer that copies nothing", func() {
		recorded := brokenTransfer(0)
		Expect(recorded.CheckNothingLost()).To(MatchError(HaveSuffix("not linearizable: Illegal")))
		Expect(recorded.CheckNothingStale()).To(Succeed())
	})
})
