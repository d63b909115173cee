package members_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/test/support/property"
)

// simulation runs the planner against a cluster. Its operator makes one write at a time and remembers
// nothing, so it is one that dies after every write.
type simulation struct {
	cluster
	// The operator's views of the pods and of the Services each lag by their own amount.
	podView     []*corev1.Pod
	serviceView map[int]*corev1.Service

	origin  members.Origin
	reports map[types.UID]contract.Report
	// blocked is true where a policy keeps the operator from the pods.
	blocked bool

	writes   int
	memberOf map[types.UID]int
	// left has, for each Service, the pods that it has left.
	left map[types.UID][]types.UID
}

func newSimulation(random *rand.Rand, size int) *simulation {
	return &simulation{
		cluster: cluster{
			random: random, now: time.Unix(0, 0), size: size, surge: true, current: template{"first", true, true, false},
			services: map[int]*corev1.Service{}, silent: map[types.UID]bool{},
		},
		origin: members.Origin{Memcached: "memcached", Deployment: "deployment"}, reports: map[types.UID]contract.Report{},
		memberOf: map[types.UID]int{}, left: map[types.UID][]types.UID{},
	}
}

func selected(service *corev1.Service) types.UID {
	return types.UID(service.Spec.Selector[cachev1alpha1.PodLabel])
}

func (s *simulation) setService(index int, service *corev1.Service) {
	s.services = maps.Clone(s.services)
	if version := s.nextVersion(); service == nil {
		delete(s.services, index)
	} else {
		service.ResourceVersion = version
		s.services[index] = service
	}
}

// applyServices is the part of the controller that keeps one Service for each member.
func (s *simulation) applyServices() {
	for index := range 8 {
		if _, exists := s.services[index]; exists && index >= s.size {
			s.setService(index, nil)
		} else if !exists && index < s.size {
			s.setService(index, &corev1.Service{ObjectMeta: metav1.ObjectMeta{UID: types.UID(s.nextVersion())}})
		}
	}
}

func (s *simulation) state() members.State {
	return members.State{
		Now: s.now, Origin: s.origin, Size: s.size, Gated: s.current.gated, HandOver: s.current.handsOver, Host: strconv.Itoa,
		Pods: s.podView, Services: s.serviceView, Reports: s.reports,
	}
}

func (s *simulation) plan() members.Plan {
	return members.Next(s.state())
}

// agent has a pod that was told report that it is prepared, if the operator can reach it.
func (s *simulation) agent() {
	if len(s.pods) == 0 || s.blocked {
		return
	}
	if pod := property.Pick(s.random, s.pods...); members.HandsOver(pod) && members.AssignmentOf(pod) != nil {
		report := s.reports[pod.UID]
		report.Prepared = true
		s.reports[pod.UID] = report
	}
}

func (s *simulation) operator() {
	step := s.plan().Step
	if step == nil {
		return
	}
	s.writes++
	if step.Action == members.Nominate || step.Action == members.Commit {
		if live := s.services[step.Member]; live == step.Service {
			step.Service = live.DeepCopy()
			Expect(step.Change(metav1.NewTime(s.now))).To(Succeed())
			if selected(step.Service) != selected(live) {
				s.checkCommit(live, step.Pod.UID)
			}
			s.setService(step.Member, step.Service)
		}
		return
	}
	// Versions are never shared, so the same pointer is the same resourceVersion.
	if s.pod(step.Pod.UID) != step.Pod {
		return
	}
	if step.Action == members.Delete {
		s.terminate(step.Pod)
		return
	}
	s.update(step.Pod, func(pod *corev1.Pod) {
		step.Pod = pod
		Expect(step.Change(metav1.NewTime(s.now))).To(Succeed())
	})
}

func (s *simulation) checkCommit(service *corev1.Service, to types.UID) {
	Expect(s.left[service.UID]).NotTo(ContainElement(to), "a Service returned to a pod that it had left")
	if from := s.pod(selected(service)); from != nil {
		Expect(s.active(nil)).NotTo(ContainElement(from), "a Service left a live pod")
	}
	s.left[service.UID] = append(s.left[service.UID], selected(service))
}

// checkInvariants is on the hot path, so it builds no matcher unless it fails.
func (s *simulation) checkInvariants() {
	serves := func(uid types.UID, member int) {
		if before, known := s.memberOf[uid]; known && before != member {
			Fail(fmt.Sprintf("pod %s served members %d and %d", uid, before, member))
		}
		s.memberOf[uid] = member
	}
	for index, service := range s.services {
		if uid := selected(service); uid != "" {
			serves(uid, index)
		}
	}
	told := map[*corev1.Pod]*contract.Assignment{}
	for _, pod := range s.pods {
		if assignment := members.AssignmentOf(pod); assignment != nil && s.mayServe(pod) {
			serves(pod.UID, assignment.Member)
			told[pod] = assignment
		}
	}
	// Two pods of one member may run only if one has been told to wait for the other.
	waitsFor := func(later, earlier *corev1.Pod) bool {
		return told[later].Epoch > told[earlier].Epoch &&
			slices.ContainsFunc(told[later].Predecessors, func(p contract.Predecessor) bool { return p.UID == string(earlier.UID) })
	}
	for a := range told {
		for b := range told {
			if waitsFor(a, b) && members.HandsOver(b) && told[b].HandOver && !members.HandsOver(a) {
				Fail(fmt.Sprintf("%s serves at once, while %s still offers its items", a.Name, b.Name))
			}
			if a != b && told[a].Member == told[b].Member && !waitsFor(a, b) && !waitsFor(b, a) {
				Fail(fmt.Sprintf("member %d has two pods: %s with %+v, and %s with %+v", told[a].Member, a.Name, told[a], b.Name, told[b]))
			}
		}
	}
}

func (s *simulation) tick() {
	s.now = s.now.Add(100 * time.Millisecond)
	property.Pick(s.random,
		s.deploymentController, s.replicaSetController, s.kubelet, s.kubelet, s.applyServices, s.operator, s.operator, s.agent,
		func() { s.podView = s.pods },
		func() { s.serviceView = s.services },
	)()
	s.checkInvariants()
}

func (s *simulation) disturb() {
	onPod := func(act func(*corev1.Pod)) func() {
		return func() {
			if len(s.pods) > 0 {
				act(property.Pick(s.random, s.pods...))
			}
		}
	}
	property.Pick(s.random,
		func() { s.current = template{"rollout" + s.nextVersion(), true, true, s.random.IntN(3) > 0} },
		func() { s.current = template{"broken" + s.nextVersion(), true, false, true} },
		func() { s.current = template{"first", true, true, false} },
		func() { s.size = s.random.IntN(6) },
		func() { s.surge = !s.surge },
		func() { s.setService(s.random.IntN(6), nil) },
		onPod(s.terminate),
		onPod(s.terminate),
		onPod(s.remove),
		onPod(s.loseNode),
		onPod(func(pod *corev1.Pod) { s.reports[pod.UID] = contract.Report{Terminating: true} }),
		func() { s.blocked = !s.blocked },
		func() { s.origin.Memcached = types.UID("adopter" + s.nextVersion()) },
		onPod(func(pod *corev1.Pod) { s.update(pod, func(pod *corev1.Pod) { pod.Status.Phase = corev1.PodFailed }) }),
		onPod(func(pod *corev1.Pod) {
			s.silent[pod.UID] = true
			s.terminate(pod)
		}),
	)()
}

// settle runs until nothing has changed for longer than a grace period, and checks the end state.
func (s *simulation) settle(afterTick func()) {
	GinkgoHelper()
	const quietTicks = 500
	for quiet, ticks := 0, 0; quiet < quietTicks; quiet, ticks = quiet+1, ticks+1 {
		if ticks > 50_000 {
			Fail("the cache never settled")
		}
		before := s.version + s.writes
		s.tick()
		afterTick()
		if s.version+s.writes != before {
			quiet = 0
		}
	}
	Expect(s.plan()).To(And(HaveField("Step", BeNil()), HaveField("Waiting", ""), HaveField("Members", HaveLen(s.size))))
	Expect(s.active(nil)).To(HaveLen(s.size))
	for index := range s.size {
		pod := s.pod(selected(s.services[index]))
		Expect(s.active(nil)).To(ContainElement(pod))
		Expect(pod.GenerateName).To(Equal(s.current.name))
		Expect(isReady(pod)).To(BeTrue())
	}
}

var _ = Describe("Pairing", func() {
	It("holds its invariants through any disturbance, and then settles and stops writing", func() {
		property.Check(60, func(random *rand.Rand) {
			s := newSimulation(random, 1+random.IntN(4))
			if random.IntN(4) == 0 {
				s.current = template{"before-stable-addresses", false, true, false}
			}
			for range 15 {
				for range random.IntN(80) {
					s.tick()
				}
				s.disturb()
			}
			if !s.current.canRun {
				s.current = template{"fixed", true, true, true}
			}
			s.settle(func() {})
		})
	})

	It("moves one member at a time in a rollout, and in a rollback", func() {
		property.Check(10, func(random *rand.Rand) {
			s := newSimulation(random, 4)
			s.settle(func() {})
			for _, name := range []string{"second", "first"} {
				s.current = template{name, true, true, false}
				s.settle(func() {
					moving := map[int]bool{}
					for _, pod := range s.pods {
						if pod.DeletionTimestamp != nil && s.mayServe(pod) {
							moving[s.memberOf[pod.UID]] = true
						}
					}
					if len(moving) > 1 {
						Fail(fmt.Sprint("members moving at once: ", moving))
					}
				})
			}
		})
	})

	It("keeps the lower members' pods when it scales down", func() {
		property.Check(10, func(random *rand.Rand) {
			s := newSimulation(random, 5)
			s.settle(func() {})
			before := s.plan().Members
			s.size = 2
			s.settle(func() {})
			Expect(s.plan().Members).To(Equal(before[:2]))
		})
	})

	It("opens the gates that are left when the members are gone", func() {
		property.Check(10, func(random *rand.Rand) {
			s := newSimulation(random, 3)
			s.deploymentController()
			for range s.size {
				s.replicaSetController()
			}
			// The pods that would replace these never start, so only the operator can make the cache ready.
			s.current = template{"broken", false, false, false}
			Expect(s.pods).To(And(HaveLen(3), HaveEach(Not(Satisfy(gateIsOpen)))))
			for range 20 {
				s.podView = s.pods
				s.operator()
			}
			Expect(s.pods).To(HaveEach(And(Satisfy(gateIsOpen), HaveField("Labels", Not(HaveKey(cachev1alpha1.MemberLabel))))))
			Expect(s.writes).To(Equal(3))
		})
	})

	Describe("with handover", func() {
		var s *simulation
		var old *corev1.Pod

		BeforeEach(func() {
			s = newSimulation(rand.New(rand.NewPCG(1, 0)), 1)
			s.current.handsOver = true
			s.settle(func() {})
			old = s.pod(selected(s.services[0]))
		})
		// runFor leaves the old pod running, whatever it has been told.
		runFor := func(duration time.Duration) (successor *corev1.Pod) {
			s.silent[old.UID] = true
			for until := s.now.Add(duration); s.now.Before(until); {
				s.tick()
			}
			Expect(s.active(nil)).To(HaveLen(1))
			return s.active(nil)[0]
		}

		It("leaves a Service on the old pod until the new one is prepared, and says why", func() {
			s.blocked = true
			s.terminate(old)
			successor := runFor(20 * time.Second)
			Expect(members.AssignmentOf(successor).Predecessors).To(HaveLen(1))
			Expect(selected(s.services[0])).To(Equal(old.UID))
			Expect(successor.Labels).NotTo(HaveKey(cachev1alpha1.ServingLabel))
			Expect(s.plan().Waiting).To(ContainSubstring("port 9151"))
			s.reports[successor.UID] = contract.Report{Prepared: true}
			Expect(s.plan().Step).To(HaveField("Action", members.Commit))
		})

		It("gives up a pod on a lost node, and takes nothing from it if the node comes back", func() {
			s.loseNode(old)
			givenUp := And(HaveField("Predecessors", BeEmpty()), HaveField("Replaced", ConsistOf(HaveField("UID", string(old.UID)))))
			successor := runFor(23 * time.Second)
			Expect(members.AssignmentOf(successor)).To(givenUp)
			s.podView = s.pods
			Expect(s.state().Orders()[successor.UID].Assignment).To(givenUp)
			s.update(s.pod(old.UID), func(pod *corev1.Pod) { pod.Status.Conditions = old.Status.Conditions })
			s.podView = s.pods
			Expect(s.plan()).To(And(HaveField("Step", BeNil()), HaveField("Waiting", "")))

			By("outliving the pod that replaced it")
			s.remove(s.pod(successor.UID))
			Expect(members.AssignmentOf(runFor(8 * time.Second))).To(givenUp)
		})

		It("neither waits for a pod of an earlier cache of the same name, nor leaves it waiting", func() {
			s.terminate(old)
			s.podView = s.pods
			Expect(s.state().Orders()[old.UID].Dismissed).To(BeFalse())
			s.origin, s.podView = members.Origin{Memcached: "new", Deployment: "new"}, s.pods
			Expect(s.state().Orders()[old.UID].Dismissed).To(BeTrue())
			Expect(s.plan().Members).To(ConsistOf(HaveField("Pod", "")))
		})
	})

	It("puts back a selector or a label that someone changed", func() {
		s := newSimulation(rand.New(rand.NewPCG(1, 0)), 2)
		s.settle(func() {})
		before := s.plan().Members
		edited := s.services[0].DeepCopy()
		edited.Spec.Selector = map[string]string{"app": "other"}
		s.setService(0, edited)
		s.update(s.pod(selected(s.services[1])), func(pod *corev1.Pod) { delete(pod.Labels, cachev1alpha1.MemberLabel) })
		s.settle(func() {})
		Expect(s.plan().Members).To(Equal(before))
		Expect(s.pods).To(HaveEach(HaveField("Labels", HaveKey(cachev1alpha1.MemberLabel))))
	})
})
