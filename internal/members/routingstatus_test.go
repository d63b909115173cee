package members_test

import (
	"cmp"
	"slices"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/table"
)

// routedState has a router, and a member whose run is 7. The operator hears only the router.
func routedState(router contract.RouterReport) members.State {
	stored := &table.Table{
		Format: table.Format, Epoch: 1, Placement: table.Placement{Size: 1}, Settings: table.Settings{Copies: 1},
		Members: []table.Member{{Copies: []table.Copy{{Run: 7, Pod: "member", Name: "member", IP: "10.0.0.1", Since: 1}}}},
	}
	state := members.State{
		Now: time.Now(), Origin: members.Origin{Memcached: "cache", Deployment: "deployment"}, Routed: true, Size: 1, Settings: stored.Settings,
		Table:   &corev1.ConfigMap{Data: map[string]string{members.TableKey: string(stored.Encode())}},
		Reports: map[types.UID]contract.Report{"router": {UID: "router", Router: &router}},
	}
	for name, component := range map[string]string{"member": cachev1alpha1.ServerComponent, "router": cachev1alpha1.RouterComponent} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{cachev1alpha1.ComponentLabel: component}}}
		pod.Annotations = map[string]string{"cache.example.com/pod-revision": "3", cachev1alpha1.OriginAnnotation: state.Origin.Record(pod)}
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, PodIP: "10.0.0.1", ContainerStatuses: []corev1.ContainerStatus{
			{Name: "memcached", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
		}}
		state.Pods = append(state.Pods, pod)
	}
	slices.SortFunc(state.Pods, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return state
}

var _ = DescribeTable("A routed member that the operator does not hear", func(unreached []table.Run, isDown bool) {
	state := routedState(contract.RouterReport{Epoch: 1, Unreached: unreached})
	if plan := members.Next(state); isDown {
		Expect(plan.Waiting).To(ContainSubstring("answers neither the operator nor the routers"))
		Expect(plan.Members).To(ConsistOf(HaveField("State", cachev1alpha1.MemberNotReady)))
	} else {
		Expect(plan).To(And(HaveField("Waiting", BeEmpty()), HaveField("Members", ConsistOf(HaveField("State", BeEmpty())))))
	}
},
	Entry("is not ready, before Kubernetes notices, where a router does not reach it either", []table.Run{7}, true),
	Entry("is taken to serve where routers reach it, as after the operator's restart", nil, false),
)

var _ = DescribeTable("A member that accepts connections and does not answer", func(silence time.Duration, isProxied, isGivenUp bool) {
	state := routedState(contract.RouterReport{Epoch: 1, Unreached: []table.Run{7}})
	state.Unresponsive = map[types.UID]podstate.Silence{"member": {Since: state.Now.Add(-silence), IsProxied: isProxied}}
	step := members.Next(state).Step
	Expect(step != nil && strings.Contains(string(step.Table), "fence")).To(Equal(isGivenUp))
},
	Entry("is given up after 10 s", 10*time.Second, false, true),
	Entry("is not where a proxy may have accepted them for a lost node", 50*time.Second, true, false),
	Entry("is once Kubernetes would have told of that", time.Minute, true, true),
)

var _ = It("A member in good health that a router cannot connect to is a fault, with its port", func() {
	state := routedState(contract.RouterReport{Epoch: 1, Unreached: []table.Run{7}, Blocked: map[table.Run]int{7: 11211}})
	Expect(members.Next(state).Fault).To(BeNil())
	state.Reports["member"] = contract.Report{UID: "member", Replicas: []contract.ReplicaReport{{Run: 7, Pod: "member", Epoch: 1}}}
	Expect(members.Next(state).Fault).To(And(HaveField("Reason", "PortBlocked"), HaveField("Message", ContainSubstring("port 11211 of pod member"))))
})

var _ = DescribeTable("A deleted member is told its notice", func(grace int64, annotation string, notice time.Duration) {
	state := routedState(contract.RouterReport{Epoch: 1})
	member := state.Pods[0]
	member.Spec.TerminationGracePeriodSeconds, member.DeletionGracePeriodSeconds = new(int64(570)), &grace
	member.DeletionTimestamp, member.Annotations[annotation] = &metav1.Time{Time: state.Now}, "true"
	Expect(state.Orders()["member"].Notice).To(Equal(notice))
},
	Entry("as none, with its whole grace period", int64(570), "other", time.Duration(0)),
	Entry("as none, with an autoscaler's", int64(600), "other", time.Duration(0)),
	Entry("where that is cut short", int64(120), "other", 2*time.Minute),
	Entry("where its node ends it", int64(570), cachev1alpha1.EndedByNodeAnnotation, 30*time.Second),
)

var _ = It("The pod that speaks for a member of 0.2.0 is told of that member's notice", func() {
	state := routedState(contract.RouterReport{Epoch: 1})
	old, host := state.Pods[0], state.Pods[0].DeepCopy()
	host.Name, host.UID = "host", "host"
	host.Annotations[cachev1alpha1.OriginAnnotation] = state.Origin.Record(host)
	old.Annotations["cache.example.com/pod-revision"], old.Status.PodIP = "2", "10.0.0.2"
	state.Pods = append(state.Pods, host)
	Expect(state.Orders()["host"]).To(And(HaveField("Adopt", HaveLen(1)), HaveField("AdopteeNotices", BeNil())))
	old.Spec.TerminationGracePeriodSeconds, old.DeletionGracePeriodSeconds = new(int64(750)), new(int64(30))
	old.DeletionTimestamp = &metav1.Time{Time: state.Now}
	Expect(state.Orders()["host"].AdopteeNotices).To(Equal(map[string]time.Duration{"member": 30 * time.Second}))
})

var _ = DescribeTable("A member's pod that is given 30 s, while its other copy ends too,", func(otherGrace int64, notice time.Duration) {
	state := routedState(contract.RouterReport{Epoch: 1})
	member := state.Pods[0]
	member.Spec.TerminationGracePeriodSeconds = new(int64(570))
	other := member.DeepCopy()
	other.Name, other.UID = "other", "other"
	other.Annotations[cachev1alpha1.OriginAnnotation] = state.Origin.Record(other)
	member.DeletionGracePeriodSeconds, other.DeletionGracePeriodSeconds = new(int64(30)), &otherGrace
	for _, pod := range []*corev1.Pod{member, other} {
		pod.DeletionTimestamp = &metav1.Time{Time: state.Now.Add(time.Duration(*pod.DeletionGracePeriodSeconds) * time.Second)}
	}
	state.Pods = append(state.Pods, other)
	state.Table.Data[members.TableKey] = string((&table.Table{
		Format: table.Format, Epoch: 1, Placement: table.Placement{Size: 1}, Settings: table.Settings{Copies: 2},
		Members: []table.Member{{Copies: []table.Copy{
			{Run: 7, Pod: "member", Name: "member", IP: "10.0.0.1", Since: 1}, {Run: 8, Pod: "other", Name: "other", IP: "10.0.0.2", Since: 1},
		}}},
	}).Encode())
	Expect(state.Orders()["member"].Notice).To(Equal(notice))
},
	Entry("drops nothing if that one has its whole grace period", int64(570), time.Duration(0)),
	Entry("drops nothing if that one has time to send the items afterwards", int64(120), time.Duration(0)),
	Entry("is told its notice if that one is short of time as well", int64(60), 30*time.Second),
)
