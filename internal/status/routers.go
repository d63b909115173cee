package status

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

// routerState is the routers' share of the conditions. It is zero for a cache that has none.
type routerState struct {
	counts *cachev1alpha1.RouterStatus
	// unavailable is set while no router is ready.
	unavailable, motion *Cause
	faults              []Fault
	// needed are the pods that the cache would miss.
	needed []*corev1.Pod
	// locality is set with a router on every node.
	locality *Cause
	isLocal  bool
}

func routersOf(cache *cachev1alpha1.Memcached, seen Observation) (state routerState) {
	if cache.Spec.Router == nil {
		return state
	}
	pods := livePods(seen.RouterPods)
	state.counts = &cachev1alpha1.RouterStatus{PerNode: resources.IsPerNode(seen.Deployment)}
	for i := range seen.RouterPods {
		if pod := &seen.RouterPods[i]; pod.DeletionTimestamp != nil && !podstate.HasEnded(pod) {
			state.counts.Draining++
		}
	}
	for _, pod := range pods {
		state.counts.Replicas++
		if podstate.Is(pod, corev1.PodReady) {
			state.counts.ReadyReplicas++
		}
	}
	if state.counts.ReadyReplicas == 0 {
		state.unavailable = &Cause{cachev1alpha1.ReasonWaitingForPods, "No router is ready"}
	}
	motion := motionOf(seen.Routers, state.counts.Replicas, state.counts.ReadyReplicas)
	if state.counts.PerNode {
		// A node that is lost or full is no fault of the cache. Its clients are gone, or use another node's router.
		if state.unavailable == nil {
			pods = slices.DeleteFunc(pods, cannotRun)
		}
		motion = nodeRoutersMotion(cache, seen, pods)
		state.isLocal, state.locality = localityOf(seen)
	}
	if motion != nil {
		state.motion = &Cause{motion.Reason, "Routers: " + motion.Message}
	}
	state.needed = pods
	state.faults = slices.Concat(podFaults(cache, pods, Observation{}), deploymentFaults(seen.Routers), slowPodFaults(pods, Observation{}))
	return state
}

func cannotRun(router *corev1.Pod) bool {
	_, isSilent := podstate.NodeSilentSince(router)
	return isSilent || podstate.IsUnschedulable(router)
}

// nodeRoutersMotion waits for a router that is starting only after a change, or every new node would make the cache unready.
func nodeRoutersMotion(cache *cachev1alpha1.Memcached, seen Observation, pods []*corev1.Pod) *Cause {
	routers := seen.NodeRouters
	if routers == nil || routers.Status.ObservedGeneration < routers.Generation {
		return &Cause{cachev1alpha1.ReasonRollingOut, "The DaemonSet has a change to act on"}
	}
	var old, starting int
	for _, pod := range pods {
		if !resources.IsCurrentRouter(pod, routers) {
			old++
		} else if !podstate.Is(pod, corev1.PodReady) {
			starting++
		}
	}
	ready := meta.FindStatusCondition(cache.Status.Conditions, cachev1alpha1.ConditionReady)
	wasReady := ready != nil && ready.Status == metav1.ConditionTrue && ready.ObservedGeneration == cache.Generation
	switch {
	case old > 0:
		return &Cause{cachev1alpha1.ReasonRollingOut, fmt.Sprintf("%d old pods are still to be replaced%s", old, roomNote(seen.RouterPods))}
	case starting > 0 && !wasReady:
		return &Cause{cachev1alpha1.ReasonWaitingForPods, fmt.Sprintf("%d pods are starting", starting)}
	case routers.Status.DesiredNumberScheduled == 0:
		return &Cause{cachev1alpha1.ReasonWaitingForPods, "No node admits one: check the tolerations and the node selector in spec.router.podTemplate"}
	case len(seen.RouterPods) == 0:
		return &Cause{cachev1alpha1.ReasonWaitingForPods, "The DaemonSet has made no pod yet. If that lasts, see its events"}
	}
	return nil
}

func roomNote(routers []corev1.Pod) string {
	for _, pod := range livePods(routers) {
		if podstate.IsUnschedulable(pod) {
			return fmt.Sprintf(". Pod %s has no room on its node", pod.Name)
		}
	}
	return ""
}

func localityOf(seen Observation) (isLocal bool, _ *Cause) {
	if !seen.PrefersSameNode {
		return false, &Cause{cachev1alpha1.ReasonNotSupported,
			"Before Kubernetes 1.34, a Service cannot prefer a client's own node. Clients use a router of their zone, and lose its connections with its node"}
	}
	served := map[string]bool{}
	for _, pod := range livePods(seen.RouterPods) {
		if podstate.Is(pod, corev1.PodReady) {
			served[pod.Spec.NodeName] = true
		}
	}
	if seen.NodeRouters == nil || len(served) == 0 {
		return false, &Cause{cachev1alpha1.ReasonRoutersMissing, "No node has a ready router"}
	}
	if missing := int(seen.NodeRouters.Status.DesiredNumberScheduled) - len(served); missing > 0 {
		return false, &Cause{cachev1alpha1.ReasonRoutersMissing,
			fmt.Sprintf("There is no ready router on %d of the nodes, whose clients use another node's%s", missing, roomNote(seen.RouterPods))}
	}
	return true, &Cause{cachev1alpha1.ReasonSameNode, "Each client uses the router on its own node"}
}
