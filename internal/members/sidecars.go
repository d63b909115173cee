package members

import (
	"fmt"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
)

// A kubelet reports no exit in a terminating pod until all its containers have exited. So a sidecar that
// ignores SIGTERM hides memcached's exit for the whole grace period, and it must be learned in other ways.

// stoppedBehindSidecars is true of a terminating pod whose memcached is known to have stopped, though its
// status does not say so.
func stoppedBehindSidecars(pod *corev1.Pod) bool {
	if pod.DeletionTimestamp == nil {
		return false
	}
	// The kubelet goes on probing. A failed probe is no proof, which a handover needs, but routers
	// are safe with a member that is made vacant while it runs.
	failsProbes := ClaimedAt(pod) != 0 && !CacheContainer(pod).Ready && len(resources.RunningSidecars(pod)) > 0
	return failsProbes || pod.Annotations[cachev1alpha1.StoppedAnnotation] != ""
}

// succeeded returns a predecessor with sidecars that is still waited for, though pod has taken over. An
// agent does that only when every earlier memcached of its member has stopped.
func (s State) succeeded(pod *corev1.Pod, earlier []*corev1.Pod) *corev1.Pod {
	if s.Reports[pod.UID].TookOver == nil {
		return nil
	}
	return First(earlier, func(other *corev1.Pod) bool {
		return WaitFor(other, s.Now) > 0 && len(resources.RunningSidecars(other)) > 0
	})
}

// SidecarNote ends a message about a wait for a pod. It is "" unless sidecars may be the cause.
func SidecarNote(pod *corev1.Pod) string {
	sidecars := resources.RunningSidecars(pod)
	if pod.DeletionTimestamp == nil || len(sidecars) == 0 {
		return ""
	}
	return fmt.Sprintf(". Kubernetes shows no exit in pod %s until its sidecars (%s) have exited too, at %s at the latest: have them exit on SIGTERM",
		pod.Name, strings.Join(sidecars, ", "), pod.DeletionTimestamp.UTC().Format(time.RFC3339))
}
