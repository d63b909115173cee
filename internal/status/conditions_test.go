package status_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/status"
	. "github.com/example/memcached-operator/test/support/harness"
)

var now = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

func pod(name, podStatus string) corev1.Pod {
	pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: name, CreationTimestamp: metav1.NewTime(now.Add(-time.Minute))}}
	Expect(yaml.UnmarshalStrict([]byte(podStatus), &pod.Status)).To(Succeed())
	return pod
}

var _ = Describe("The status of a cache of size 2", func() {
	const ready = `conditions: [{type: Ready, status: "True"}]`
	var seen status.Observation
	var holdsFor time.Duration

	BeforeEach(func() {
		seen = status.Observation{Now: now, Pods: []corev1.Pod{pod("b", ready), pod("a", ready)}, Deployment: &appsv1.Deployment{
			Spec:   appsv1.DeploymentSpec{Replicas: new(int32(2))},
			Status: appsv1.DeploymentStatus{Replicas: 2, UpdatedReplicas: 2, AvailableReplicas: 2},
		}}
	})
	updated := func() *cachev1alpha1.Memcached {
		cache := Cache("shop", "cache", "size: 2")
		holdsFor = status.Update(cache, seen)
		return cache
	}
	progressing := HaveCondition(cachev1alpha1.ConditionProgressing, metav1.ConditionTrue)
	standing := HaveCondition(cachev1alpha1.ConditionProgressing, metav1.ConditionFalse)
	available := HaveCondition(cachev1alpha1.ConditionAvailable, metav1.ConditionTrue)

	It("is ready with its pods, and leaves out those that are ending", func() {
		ending := pod("c", ready)
		ending.DeletionTimestamp = new(metav1.NewTime(now))
		seen.Pods = append(seen.Pods, ending, pod("d", "phase: Failed"))
		Expect(updated()).To(And(BeReady(), available, standing,
			HaveField("Status.Nodes", []string{"a", "b"}), HaveField("Status.ReadyReplicas", int32(2))))
		Expect(holdsFor).To(BeZero())
	})

	It("believes the pods over the Deployment", func() {
		seen.Pods[0] = pod("b", "{}")
		Expect(updated()).To(And(progressing, Not(BeReady()), Not(available)))
	})

	It("is not ready before the Deployment has seen a change, or while old pods remain", func() {
		seen.Deployment.Generation++
		Expect(updated()).To(And(progressing, available, Not(BeReady())))
		seen.Deployment.Status.ObservedGeneration++
		seen.Deployment.Status.UpdatedReplicas = 1
		Expect(updated()).To(And(progressing, available, Not(BeReady())))
	})

	It("is ready at size 0", func() {
		seen.Pods, seen.Deployment = nil, &appsv1.Deployment{Spec: appsv1.DeploymentSpec{Replicas: new(int32(0))}}
		Expect(updated()).To(BeReady())
	})

	DescribeTable("names what stops a new pod, while the old ones serve",
		func(podStatus, reason, text string) {
			seen.Pods = append(seen.Pods, pod("new", podStatus))
			Expect(updated()).To(And(BeDegraded(reason, "new", text), available, standing))
		},
		Entry(nil, "containerStatuses: [{image: nope, state: {waiting: {reason: ImagePullBackOff}}}]", "ImagePullFailed", "nope"),
		Entry(nil, "initContainerStatuses: [{image: nope, state: {waiting: {reason: ErrImagePull}}}]", "ImagePullFailed", "nope"),
		Entry(nil, "conditions: [{type: PodScheduled, reason: Unschedulable, message: full}]", "Unschedulable", "spec.rollout.surge"),
		Entry(nil, "containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError, message: root}}}]", "CannotStart", "root"),
		Entry(nil, `containerStatuses: [{lastState: {terminated: {exitCode: 64, message: "a\nbad flag\n"}}}]`, "CrashLoop", "64: bad flag"),
		Entry(nil, "containerStatuses: [{state: {terminated: {exitCode: 137, reason: OOMKilled}}}]", "OutOfMemory", "limits.memory"),
	)

	It("names the newest pod's fault, not that of an earlier spec", func() {
		seen.Pods = []corev1.Pod{
			pod("a", "containerStatuses: [{state: {waiting: {reason: ErrImagePull}}}]"),
			pod("b", "containerStatuses: [{state: {terminated: {exitCode: 1}}}]"),
		}
		seen.Pods[1].CreationTimestamp = metav1.NewTime(now)
		Expect(updated()).To(BeDegraded("CrashLoop"))
	})

	It("forgives a crash once the container is ready again", func() {
		seen.Pods[0].Status.ContainerStatuses = pod("", "containerStatuses: [{ready: true, lastState: {terminated: {exitCode: 1}}}]").Status.ContainerStatuses
		Expect(updated()).To(BeReady())
	})

	DescribeTable("passes on what the Deployment reports",
		func(condition appsv1.DeploymentCondition, reason string) {
			seen.Deployment.Status.Conditions = []appsv1.DeploymentCondition{condition}
			Expect(updated()).To(And(BeDegraded(reason, condition.Message), standing))
		},
		Entry(nil, appsv1.DeploymentCondition{Type: "ReplicaFailure", Status: "True", Message: "exceeded quota: q"}, "QuotaExceeded"),
		Entry(nil, appsv1.DeploymentCondition{Type: "ReplicaFailure", Status: "True", Message: "no such account"}, "PodsRefused"),
		Entry(nil, appsv1.DeploymentCondition{Type: "Progressing", Status: "False", Message: "timed out"}, "RolloutStalled"),
	)

	It("gives a pod five minutes, and says when to look again", func() {
		seen.Pods[0] = pod("b", "{}")
		Expect(updated()).To(progressing)
		Expect(holdsFor).To(Equal(4 * time.Minute))
		seen.Now = now.Add(holdsFor)
		Expect(updated()).To(And(BeDegraded("PodNotReady", "b"), standing))
	})

	It("does not blame a pod that waits for a handover", func() {
		seen.Pods[0], seen.MemberWait, seen.Now = pod("b", `conditions: [{type: ContainersReady, status: "True"}]`), "moving", now.Add(time.Hour)
		Expect(updated()).To(progressing)
	})

	It("reports a pod that a node has just refused, while one is missing", func() {
		refused := pod("c", "{phase: Failed, reason: SysctlForbidden, message: somaxconn}")
		refused.CreationTimestamp = metav1.NewTime(now)
		seen.Pods = append(seen.Pods, refused)
		Expect(updated()).To(BeReady())
		seen.Pods = seen.Pods[1:]
		Expect(updated()).To(And(BeDegraded("PodsRefused", "SysctlForbidden", "somaxconn"), standing))
		seen.Now = now.Add(holdsFor)
		Expect(updated()).To(progressing)
	})

	It("shortens a message to what an event takes", func() {
		seen.Blocked = &status.Cause{Reason: "InvalidSpec", Message: strings.Repeat("é", 5000)}
		Expect(updated().Status.Conditions).To(HaveEach(HaveField("Message", WithTransform(func(s string) int { return len(s) }, BeNumerically("<=", 1024)))))
	})
})
