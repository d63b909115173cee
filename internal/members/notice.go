package members

import (
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/table"
)

// nodeNotice is assumed of a pod that its node ends, since no object tells. It is what the shortest spot notices give.
const nodeNotice = 30 * time.Second

// notice is the time that a member's pod has from SIGTERM, where that is less than its grace period. Such a pod
// hands over the newest of its items and drops the rest. It is 0 for any other pod, and for one whose member has
// a copy with more time: that one takes over with every item.
func (r routing) notice(pod *corev1.Pod) time.Duration {
	given := shortenedGrace(pod)
	if given == 0 {
		return 0
	}
	index, _ := r.inTable(pod)
	if index < 0 || slices.ContainsFunc(r.table.Members[index].InSync(), func(c table.Copy) bool {
		other := r.pod(c.Pod)
		return other != nil && !podstate.HasEnded(other) && outlasts(other, pod)
	}) {
		return 0
	}
	return given
}

// outlasts reports whether a copy that takes over when a pod is killed has longer for the items than that pod had.
func outlasts(other, pod *corev1.Pod) bool {
	if shortenedGrace(other) == 0 {
		return true
	}
	ownFill, _ := contract.SplitNotice(shortenedGrace(pod))
	otherFill, _ := contract.SplitNotice(shortenedGrace(other))
	takeover := deletedAt(pod).Add(shortenedGrace(pod))
	return deletedAt(other).Add(otherFill).Sub(takeover) > ownFill
}

// deletedAt is when a terminating pod was deleted. Its DeletionTimestamp is the end of its grace period.
func deletedAt(pod *corev1.Pod) time.Time {
	return pod.DeletionTimestamp.Add(-time.Duration(ptr.Deref(pod.DeletionGracePeriodSeconds, 0)) * time.Second)
}

// noticesOf is nil unless one of some members of 0.2.0 has a short notice.
func (r routing) noticesOf(adoptees []contract.Adoptee) (notices map[string]time.Duration) {
	for _, adoptee := range adoptees {
		if notice := r.notice(r.pod(adoptee.UID)); notice != 0 {
			if notices == nil {
				notices = map[string]time.Duration{}
			}
			notices[adoptee.UID] = notice
		}
	}
	return notices
}

// shortenedGrace is 0 unless a pod is being ended with less than its grace period.
func shortenedGrace(pod *corev1.Pod) time.Duration {
	if pod.DeletionTimestamp == nil {
		return 0
	}
	whole := time.Duration(ptr.Deref(pod.Spec.TerminationGracePeriodSeconds, 0)) * time.Second
	given := time.Duration(max(1, ptr.Deref(pod.DeletionGracePeriodSeconds, 0))) * time.Second
	if pod.Annotations[cachev1alpha1.EndedByNodeAnnotation] != "" {
		given = min(given, nodeNotice)
	}
	if given >= whole {
		return 0
	}
	return given
}
