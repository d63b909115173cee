package status_test

import (
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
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

	It("is not ready while its policy holds new clients back", func() {
		seen.HoldsClientsBack = true
		Expect(updated()).To(And(progressing, BeHeldUp("RollingOut", "New clients are admitted once")))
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
		Entry(nil, "containerStatuses: [{image: short, state: {waiting: {reason: ImageInspectError}}}]", "ImagePullFailed", "in full"),
		Entry(nil, `containerStatuses: [{state: {terminated: {exitCode: 1, message: "unrecognized option '--x'\nIllegal argument \"?\"\n"}}}]`,
			"CrashLoop", "'--x'. Correct it in spec.extraArgs"),
		Entry(nil, "containerStatuses: [{state: {waiting: {reason: CreateContainerConfigError, message: root}}}]", "CannotStart", "root"),
		Entry(nil, `containerStatuses: [{lastState: {terminated: {exitCode: 64, message: "a\nbad flag\n"}}}]`, "CrashLoop", "64: bad flag"),
		Entry(nil, "containerStatuses: [{name: memcached, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]", "OutOfMemory", "spec.resources.limits.memory"),
		Entry(nil, "initContainerStatuses: [{name: shipper, state: {terminated: {exitCode: 137, reason: OOMKilled}}}]", "OutOfMemory", "that sidecar's"),
	)

	DescribeTable("names what may pass at once, and is Degraded only if it lasts",
		func(podStatus, reason, text string, allowance time.Duration) {
			seen.Pods = append(seen.Pods, pod("new", podStatus))
			seen.Now = seen.Pods[2].CreationTimestamp.Time
			Expect(updated()).To(And(progressing, BeHeldUp(reason, text)))
			Expect(holdsFor).To(Equal(allowance))
			seen.Now = seen.Now.Add(holdsFor)
			Expect(updated()).To(And(BeDegraded(reason, "new", text), available, standing))
		},
		Entry(nil, "conditions: [{type: PodScheduled, reason: Unschedulable, message: full}]", "Unschedulable", "spec.rollout.surge", 3*time.Minute),
		Entry(nil, "containerStatuses: [{image: nope, state: {waiting: {reason: ErrImagePull}}}]", "ImagePullFailed", "nope", 30*time.Second),
	)

	It("names the sidecar that holds the room which a new pod lacks", func() {
		ending := pod("old", "initContainerStatuses: [{name: shipper, state: {running: {}}}]")
		ending.DeletionTimestamp = new(metav1.NewTime(now))
		seen.Pods = append(seen.Pods, ending, pod("new", "conditions: [{type: PodScheduled, reason: Unschedulable}]"))
		Expect(updated()).To(BeHeldUp("Unschedulable", "Pod old is terminating, and keeps its room until its sidecars (shipper)"))
	})

	It("gives the API server a minute to create a pod that it failed on", func() {
		seen.Deployment.Status.Conditions = []appsv1.DeploymentCondition{
			{Type: "ReplicaFailure", Status: "True", Message: "Internal error occurred", LastTransitionTime: metav1.NewTime(now)},
		}
		Expect(updated()).To(And(BeApplied(), progressing))
		Expect(holdsFor).To(Equal(time.Minute))
	})

	It("names a node that has gone silent, but not one whose kubelet calls a pod unready", func() {
		seen.Pods[0] = pod("b", `conditions: [{type: Ready, status: "False"}, {type: ContainersReady, status: "True"}]`)
		seen.Pods[0].Spec.NodeName = "w2"
		Expect(updated()).To(BeDegraded("NodeLost", "Node w2", "pod b"))
		seen.Pods[0].Status.Conditions[0].Reason = "ReadinessGatesNotReady"
		Expect(updated()).To(And(BeApplied(), progressing))
	})

	It("names a pod that was unready before its node went silent, by that node's router", func() {
		seen.Pods[0] = pod("b", `conditions: [{type: Ready, status: "False", reason: ContainersNotReady}]`)
		seen.RouterPods = []corev1.Pod{pod("router", `conditions: [{type: Ready, status: "False"}, {type: ContainersReady, status: "True"}]`)}
		seen.Pods[0].Spec.NodeName, seen.RouterPods[0].Spec.NodeName = "w2", "w2"
		Expect(updated()).To(BeDegraded("NodeLost", "Node w2 does not answer, and has pod b."))
		seen.RouterPods[0].DeletionTimestamp = new(metav1.NewTime(now))
		Expect(updated()).To(BeDegraded("NodeLost"))
		seen.RouterPods[0].Spec.NodeName = "w1"
		Expect(updated()).To(And(BeApplied(), progressing))
	})

	Context("with a fault of the operator's", func() {
		BeforeEach(func() {
			seen.Faults = []status.Fault{{Cause: status.Cause{Reason: "InvalidSecret", Message: "create it" + strings.Repeat(".", 5000)}}}
		})

		It("puts lost nodes first, with all their pods", func() {
			const silent = `conditions: [{type: Ready, status: "False"}, {type: ContainersReady, status: "True"}]`
			seen.Pods = []corev1.Pod{pod("a", silent), pod("b", silent), pod("c", silent)}
			for i, node := range []string{"w2", "w1", "w2"} {
				seen.Pods[i].Spec.NodeName = node
			}
			Expect(updated()).To(BeDegraded("NodeLost", "w1 does not answer, and has pod b.", "w2 does not answer, and has pod a, pod c.", "Also InvalidSecret: create it"))
		})

		It("still says that new clients wait", func() {
			seen.HoldsClientsBack = true
			Expect(updated()).To(HaveCondition("Ready", "False", HaveField("Message", And(HavePrefix("create it"), HaveSuffix("the login or TLS have ended")))))
		})

		It("names its other faults and a pod's too", func() {
			seen.Faults = append(seen.Faults, status.Fault{Cause: status.Cause{Reason: "PortBlocked", Message: "port 9151"}})
			seen.Pods[0] = pod("b", "containerStatuses: [{state: {terminated: {exitCode: 1}}}]")
			Expect(updated()).To(BeDegraded("InvalidSecret", "create it", "Also PortBlocked: port 9151", "Also CrashLoop: ", "pod b"))
		})
	})

	DescribeTable("takes a container that ended with its node for no crash", func(container string) {
		seen.Pods[0] = pod("b", "containerStatuses: ["+container+"]")
		Expect(updated()).To(And(BeApplied(), progressing))
	},
		Entry(nil, "{state: {terminated: {exitCode: 255, reason: Unknown}}}"),
		Entry(nil, "{restartCount: 1, lastState: {terminated: {exitCode: 137, reason: ContainerStatusUnknown}}}"),
	)

	It("blames a lowered memory limit on what lowered it, before the pod is killed and after", func() {
		lowered := &seen.Pods[0]
		lowered.Spec.Containers = []corev1.Container{{Name: "memcached", Resources: corev1.ResourceRequirements{
			Limits: corev1.ResourceList{corev1.ResourceMemory: resource.MustParse("100Mi")},
		}}}
		seen.MemoryNeed = new(resource.MustParse("179Mi"))
		Expect(updated()).To(BeDegraded("MemoryLimitLowered", "needs 179Mi", "lowered to 100Mi"))
		lowered.Status = pod("", "containerStatuses: [{state: {terminated: {exitCode: 137, reason: OOMKilled}}}]").Status
		Expect(updated()).To(BeDegraded("MemoryLimitLowered"))
		lowered.Annotations = map[string]string{cachev1alpha1.MemoryNeedAnnotation: "100Mi"}
		Expect(updated()).To(BeDegraded("OutOfMemory"))
	})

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

	It("does not blame a pod that has waited at its gate for a long import", func() {
		seen.Pods[0], seen.Now = pod("b", `conditions: [{type: ContainersReady, status: "True"}]`), now.Add(time.Hour)
		seen.Deployment.Annotations = map[string]string{"cache.example.com/conversion": `{"isOver": true}`}
		Expect(updated()).To(progressing)
		seen.Deployment.Annotations = nil
		Expect(updated()).To(BeDegraded("PodNotReady"))
		seen.Pods[0].Status.Conditions = append(seen.Pods[0].Status.Conditions,
			corev1.PodCondition{Type: cachev1alpha1.ReadinessGate, Status: corev1.ConditionTrue, LastTransitionTime: metav1.NewTime(seen.Now)})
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
		seen.Faults = []status.Fault{{Cause: status.Cause{Reason: "InvalidSpec", Message: strings.Repeat("é", 5000)}}}
		Expect(updated().Status.Conditions).To(HaveEach(HaveField("Message", WithTransform(func(s string) int { return len(s) }, BeNumerically("<=", 1024)))))
	})
})
