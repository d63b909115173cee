package status

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
)

type counts struct {
	// noun is "pods" or "members".
	noun       string
	all, ready int32
}

// countPods counts a ready spare only with copies, where some stay spare for want of nodes.
func countPods(pods []*corev1.Pod, hasCopies bool) counts {
	counted := counts{noun: "pods"}
	for _, pod := range pods {
		counted.all++
		if podstate.Is(pod, corev1.PodReady) && (hasCopies || !isSpare(pod)) {
			counted.ready++
		}
	}
	return counted
}

func countMembers(members []cachev1alpha1.Member) counts {
	counted := counts{noun: "members"}
	for _, member := range members {
		if member.State != cachev1alpha1.MemberVacant {
			counted.all++
		}
		if slices.Contains([]cachev1alpha1.MemberState{
			cachev1alpha1.MemberServing, cachev1alpha1.MemberMoving, cachev1alpha1.MemberLeaving, cachev1alpha1.MemberJoining,
		}, member.State) {
			counted.ready++
		}
	}
	return counted
}
