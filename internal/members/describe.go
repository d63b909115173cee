package members

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
)

// Describe completes a Plan's Members for the status. stored are those of the last status, from which a member
// keeps what is known of its pod. A zone that is in neither that nor the pod's labels is left to the caller.
func (s State) Describe(planned, stored []cachev1alpha1.Member) []cachev1alpha1.Member {
	described := slices.Clone(planned)
	for i := range described {
		member := &described[i]
		pod := first(s.Pods, func(pod *corev1.Pod) bool { return pod.Name == member.Pod })
		if member.State = stateOf(pod); pod == nil {
			continue
		}
		if i < len(stored) && stored[i].Pod == member.Pod {
			member.Zone, member.LastOutcome = stored[i].Zone, stored[i].LastOutcome
		}
		member.Node = pod.Spec.NodeName
		// Kubernetes copies the node's label to its pods from 1.35.
		if zone := pod.Labels[corev1.LabelTopologyZone]; zone != "" {
			member.Zone = zone
		}
		if outcome := s.Reports[pod.UID].TookOver; outcome != nil && member.LastOutcome == nil {
			member.LastOutcome = &cachev1alpha1.Outcome{
				Kind: cachev1alpha1.HandoverOutcome, Result: string(outcome.Result), Why: outcome.Why,
				Items: outcome.Items, Bytes: outcome.Bytes, Time: metav1.NewTime(s.Now).Rfc3339Copy(),
			}
			if outcome.Pause > 0 {
				member.LastOutcome.Pause = &metav1.Duration{Duration: outcome.Pause.Round(time.Millisecond)}
			}
		}
	}
	return described
}

// stateOf takes a member's pod, or nil.
func stateOf(pod *corev1.Pod) cachev1alpha1.MemberState {
	if pod == nil || HasStopped(pod) {
		return cachev1alpha1.MemberVacant
	}
	_, silent := podstate.NodeSilentSince(pod)
	told := AssignmentOf(pod)
	switch {
	case silent:
		return cachev1alpha1.MemberNodeLost
	case pod.DeletionTimestamp != nil:
		return cachev1alpha1.MemberLeaving
	case !isGateOpen(pod) || told != nil && len(told.Predecessors) > 0 || told == nil && HandsOver(pod):
		return cachev1alpha1.MemberJoining
	case !podstate.Is(pod, corev1.ContainersReady):
		return cachev1alpha1.MemberNotReady
	}
	return cachev1alpha1.MemberServing
}
