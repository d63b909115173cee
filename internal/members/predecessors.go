package members

import (
	"cmp"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/podstate"
)

const (
	// killAllowance is how long after its grace period a pod is taken to be dead, even if its node is silent.
	killAllowance = 5 * time.Second
	// lostAfter is how long a silent node has to come back, as all do after an outage of the control plane.
	// It is less than the pods' toleration, so an evicted pod's successor does not wait.
	lostAfter = 15 * time.Second
)

// HasStopped is true of a pod whose memcached will not run again. An exit counts only if it came after the
// deletion: the status of a container that is restarting may be out of date.
func HasStopped(pod *corev1.Pod) bool {
	return stoppedBehindSidecars(pod) || hasExited(pod)
}

func hasExited(pod *corev1.Pod) bool {
	exit := CacheContainer(pod).State.Terminated
	if exit == nil || pod.DeletionTimestamp == nil {
		return podstate.HasEnded(pod)
	}
	deleted := deletedAt(pod)
	return podstate.HasEnded(pod) || !exit.FinishedAt.Time.Before(deleted)
}

// WaitFor is how much longer to wait for a pod that is not live: until it has stopped, its grace period
// is over, or its node is lost.
func WaitFor(pod *corev1.Pod, now time.Time) time.Duration {
	if HasStopped(pod) || isGivenUp(pod) || pod.DeletionTimestamp == nil {
		return 0
	}
	left := pod.DeletionTimestamp.Add(killAllowance).Sub(now)
	if since, silent := podstate.NodeSilentSince(pod); silent {
		left = min(left, since.Add(lostAfter).Sub(now))
	} else if podstate.WasEvictedByTaint(pod) && !IsGateOpen(pod) {
		// A pod that was never ready shows no sign of its node's silence but this.
		left = 0
	}
	return max(0, left)
}

// offersItems is true of a terminating pod that serves on until a successor takes its items.
func offersItems(pod *corev1.Pod, now time.Time) bool {
	told := AssignmentOf(pod)
	return HandsOver(pod) && told != nil && told.HandOver && WaitFor(pod, now) > 0
}

// earlierPods are the others that may have served a pod's member, latest first. One that was never told has not.
func earlierPods(pod *corev1.Pod, claimed []*corev1.Pod) []*corev1.Pod {
	earlier := slices.DeleteFunc(slices.Clone(claimed), func(other *corev1.Pod) bool { return other == pod || AssignmentOf(other) == nil })
	slices.SortStableFunc(earlier, func(a, b *corev1.Pod) int { return cmp.Compare(AssignmentOf(b).Epoch, AssignmentOf(a).Epoch) })
	return earlier
}

func (s State) assignment(member int, pod *corev1.Pod, earlier []*corev1.Pod) *contract.Assignment {
	assignment := &contract.Assignment{Member: member, Host: s.Host(member), HandOver: s.HandOver}
	if told := AssignmentOf(pod); told != nil {
		assignment.Epoch = told.Epoch
	} else if len(earlier) > 0 {
		assignment.Epoch = AssignmentOf(earlier[0]).Epoch + 1
	}
	for _, other := range earlier {
		listed := contract.Predecessor{
			UID: string(other.UID), IP: other.Status.PodIP,
			GraceSeconds: ptr.Deref(other.DeletionGracePeriodSeconds, 0) + int64(killAllowance.Seconds()),
		}
		switch {
		case WaitFor(other, s.Now) > 0:
			assignment.Predecessors = append(assignment.Predecessors, listed)
		case !HasStopped(other) && HandsOver(other):
			assignment.Replaced = append(assignment.Replaced, listed)
		}
	}
	return assignment
}

func isGivenUp(pod *corev1.Pod) bool {
	return pod.Annotations[cachev1alpha1.GivenUpAnnotation] != ""
}

// Orders returns what to tell each pod that takes control.
func (s State) Orders() map[types.UID]contract.Orders {
	orders := map[types.UID]contract.Orders{}
	if s.Routed {
		orders = s.routing().orders()
	}
	for _, pod := range s.Pods {
		order := orders[pod.UID]
		order.Dismissed, order.Assignment = s.isDismissed(pod), AssignmentOf(pod)
		orders[pod.UID] = order
	}
	return orders
}

// isDismissed is true of a terminating pod that no successor will ever replace.
func (s State) isDismissed(pod *corev1.Pod) bool {
	if pod.DeletionTimestamp == nil {
		return false
	}
	if IsRouter(pod) && s.Dismisses != nil && s.Dismisses(pod) {
		return true
	}
	member, _ := memberOf(pod)
	return s.Deleting || s.Origin.IsLeftover(pod) || !s.Routed && s.Origin.Deployment != "" && (!s.HandOver || member >= s.Size)
}
