// Package podstate reads from a pod's status what has become of it, and of its node.
package podstate

import (
	"time"

	corev1 "k8s.io/api/core/v1"
)

// HasEnded is true of a pod whose containers will never run again.
func HasEnded(pod *corev1.Pod) bool {
	return pod.Status.Phase == corev1.PodFailed || pod.Status.Phase == corev1.PodSucceeded
}

// IsLive is true of a pod that is neither terminating nor ended.
func IsLive(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp == nil && !HasEnded(pod)
}

// Condition returns the zero value for a condition that the pod lacks.
func Condition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.PodCondition{}
}

// Is reports whether a condition is true.
func Is(pod *corev1.Pod, conditionType corev1.PodConditionType) bool {
	return Condition(pod, conditionType).Status == corev1.ConditionTrue
}

// IsUnschedulable is true of a pod for which the scheduler has found no node.
func IsUnschedulable(pod *corev1.Pod) bool {
	return Condition(pod, corev1.PodScheduled).Reason == corev1.PodReasonUnschedulable
}

// NodeSilentSince tells when Kubernetes noticed that the node of a ready pod had stopped answering.
//
// The node controller then turns Ready off and touches nothing else, where a kubelet always gives a
// reason. Reading that takes no right to nodes, and no watch of them.
func NodeSilentSince(pod *corev1.Pod) (since time.Time, silent bool) {
	ready := Condition(pod, corev1.PodReady)
	return ready.LastTransitionTime.Time, ready.Status == corev1.ConditionFalse && ready.Reason == "" && Is(pod, corev1.ContainersReady)
}

// WasEvictedByTaint is true of a pod that was deleted for a taint of its node, as of one that is unreachable.
func WasEvictedByTaint(pod *corev1.Pod) bool {
	return pod.DeletionTimestamp != nil && Condition(pod, corev1.DisruptionTarget).Reason == "DeletionByTaintManager"
}

// Silence is that of a pod which accepts connections, and does not answer them.
type Silence struct {
	Since time.Time
	// IsProxied is set where a proxy accepts them in its place, so that they show no sign of life.
	IsProxied bool
}
