package members_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/frozen"
)

var _ = Describe("A member's status", func() {
	var c *oneMember
	var stored []cachev1alpha1.Member
	described := func() cachev1alpha1.Member {
		stored = c.Describe(c.settle(), stored)
		return stored[0]
	}
	BeforeEach(func() { c, stored = newOneMember(false), nil })

	It("follows a handover, and then stays as it is", func() {
		Expect(described()).To(Equal(cachev1alpha1.Member{State: cachev1alpha1.MemberVacant}))
		old := c.start("old", "10.0.0.1")
		old.Labels = map[string]string{corev1.LabelTopologyZone: "north"}
		Expect(described()).To(Equal(cachev1alpha1.Member{Pod: "old", Node: "node", Zone: "north", State: cachev1alpha1.MemberServing}))
		c.terminate(old)
		Expect(described().State).To(Equal(cachev1alpha1.MemberLeaving))
		next := c.start("new", "10.0.0.2")
		c.Reports[next.UID] = contract.Report{Prepared: true}
		Expect(described()).To(Equal(cachev1alpha1.Member{Pod: "new", Node: "node", State: cachev1alpha1.MemberJoining}))

		c.Reports[next.UID] = contract.Report{Prepared: true, TookOver: &contract.Outcome{Result: contract.Partial, Why: "time ran out", Items: 7, Pause: time.Second}}
		after := described()
		Expect(after).To(And(HaveField("State", cachev1alpha1.MemberServing), HaveField("LastOutcome", And(
			HaveField("Kind", cachev1alpha1.HandoverOutcome), HaveField("Result", "partial"), HaveField("Why", "time ran out"),
			HaveField("Items", int64(7)), HaveField("Pause.Duration", time.Second)))))
		c.Now = c.Now.Add(time.Minute)
		Expect(described()).To(Equal(after))
		clear(c.Reports)
		Expect(described()).To(Equal(after), "an operator that has restarted has no reports at first")

		By("not crediting the outcome to a pod that started empty")
		c.Pods = nil
		c.start("third", "10.0.0.3")
		Expect(described().LastOutcome).To(BeNil())
	})

	It("follows the moves that touch it, and keeps its outcome through the others", func() {
		c = newOneMember(true)
		c.start("pod", "10.0.0.1")
		plan := c.settle()
		through := func(move, last *cachev1alpha1.MoveStatus) cachev1alpha1.Member {
			plan.Move, plan.LastMove = move, last
			stored = c.Describe(plan, stored)
			return stored[0]
		}
		its := &cachev1alpha1.MoveStatus{Members: []int32{0}, Result: "warm", Items: 5, CompletionTime: new(metav1.NewTime(c.Now))}
		another := &cachev1alpha1.MoveStatus{Members: []int32{1}, Result: "empty"}
		Expect(through(its, another)).To(And(HaveField("State", cachev1alpha1.MemberMoving), HaveField("LastOutcome", BeNil())))
		moved := through(another, its)
		Expect(moved).To(And(HaveField("State", cachev1alpha1.MemberServing), HaveField("LastOutcome", And(
			HaveField("Kind", cachev1alpha1.MoveOutcome), HaveField("Items", int64(5)), HaveField("Time.Time", BeTemporally("==", c.Now))))))
		Expect(through(nil, another)).To(Equal(moved))
	})

	It("stays as it is while a pod has a later table than the operator has read", func() {
		c = newOneMember(true)
		pod := c.start("pod", "10.0.0.1")
		described()
		stored[0].LastOutcome = &cachev1alpha1.Outcome{Kind: cachev1alpha1.MoveOutcome, Result: "warm"}
		report := c.Reports[pod.UID]
		report.Epoch++
		c.Reports[pod.UID] = report
		Expect(c.Describe(frozen.Next(c.State), stored)).To(Equal(stored))
	})

	It("tells a pod that is not ready from a lost node", func() {
		pod := c.start("pod", "10.0.0.1")
		c.settle()
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: corev1.PodReady, Status: corev1.ConditionFalse})
		Expect(described().State).To(Equal(cachev1alpha1.MemberNodeLost))
		pod.Status.Conditions[0].Status = corev1.ConditionFalse
		Expect(described().State).To(Equal(cachev1alpha1.MemberNotReady))
	})
})
