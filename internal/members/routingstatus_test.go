package members_test

import (
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/table"
)

var _ = DescribeTable("A routed member that the operator does not hear", func(unreached []table.Run, isDown bool) {
	stored := &table.Table{
		Format: table.Format, Epoch: 1, Placement: table.Placement{Size: 1}, Settings: table.Settings{Copies: 1},
		Members: []table.Member{{Copies: []table.Copy{{Run: 7, Pod: "member", Name: "member", IP: "10.0.0.1", Since: 1}}}},
	}
	state := members.State{
		Now: time.Now(), Origin: members.Origin{Memcached: "cache", Deployment: "deployment"}, Routed: true, Size: 1, Settings: stored.Settings,
		Table:   &corev1.ConfigMap{Data: map[string]string{members.TableKey: string(stored.Encode())}},
		Reports: map[types.UID]contract.Report{"router": {UID: "router", Router: &contract.RouterReport{Epoch: 1, Unreached: unreached}}},
	}
	for name, component := range map[string]string{"member": cachev1alpha1.ServerComponent, "router": cachev1alpha1.RouterComponent} {
		pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, UID: types.UID(name), Labels: map[string]string{cachev1alpha1.ComponentLabel: component}}}
		pod.Annotations = map[string]string{"cache.example.com/pod-revision": "3", cachev1alpha1.OriginAnnotation: state.Origin.Record(pod)}
		pod.Status = corev1.PodStatus{Phase: corev1.PodRunning, ContainerStatuses: []corev1.ContainerStatus{
			{Name: "memcached", Ready: true, State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}},
		}}
		state.Pods = append(state.Pods, pod)
	}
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
