package members_test

import (
	"encoding/json"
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
)

// oneMember is a cache of size 1, whose pods have a sidecar and whose kubelet shows no exit.
type oneMember struct {
	members.State
}

func newOneMember(routed bool) *oneMember {
	c := &oneMember{members.State{
		Now: time.Unix(1e9, 0), Origin: members.Origin{Memcached: "memcached", Deployment: "deployment"}, Size: 1, Gated: true,
		Host: func(int) string { return "member" }, Reports: map[types.UID]contract.Report{}, Routed: routed, Frozen: routed, HandOver: !routed,
	}}
	if routed {
		c.Table = &corev1.ConfigMap{}
	} else {
		c.Services = map[int]*corev1.Service{0: {}}
	}
	return c
}

func (c *oneMember) start(name, ip string) *corev1.Pod {
	running := corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}
	pod := &corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Annotations: map[string]string{}},
		Spec:       corev1.PodSpec{NodeName: "node", ReadinessGates: []corev1.PodReadinessGate{{ConditionType: cachev1alpha1.ReadinessGate}}},
		Status: corev1.PodStatus{
			Phase: corev1.PodRunning, PodIP: ip, Conditions: []corev1.PodCondition{{Type: corev1.ContainersReady, Status: corev1.ConditionTrue}},
			ContainerStatuses:     []corev1.ContainerStatus{{Name: cachev1alpha1.ContainerName, Ready: true, State: running}},
			InitContainerStatuses: []corev1.ContainerStatus{{Name: "shipper", State: running}},
		},
	}
	if c.HandOver {
		pod.Annotations[cachev1alpha1.HandoverAnnotation] = "true"
	}
	c.Pods, c.Reports[pod.UID] = append(c.Pods, pod), contract.Report{UID: name}
	return pod
}

func (c *oneMember) terminate(pod *corev1.Pod) {
	pod.DeletionTimestamp, pod.DeletionGracePeriodSeconds = new(metav1.NewTime(c.Now.Add(time.Hour))), new(int64(3600))
}

// settle takes every step that is due. Pods that answer take up each table at once.
func (c *oneMember) settle() members.Plan {
	GinkgoHelper()
	for range 100 {
		if c.Routed && c.Table.Data != nil {
			var table frozen.Table
			Expect(json.Unmarshal([]byte(c.Table.Data["table"]), &table)).To(Succeed())
			for uid, report := range c.Reports {
				report.Epoch, report.Cleared, report.Sealed = table.Epoch, table.Epoch, table.Epoch
				c.Reports[uid] = report
			}
		}
		plan := frozen.Next(c.State)
		if plan.Step == nil {
			return plan
		}
		Expect(plan.Step.Change(metav1.NewTime(c.Now))).To(Succeed())
	}
	Fail("the plan does not settle")
	return members.Plan{}
}

var _ = Describe("Where a sidecar hides the exit of a member's old pod", func() {
	It("a handover names the sidecar, and ends when the new pod has taken over", func() {
		c := newOneMember(false)
		old := c.start("old", "10.0.0.1")
		c.settle()
		c.terminate(old)
		next := c.start("new", "10.0.0.2")
		c.Reports[next.UID] = contract.Report{Prepared: true}
		Expect(c.settle().Waiting).To(MatchRegexp(`waiting for pod old to stop.*sidecars \(shipper\)`))

		c.Reports[next.UID] = contract.Report{Prepared: true, TookOver: &contract.Outcome{Result: contract.Warm}}
		Expect(c.settle().Waiting).To(BeEmpty())
		Expect(gateIsOpen(next)).To(BeTrue())
		Expect(members.AssignmentOf(next)).To(And(HaveField("Predecessors", BeEmpty()), HaveField("Replaced", BeEmpty())))

		By("remembering that without the report")
		clear(c.Reports)
		Expect(members.Next(c.State)).To(And(HaveField("Step", BeNil()), HaveField("Waiting", "")))
	})

	It("a handover takes no failed probe for an exit", func() {
		c := newOneMember(false)
		old := c.start("old", "10.0.0.1")
		c.settle()
		c.terminate(old)
		old.Status.ContainerStatuses[0].Ready = false
		next := c.start("new", "10.0.0.2")
		c.settle()
		Expect(members.AssignmentOf(next).Predecessors).To(HaveLen(1))
	})

	It("a move of 0.2.0 names the sidecar, and goes on when that pod fails its probes", func() {
		c := newOneMember(true)
		old := c.start("old", "10.0.0.1")
		c.settle()
		c.terminate(old)
		delete(c.Reports, old.UID)
		c.start("new", "10.0.0.2")
		Expect(c.settle().Waiting).To(ContainSubstring("sidecars (shipper)"))

		old.Status.ContainerStatuses[0].Ready = false
		Expect(c.settle()).To(And(HaveField("Waiting", ""), HaveField("Members", ConsistOf(HaveField("Pod", "new")))))
	})
})
