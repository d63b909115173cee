// Package status turns an observation of a cache into its status. It is pure: it has no client or clock.
package status

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
)

// MaxMessageBytes keeps a condition's message short enough to be an event's note too.
const MaxMessageBytes = 1000

// Cause is the reason and message of a condition.
type Cause struct {
	Reason  string
	Message string
}

// Observation is what the operator found of one cache.
type Observation struct {
	Now time.Time
	// Deployment is nil where the cache has none.
	Deployment *appsv1.Deployment
	Pods       []corev1.Pod
	// Routers and NodeRouters are nil where the cache has no such workload.
	Routers     *appsv1.Deployment
	NodeRouters *appsv1.DaemonSet
	// PrefersSameNode is that of the resources.Environment.
	PrefersSameNode bool
	RouterPods      []corev1.Pod
	// Faults are the operator's own: what keeps it from applying the spec, pairing pods, or letting the resource go.
	Faults []Fault
	// MemoryNeed is that of pods which do not record theirs, or nil.
	MemoryNeed *resource.Quantity
	// HeldBack is true where spec.paused keeps a change from being applied.
	HeldBack bool
	// IsOpen is true where the live NetworkPolicies admit everyone, and HoldsClientsBack where they wait to admit more.
	IsOpen, HoldsClientsBack bool
	// MemberWait is what a member that is vacant or moving waits for.
	MemberWait string
	// Shortage is why members lack copies, or nil.
	Shortage *Cause
	// Import is how one stands, or nil.
	Import        *Cause
	ImportIsReady bool
	// Update and RouterUpdate are what each tier will take when they are next replaced.
	Update, RouterUpdate resources.Update
}

// Update sets the counts and conditions of a resource's status, which has its Members already. It returns how long they will
// hold if nothing changes, or zero for ever.
func Update(cache *cachev1alpha1.Memcached, seen Observation) time.Duration {
	pods := livePods(seen.Pods)
	status := &cache.Status
	status.ObservedGeneration = cache.Generation
	status.Nodes = nil
	for _, pod := range pods {
		status.Nodes = append(status.Nodes, pod.Name)
	}
	hasCopies := resources.RunningSettings(seen.Deployment).Copies > 1
	podCounts := countPods(pods, hasCopies)
	serving := podCounts
	isConverting := resources.IsConverting(seen.Deployment)
	if hasCopies || isConverting {
		serving = countMembers(status.Members)
	}
	status.Replicas, status.ReadyReplicas = serving.all, serving.ready

	set := func(conditionType string, holds bool, cause Cause) {
		value := metav1.ConditionFalse
		if holds {
			value = metav1.ConditionTrue
		}
		meta.SetStatusCondition(&status.Conditions, metav1.Condition{
			Type: conditionType, Status: value, Reason: cause.Reason, Message: Shorten(cause.Message, MaxMessageBytes),
			ObservedGeneration: cache.Generation, LastTransitionTime: metav1.NewTime(seen.Now),
		})
	}

	available, availability := availability(seen.Deployment, serving)
	routers := routersOf(cache, seen)
	if status.Router = routers.counts; routers.unavailable != nil {
		available, availability = false, *routers.unavailable
	}
	pause := pauseOf(seen)
	motion, slow, rollout := motionOf(seen.Deployment, podCounts.all, podCounts.ready), slowPodFaults(pods, seen), deploymentFaults(seen.Deployment)
	if isConverting {
		// The rollout stands still, with the members unready, for as long as the import takes.
		motion, slow = nil, nil
		rollout = slices.DeleteFunc(rollout, func(fault Fault) bool { return fault.Reason == cachev1alpha1.ReasonRolloutStalled })
	}
	if motion = cmp.Or(motion, routers.motion); motion == nil && seen.HoldsClientsBack {
		motion = &Cause{cachev1alpha1.ReasonRollingOut, clientsWait}
	}
	if seen.MemberWait != "" {
		motion = &Cause{cmp.Or(motion, &Cause{Reason: cachev1alpha1.ReasonMovingMembers}).Reason, seen.MemberWait}
	}
	stranded := nodeFaults(cache, slices.Concat(pods, routers.needed), silentNodes(seen))
	fault, meanwhile, holdsFor := weigh(seen.Faults, slices.Concat(stranded, podFaults(cache, pods, seen), rollout, slow, routers.faults), seen.Now)
	motion = cmp.Or(meanwhile, motion)
	if rejected := rejectedPodFault(seen); fault == nil && motion != nil && rejected != nil {
		fault, holdsFor = rejected, rejectionMemory
	}

	set(cachev1alpha1.ConditionAvailable, available, availability)
	set(cachev1alpha1.ConditionProgressing, motion != nil && fault == nil && pause == nil,
		*cmp.Or(fault, pause, motion, &Cause{cachev1alpha1.ReasonRolloutComplete, "Every pod runs the current spec"}))
	set(cachev1alpha1.ConditionDegraded, fault != nil,
		*cmp.Or(fault, &Cause{cachev1alpha1.ReasonAsExpected, "Nothing needs attention"}))
	unready := cmp.Or(fault, pause, motion)
	if seen.HoldsClientsBack {
		unready = withClientsWait(*unready)
	}
	set(cachev1alpha1.ConditionReady, unready == nil && available, *cmp.Or(unready, &availability))

	// These are present only where they have a cause.
	setOrRemove := func(conditionType string, holds bool, cause *Cause) {
		if cause == nil {
			meta.RemoveStatusCondition(&status.Conditions, conditionType)
		} else {
			set(conditionType, holds, *cause)
		}
	}
	var copies *Cause
	if hasCopies {
		copies = cmp.Or(seen.Shortage, &Cause{cachev1alpha1.ReasonCopiesInSync, "Every member has all of its copies in sync"})
	}
	setOrRemove(cachev1alpha1.ConditionCopiesReady, seen.Shortage == nil, copies)
	setOrRemove(cachev1alpha1.ConditionLocalRouters, routers.isLocal, routers.locality)
	setOrRemove(cachev1alpha1.ConditionImportReady, seen.ImportIsReady && routers.unavailable == nil, seen.Import)
	setOrRemove(cachev1alpha1.ConditionUpdateAvailable, true, cmp.Or(updateOf(seen.Update, "spec.podTemplate"), updateOf(seen.RouterUpdate, "spec.router.podTemplate")))
	setOrRemove(cachev1alpha1.ConditionOpen, true, opennessOf(cache, seen.IsOpen))
	return holdsFor
}

func updateOf(update resources.Update, field string) *Cause {
	reason, waiting := cachev1alpha1.ReasonNewPodRevision, update.Images
	if len(waiting) > 0 {
		reason = cachev1alpha1.ReasonNewDefaultImage
	}
	if update.Revision != "" {
		waiting = append(slices.Clip(waiting), update.Revision)
	}
	if len(waiting) == 0 {
		return nil
	}
	return &Cause{reason, fmt.Sprintf("The next rollout takes %s. To start one, change an annotation in %s", strings.Join(waiting, " and "), field)}
}

// livePods returns the pods that are neither ending nor ended, sorted by name.
func livePods(all []corev1.Pod) []*corev1.Pod {
	var live []*corev1.Pod
	for i := range all {
		pod := &all[i]
		if podstate.IsLive(pod) {
			live = append(live, pod)
		}
	}
	slices.SortFunc(live, func(a, b *corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return live
}

// Shorten cuts text to at most limit bytes, between characters.
func Shorten(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len(ellipsis)], "") + ellipsis
}
