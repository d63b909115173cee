package status

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
)

// routerState is the routers' share of the conditions. It is zero for a cache that has none.
type routerState struct {
	counts *cachev1alpha1.RouterStatus
	// unavailable is set while no router is ready.
	unavailable, motion *Cause
	faults              []Fault
}

func routersOf(cache *cachev1alpha1.Memcached, seen Observation) (state routerState) {
	if cache.Spec.Router == nil {
		return state
	}
	pods := livePods(seen.RouterPods)
	state.counts = &cachev1alpha1.RouterStatus{}
	for _, pod := range pods {
		state.counts.Replicas++
		if podstate.Is(pod, corev1.PodReady) {
			state.counts.ReadyReplicas++
		}
	}
	if state.counts.ReadyReplicas == 0 {
		state.unavailable = &Cause{cachev1alpha1.ReasonWaitingForPods, "No router is ready"}
	}
	if motion := motionOf(seen.Routers, state.counts.Replicas, state.counts.ReadyReplicas); motion != nil {
		state.motion = &Cause{motion.Reason, "Routers: " + motion.Message}
	}
	state.faults = slices.Concat(podFaults(cache, pods, Observation{}), deploymentFaults(seen.Routers), slowPodFaults(pods, Observation{}))
	return state
}
