package status

import (
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// startAllowance is how long a pod may be unready, with no cause given, before that is a fault.
const startAllowance = 5 * time.Minute

// podFault returns a known cause that keeps a pod from serving, or nil. The newest pod's comes first,
// since an older one may be broken by a spec that has been fixed.
func podFault(cache *cachev1alpha1.Memcached, pods []*corev1.Pod) *Cause {
	pods = slices.Clone(pods)
	slices.SortStableFunc(pods, func(a, b *corev1.Pod) int { return b.CreationTimestamp.Compare(a.CreationTimestamp.Time) })
	for _, pod := range pods {
		if scheduled := podCondition(pod, corev1.PodScheduled); scheduled.Reason == corev1.PodReasonUnschedulable {
			fix := "Add room, or lower spec.memory or spec.size"
			if len(pods) > int(ptr.Deref(cache.Spec.Size, 1)) {
				fix = "It is the extra pod of a rollout: add room for one pod, or set spec.rollout.surge to false"
				if cache.Spec.Handover.Enabled {
					fix += " and turn spec.handover off"
				}
			}
			return &Cause{cachev1alpha1.ReasonUnschedulable,
				fmt.Sprintf("Pod %s cannot be scheduled. %s. The scheduler says: %s", pod.Name, fix, scheduled.Message)}
		}
		for _, container := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if cause := containerFault(container); cause != nil {
				cause.Message = fmt.Sprintf("Container %s of pod %s %s", container.Name, pod.Name, cause.Message)
				return cause
			}
		}
	}
	return nil
}

func containerFault(container corev1.ContainerStatus) *Cause {
	if container.Ready {
		return nil
	}
	if waiting := container.State.Waiting; waiting != nil {
		switch waiting.Reason {
		case "ErrImagePull", "ImagePullBackOff", "InvalidImageName", "ErrImageNeverPull":
			return &Cause{cachev1alpha1.ReasonImagePullFailed, fmt.Sprintf(
				"cannot pull image %s: check its name and spec.podTemplate.imagePullSecrets. %s", container.Image, waiting.Message)}
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return &Cause{cachev1alpha1.ReasonCannotStart, "cannot start: " + waiting.Message}
		}
	}
	// A crash loop passes through waiting, running and terminated: the last exit is what they share.
	exit := container.State.Terminated
	if exit == nil {
		exit = container.LastTerminationState.Terminated
	}
	switch {
	case exit == nil || exit.ExitCode == 0 && container.RestartCount == 0:
		return nil
	case exit.Reason == "OOMKilled":
		return &Cause{cachev1alpha1.ReasonOutOfMemory,
			"ran out of memory (OOMKilled): raise spec.resources.limits.memory, or lower spec.memory"}
	}
	return &Cause{cachev1alpha1.ReasonCrashLoop, fmt.Sprintf("exited with status %d%s", exit.ExitCode, lastWords(exit))}
}

// lastWords is the end of the log of a container that chose to exit, which tells why it did.
func lastWords(exit *corev1.ContainerStateTerminated) string {
	const firstSignalStatus = 129
	log := strings.TrimSpace(exit.Message)
	if log == "" || exit.ExitCode >= firstSignalStatus {
		return ""
	}
	return ": " + Shorten(log[strings.LastIndexByte(log, '\n')+1:], 300)
}

// rejectionMemory is how long a pod that failed counts against the cache. It may linger far longer.
const rejectionMemory = time.Minute

// rejectedPodFault finds a new pod that a kubelet would not run. Each is replaced at once, so none
// lasts long enough to be slow.
func rejectedPodFault(seen Observation) *Cause {
	var rejected *corev1.Pod
	for i := range seen.Pods {
		pod := &seen.Pods[i]
		if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" && pod.DeletionTimestamp == nil &&
			seen.Now.Sub(pod.CreationTimestamp.Time) < rejectionMemory && (rejected == nil || pod.Name > rejected.Name) {
			rejected = pod
		}
	}
	if rejected == nil {
		return nil
	}
	return &Cause{cachev1alpha1.ReasonPodsRefused, fmt.Sprintf("A node refuses a pod (%s): %s", rejected.Status.Reason, rejected.Status.Message)}
}

// slowPodFault returns a pod that has been unready for too long, or else how soon one could be.
func slowPodFault(pods []*corev1.Pod, seen Observation) (*Cause, time.Duration) {
	var soonest time.Duration
	for _, pod := range pods {
		ready := podCondition(pod, corev1.PodReady)
		// A pod that only waits for its gate is not at fault while a member moves, which has a deadline of its own.
		if ready.Status == corev1.ConditionTrue || seen.MemberWait != "" && podIs(pod, corev1.ContainersReady) {
			continue
		}
		since := ready.LastTransitionTime
		if since.IsZero() {
			since = pod.CreationTimestamp
		}
		left := since.Add(startAllowance).Sub(seen.Now)
		if left <= 0 {
			return &Cause{cachev1alpha1.ReasonPodNotReady, fmt.Sprintf(
				"Pod %s has been unready for over %.0f minutes: see its events and its node", pod.Name, startAllowance.Minutes())}, 0
		}
		if soonest == 0 || left < soonest {
			soonest = left
		}
	}
	return nil, soonest
}

func podIs(pod *corev1.Pod, conditionType corev1.PodConditionType) bool {
	return podCondition(pod, conditionType).Status == corev1.ConditionTrue
}

func podCondition(pod *corev1.Pod, conditionType corev1.PodConditionType) corev1.PodCondition {
	for _, condition := range pod.Status.Conditions {
		if condition.Type == conditionType {
			return condition
		}
	}
	return corev1.PodCondition{}
}
