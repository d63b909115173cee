package members_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/members/frozen"
	"github.com/example/memcached-operator/test/support/property"
)

// frozenSimulation runs the planner of a routed cache of 0.2.0, with an operator that remembers nothing. Pods
// take up their orders late, and in any order.
type frozenSimulation struct {
	servers, routers cluster
	stored           *corev1.ConfigMap
	// held is the table that each pod has taken up.
	held map[types.UID]frozen.Table
	// reports are those that the operator has, and said what each pod would report.
	reports, said map[types.UID]contract.Report
	// stage counts the phases that each epoch's table has been through.
	stage map[int64]int
	// left has the pods that have left the table, and indexOf the member of each that was in it.
	left    map[string]bool
	indexOf map[string]int
	writes  int
	// views are what the operator may still see of the table and the pods, oldest first.
	views []members.State
}

func newFrozenSimulation(random *rand.Rand, size int) *frozenSimulation {
	tier := func(size, version int, current template) cluster {
		return cluster{random: random, now: time.Unix(1, 0), version: version, size: size, surge: true, current: current, silent: map[types.UID]bool{}}
	}
	return &frozenSimulation{
		servers: tier(size, 0, template{"first", true, true, false}), routers: tier(2, 1e9, template{"routers", false, true, false}),
		stored: &corev1.ConfigMap{}, held: map[types.UID]frozen.Table{}, reports: map[types.UID]contract.Report{}, said: map[types.UID]contract.Report{},
		stage: map[int64]int{}, left: map[string]bool{}, indexOf: map[string]int{},
	}
}

func (s *frozenSimulation) state() members.State {
	return members.State{
		Now: s.servers.now, Origin: members.Origin{Memcached: "memcached", Deployment: "deployment"}, Size: s.servers.size,
		Routed: true, Frozen: true, Table: s.stored, Pods: slices.Concat(s.servers.pods, s.routers.pods), Reports: s.reports,
	}
}

// laggingState is what orders are made from: informers, whose table and pods may each be some writes behind.
func (s *frozenSimulation) laggingState() members.State {
	state := s.state()
	if len(s.views) > 0 && s.servers.random.IntN(3) == 0 {
		state.Table = property.Pick(s.servers.random, s.views...).Table
	}
	return state
}

func frozenTable(encoded []byte) (table frozen.Table) {
	_ = json.Unmarshal(encoded, &table)
	return table
}

func (s *frozenSimulation) table() frozen.Table { return frozenTable([]byte(s.stored.Data["table"])) }

func (s *frozenSimulation) tierOf(pod *corev1.Pod) *cluster {
	if s.routers.pod(pod.UID) != nil {
		return &s.routers
	}
	return &s.servers
}

func (s *frozenSimulation) operator() {
	step := frozen.Next(s.state()).Step
	if step == nil {
		return
	}
	s.writes++
	s.views = append(s.views[max(0, len(s.views)-3):], s.state())
	switch step.Action {
	case members.SaveTable:
		before := s.table()
		s.stored = s.stored.DeepCopy()
		step.ConfigMap = s.stored
		Expect(step.Change(metav1.Time{})).To(Succeed())
		s.checkNewTable(before, s.table())
		s.checkOutcome(before, step.Moved)
	case members.Delete:
		s.tierOf(step.Pod).terminate(step.Pod)
	default:
		s.tierOf(step.Pod).update(step.Pod, func(pod *corev1.Pod) {
			step.Pod = pod
			Expect(step.Change(metav1.NewTime(s.servers.now))).To(Succeed())
		})
	}
}

func (s *frozenSimulation) checkNewTable(before, after frozen.Table) {
	Expect(after.Check()).To(Succeed())
	if s.stage[after.Epoch] = s.stage[before.Epoch]; before.Phase == frozen.Announce && after.Phase == frozen.Settled {
		s.stage[after.Epoch]--
	} else if after.Phase != before.Phase {
		s.stage[after.Epoch]++
	}
	for _, entries := range [][]frozen.Pod{after.Members, after.Next} {
		for index, pod := range entries {
			if known, was := s.indexOf[pod.UID]; !pod.Vacant() && (s.left[pod.UID] || was && known != index) {
				Fail(fmt.Sprintf("pod %s returned to the table, or changed its member: %+v", pod.UID, after))
			}
			s.indexOf[pod.UID] = index
		}
	}
	for _, pod := range slices.Concat(before.Members, before.Next) {
		s.left[pod.UID] = !after.Has(pod.UID)
	}
	if before.Phase == frozen.Move && after.Phase == frozen.Settled && slices.Equal(after.Members, before.Next) {
		for _, next := range before.Next {
			if pod := s.servers.pod(types.UID(next.UID)); pod != nil && s.servers.mayServe(pod) {
				Expect(s.reports[pod.UID].Sealed).To(Equal(before.Epoch), "a move ended while a new home may have had a lease")
			}
		}
		for _, old := range before.Members {
			if pod := s.servers.pod(types.UID(old.UID)); pod != nil && s.servers.mayServe(pod) {
				Expect(s.reports[pod.UID].Cleared).To(Equal(before.Epoch), "a move ended while an old home had keys that leave it")
			}
		}
	}
}

// checkOutcome has each old home carry one item.
func (s *frozenSimulation) checkOutcome(before frozen.Table, moved *contract.MoveOutcome) {
	ended := before.Phase == frozen.Move && s.table().Phase == frozen.Settled && len(before.Members) > 0 && len(before.Next) > 0
	Expect(moved != nil).To(Equal(ended), "each move is told of once")
	if ended && moved.Result() == contract.Warm {
		givers := 0
		for index := range before.Members {
			if before.Gives(index) {
				givers++
			}
		}
		Expect(moved.Items).To(BeEquivalentTo(givers), "a move is warm only with the items of every old home")
	}
}

// checkMover fails if a member starts to give items away while a router may not expect it.
func (s *frozenSimulation) checkMover(table frozen.Table) {
	for _, router := range s.routers.pods {
		if held, serves := s.held[router.UID]; serves && s.routers.mayServe(router) && held.Epoch < table.Epoch {
			Fail(fmt.Sprintf("a mover started under %+v, while router %s has %+v", table, router.Name, held))
		}
	}
}

// follow has one pod that can be reached take up its orders.
func (s *frozenSimulation) follow() {
	pods := slices.Concat(s.servers.pods, s.routers.pods)
	if len(pods) == 0 {
		return
	}
	pod := property.Pick(s.servers.random, pods...)
	if !isRunning(pod) || s.tierOf(pod).silent[pod.UID] {
		delete(s.reports, pod.UID)
		return
	}
	orders, report := frozen.Orders(s.laggingState())[pod.UID], s.said[pod.UID]
	if given := frozenTable(orders.Table); given.Epoch > report.Epoch {
		s.held[pod.UID], report.Epoch = given, given.Epoch
	} else if held := s.held[pod.UID]; held.Phase == frozen.Move && orders.RoutersEpoch >= held.Epoch && report.Cleared < held.Epoch {
		s.checkMover(held)
		if report.Cleared = held.Epoch; held.Gives(frozen.IndexOf(held.Members, string(pod.UID))) {
			report.Move = contract.Progress{Began: held.Began, Tally: contract.Tally{Items: 1}}
		}
	} else if orders.ClearedEpoch == held.Epoch {
		report.Sealed = held.Epoch
	}
	s.reports[pod.UID], s.said[pod.UID] = report, report
}

// checkRouters fails if two routers are more than a phase apart, or one uses a member that may have ended.
func (s *frozenSimulation) checkRouters() {
	latest := s.stage[s.table().Epoch]
	for _, router := range s.routers.pods {
		held, serves := s.held[router.UID]
		if !serves || !s.routers.mayServe(router) {
			continue
		}
		if latest-s.stage[held.Epoch] > 1 {
			Fail(fmt.Sprintf("router %s has %+v, while the table is %+v", router.Name, held, s.table()))
		}
		for uid, theirs := range s.held {
			if pod := s.servers.pod(uid); pod != nil && s.servers.mayServe(pod) && held.Has(string(uid)) && !theirs.Has(string(uid)) {
				Fail(fmt.Sprintf("pod %s was told that it has left, while router %s uses it", uid, router.Name))
			}
		}
	}
}

// kubelet ends no member that is still in its table, as the agent serves on until then.
func (s *frozenSimulation) kubelet() {
	for _, pod := range s.servers.pods {
		if pod.DeletionTimestamp != nil && s.held[pod.UID].Has(string(pod.UID)) && s.servers.mayServe(pod) && !s.servers.silent[pod.UID] {
			s.servers.silent[pod.UID] = true
			defer delete(s.servers.silent, pod.UID)
		}
	}
	s.servers.kubelet()
}

func (s *frozenSimulation) tick() {
	s.servers.now = s.servers.now.Add(20 * time.Millisecond)
	s.routers.now = s.servers.now
	property.Pick(s.servers.random,
		s.servers.deploymentController, s.servers.replicaSetController, s.kubelet,
		s.routers.deploymentController, s.routers.replicaSetController, s.routers.kubelet,
		s.operator, s.operator, s.follow, s.follow, s.follow, s.follow,
	)()
	s.checkRouters()
}

// restartOperator loses all that the operator has: its connections.
func (s *frozenSimulation) restartOperator() {
	clear(s.reports)
}

func (s *frozenSimulation) disturb() {
	random := s.servers.random
	tier := property.Pick(random, &s.servers, &s.servers, &s.routers)
	onPod := func(act func(*corev1.Pod)) func() {
		return func() {
			if len(tier.pods) > 0 {
				act(property.Pick(random, tier.pods...))
			}
		}
	}
	property.Pick(random,
		func() { s.servers.current.name = "rollout" + s.servers.nextVersion() },
		func() { s.routers.current.name = "routers" + s.routers.nextVersion() },
		func() { s.servers.size = random.IntN(6) },
		func() { s.servers.size = random.IntN(6) },
		func() { s.routers.size = 1 + random.IntN(3) },
		s.restartOperator, onPod(tier.terminate), onPod(tier.terminate), onPod(tier.remove), onPod(tier.loseNode),
	)()
}

func (s *frozenSimulation) settle() {
	GinkgoHelper()
	// Longer than a grace period.
	const quietTicks = 2000
	for quiet, ticks := 0, 0; quiet < quietTicks; quiet, ticks = quiet+1, ticks+1 {
		if ticks > 100_000 {
			Fail("the cache never settled")
		}
		before := s.servers.version + s.routers.version + s.writes
		if s.tick(); s.servers.version+s.routers.version+s.writes != before {
			quiet = 0
		}
	}
	Expect(frozen.Next(s.state())).To(And(HaveField("Step", BeNil()), HaveField("Waiting", "")))
	table := s.table()
	Expect(table).To(And(HaveField("Phase", frozen.Settled), HaveField("Members", HaveLen(s.servers.size))))
	Expect(s.servers.active(nil)).To(HaveLen(s.servers.size))
	for _, pod := range s.servers.active(nil) {
		Expect(table.Has(string(pod.UID)) && isReady(pod) && pod.GenerateName == s.servers.current.name).To(BeTrue(), pod.Name)
	}
	for _, router := range s.routers.active(nil) {
		Expect(s.held[router.UID]).To(Equal(table))
	}
}

var _ = Describe("The table of a routed cache of 0.2.0", func() {
	It("holds its invariants through any disturbance, and then settles and stops writing", func() {
		property.Check(20, func(random *rand.Rand) {
			s := newFrozenSimulation(random, 1+random.IntN(4))
			for range 15 {
				for range random.IntN(300) {
					s.tick()
				}
				s.disturb()
			}
			s.settle()
		})
	})

	It("keeps the lower members' pods when it grows and shrinks", func() {
		property.Check(3, func(random *rand.Rand) {
			s := newFrozenSimulation(random, 3)
			s.settle()
			before := s.table().Members
			for _, s.servers.size = range []int{5, 2} {
				s.settle()
				Expect(s.table().Members[:2]).To(Equal(before[:2]))
			}
		})
	})

	DescribeTable("starts again with new pods and a later epoch, since nobody knows which keys they hold,",
		func(isPutBack bool) {
			s := newFrozenSimulation(rand.New(rand.NewPCG(1, 0)), 1)
			s.settle()
			backup := s.stored
			s.servers.size = 2
			s.settle()
			before := s.table()
			if s.stored = backup; !isPutBack {
				s.stored = &corev1.ConfigMap{}
			}
			s.stage[s.table().Epoch] = s.stage[before.Epoch]
			s.settle()
			Expect(s.table().Epoch).To(BeNumerically(">", before.Epoch))
			Expect(s.table().Members).NotTo(ContainElement(BeElementOf(before.Members)))
		},
		Entry("when it is lost", false),
		Entry("when it is put back to an earlier version", true),
	)

	It("replaces a member in a crash loop once it holds up a move, and not before", func() {
		s := newFrozenSimulation(rand.New(rand.NewPCG(1, 0)), 2)
		s.settle()
		broken := s.servers.pod(types.UID(s.table().Members[0].UID))
		delete(s.reports, broken.UID)
		s.servers.update(broken, func(pod *corev1.Pod) {
			pod.Status.ContainerStatuses[0].RestartCount = 2
			pod.Status.ContainerStatuses[0].State = corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{}}
		})
		Expect(frozen.Next(s.state()).Step).To(BeNil())
		s.servers.size = 1
		Expect(frozen.Next(s.state()).Step).To(And(HaveField("Action", members.Delete), HaveField("Pod.UID", broken.UID)))
	})

	It("calls a move off when its new pod goes in Announce", func() {
		s := newFrozenSimulation(rand.New(rand.NewPCG(1, 0)), 1)
		s.settle()
		before := s.table().Members
		for s.servers.size = 2; s.table().Phase == frozen.Settled; {
			s.tick()
		}
		s.servers.remove(s.servers.pod(types.UID(s.table().Next[1].UID)))
		Expect(frozenTable(frozen.Next(s.state()).Step.Table)).To(And(HaveField("Phase", frozen.Settled), HaveField("Members", before)))
	})

	It("turns a move back when its new pod goes in Move, and the old one drops nothing", func() {
		s := newFrozenSimulation(rand.New(rand.NewPCG(1, 0)), 1)
		s.settle()
		before := s.table().Members
		for s.servers.size = 2; s.table().Phase != frozen.Move; {
			s.tick()
		}
		s.servers.remove(s.servers.pod(types.UID(s.table().Next[1].UID)))
		for s.operator(); s.table().Phase == frozen.Move; s.tick() {
			Expect(frozen.Orders(s.state())[types.UID(before[0].UID)].RoutersEpoch).To(BeZero())
		}
		Expect(s.table()).To(And(HaveField("Members", before), HaveField("LastMove.TurnedBack", true)))
	})

	It("gives a vacant member its pod in a move of its own, which has no items to wait for", func() {
		s := newFrozenSimulation(rand.New(rand.NewPCG(1, 0)), 2)
		s.settle()
		before := s.table().Members
		s.servers.terminate(s.servers.pod(types.UID(before[0].UID)))
		s.servers.remove(s.servers.pod(types.UID(before[1].UID)))
		for s.table().Phase == frozen.Settled {
			s.tick()
		}
		Expect(s.table().Next).To(HaveExactElements(before[0], HaveField("Vacant()", false)))
	})

	It("does not call a move warm that has lost both of its pods", func() {
		s := newFrozenSimulation(rand.New(rand.NewPCG(1, 0)), 1)
		s.settle()
		for s.servers.terminate(s.servers.pods[0]); s.table().Phase != frozen.Move; {
			s.tick()
		}
		for _, pod := range s.servers.pods {
			s.servers.remove(pod)
		}
		for s.table().Phase == frozen.Move {
			s.tick()
		}
		Expect(s.table().LastMove.Result()).To(Equal(contract.Empty))
	})

	It("shows a move's progress, and what holds it up", func() {
		s := newFrozenSimulation(rand.New(rand.NewPCG(1, 0)), 1)
		s.settle()
		for s.servers.size = 2; s.table().Phase != frozen.Move; {
			s.tick()
		}
		table := s.table()
		for uid := range s.reports {
			s.reports[uid] = contract.Report{FrozenReport: contract.FrozenReport{Epoch: table.Epoch}}
		}
		report := s.reports[types.UID(table.Members[0].UID)]
		report.Move = contract.Progress{Began: table.Began, Left: 7, Tally: contract.Tally{Items: 3, NoRoom: 2}}
		s.reports[types.UID(table.Members[0].UID)] = report
		Expect(frozen.Next(s.state())).To(And(
			HaveField("Waiting", HaveSuffix("3 have arrived, and 7 are to go")),
			HaveField("Move", And(HaveField("Members", []int32{0, 1}), HaveField("Remaining", int64(7)), HaveField("Why", "2 items did not fit in their new homes")))))
		report.Move.Blocked = "no route"
		s.reports[types.UID(table.Members[0].UID)] = report
		Expect(frozen.Next(s.state()).Waiting).To(HaveSuffix("cannot move its items yet: no route"))
	})

	It("names a router that the operator cannot reach, and the port", func() {
		s := newFrozenSimulation(rand.New(rand.NewPCG(1, 0)), 1)
		s.settle()
		router := s.routers.pods[0]
		Expect(router.Labels).To(HaveKeyWithValue(cachev1alpha1.ComponentLabel, cachev1alpha1.RouterComponent))
		delete(s.reports, router.UID)
		Expect(frozen.Next(s.state()).Waiting).To(And(ContainSubstring(router.Name), ContainSubstring("port 9151")))
	})
})
