package handover_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gexec"
	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/controller/podlinks"
	"github.com/example/memcached-operator/test/support/agentpod"
)

// control connects to a pod as the manager does, and returns its latest report.
func control(ctx context.Context, pod *agentpod.Pod, uid string, orders contract.Orders) func() contract.Report {
	links, name := podlinks.New(ctx, func(types.NamespacedName) {}), types.NamespacedName{Name: "cache"}
	links.Sync(name, cache.Keys, []podlinks.Pod{{UID: types.UID(uid), Address: pod.HandoverAddress(), Orders: orders}})
	return func() contract.Report {
		reports, _ := links.Reports(name)
		return reports[types.UID(uid)]
	}
}

var _ = Describe("Over its control connection, a pod", func() {
	var old *agentpod.Pod

	BeforeEach(func() {
		old = first(cache.Pod(newest))
		plain.Fill(old.Address(), "key", 100, 100)
	})

	It("tells of SIGTERM, and ends when it is dismissed", func(ctx context.Context) {
		report := control(ctx, old, old.UID(), contract.Orders{})
		Eventually(report).Should(Equal(contract.Report{UID: old.UID(), Prepared: true}))
		old.Terminate()
		Eventually(report).Should(HaveField("Terminating", true))

		By("ignoring orders for an earlier owner of its address")
		Consistently(control(ctx, old, "earlier", contract.Orders{Dismissed: true}), "1s").Should(BeZero())
		expectKept(old, 100)

		control(ctx, old, old.UID(), contract.Orders{Dismissed: true})
		Eventually(old.Session).Should(gexec.Exit(0))
		Expect(string(old.Log.Contents())).To(ContainSubstring("no successor will come"))
	})

	It("is prepared only once it has reached its predecessor, and names one that it cannot", func(ctx context.Context) {
		next, blocked := cache.Pod(newest).StartSpare(), old.AsPredecessor()
		report := control(ctx, next, next.UID(), contract.Orders{})
		blocked.IP = cache.Pod("").Config.Host
		next.Tell(blocked)
		Eventually(report).Should(Equal(contract.Report{UID: next.UID(), Unreachable: old.UID()}))
		next.Tell(old.AsPredecessor())
		Eventually(report).Should(And(HaveField("Prepared", true), HaveField("Unreachable", ""), HaveField("TookOver", Not(BeNil()))))
		Expect(*report().TookOver).To(And(HaveField("Result", contract.Warm), HaveField("Items", BeEquivalentTo(100))))
		expectKept(next, 100)
	})

	It("takes over by an assignment that its volume does not show", func(ctx context.Context) {
		next := cache.Pod(newest).StartSpare()
		told := &contract.Assignment{HandOver: true, Epoch: 1, Predecessors: []contract.Predecessor{old.AsPredecessor()}}
		control(ctx, next, next.UID(), contract.Orders{Assignment: told})
		expectKept(next, 100)
	})

	It("goes by its volume again once the operator is gone", func(ctx context.Context) {
		next, blocked := cache.Pod(newest).StartSpare(), old.AsPredecessor()
		blocked.IP = cache.Pod("").Config.Host
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		told := &contract.Assignment{HandOver: true, Epoch: 1, Predecessors: []contract.Predecessor{blocked}}
		Eventually(control(ctx, next, next.UID(), contract.Orders{Assignment: told})).Should(HaveField("Unreachable", old.UID()))
		next.Tell(old.AsPredecessor())
		hangUp()
		expectKept(next, 100)
	})
})

var _ = It("A pod stops one that it replaced, and takes nothing from it", func() {
	old, next := first(cache.Pod(newest)), cache.Pod(newest).StartSpare()
	plain.Fill(old.Address(), "key", 100, 100)
	next.Assign(contract.Assignment{HandOver: true, Epoch: 1, Replaced: []contract.Predecessor{old.AsPredecessor()}})
	Eventually(plain.Ping).WithArguments(old.Address()).ShouldNot(Succeed())
	expectKept(next, 0)
	Eventually(old.Terminate()).Should(gexec.Exit(0))
	Expect(old.Outcome().Why).To(ContainSubstring("cut off"))
})
