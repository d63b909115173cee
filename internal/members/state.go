// Package members pairs a cache's pods with its members, the slots whose addresses outlive any pod.
// It is pure: given the pods and the members' Services, it returns the next step, and why.
package members

import (
	"cmp"
	"encoding/json"
	"maps"
	"slices"
	"strconv"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members/routed"
	"github.com/example/memcached-operator/internal/podstate"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/table"
)

// State is a view of one cache. Its pods and its Services may each be out of date.
type State struct {
	Now time.Time
	// Origin has no Deployment where the cache has none. Its Size is then 0.
	Origin Origin
	// Deleting is true where the Memcached or its namespace is being deleted.
	Deleting bool
	// Size is the number of members that the Deployment keeps pods for.
	Size int
	table.Settings
	// Import is nil where there should be none.
	Import *table.ImportGoal
	// Gated is true where the Deployment's new pods wait for a member.
	Gated bool
	// HandOver is true where the Deployment's new pods take over their predecessors' items.
	HandOver bool
	// Host gives a member's DNS name.
	Host func(member int) string
	// Pods are those of both tiers.
	Pods []*corev1.Pod
	// Unrouted are, behind routers, those from before the cache had any. They are not among the Pods.
	Unrouted []*corev1.Pod
	// Dismisses tells of a replaced router whether it must close its connections. It may be nil.
	Dismisses func(router *corev1.Pod) bool
	// Routed is true of a cache with routers. It has a Table in place of Services, unless that is missing.
	Routed bool
	Table  *corev1.ConfigMap
	// WrittenEpoch is that of the last table which this operator has stored. Pods may not have reported it yet.
	WrittenEpoch int64
	// Frozen is true while the Deployment makes the routed pods of 0.2.0.
	Frozen bool
	// Zones are those of the pods' nodes, as far as they are known.
	Zones map[string]string
	// Nodes are those that a new pod could get. It is empty where no pod is to be replaced to spread them.
	Nodes []routed.Place
	// Services are the members', by index.
	Services map[int]*corev1.Service
	// Reports are those of the pods that the operator has a control connection to.
	Reports map[types.UID]contract.Report
	// Unresponsive are the pods that accept that connection, and do not answer it.
	Unresponsive map[types.UID]podstate.Silence
}

// zoneOf takes the pod's own label, which Kubernetes copies from its node from 1.35.
func (s State) zoneOf(pod *corev1.Pod) string {
	return cmp.Or(pod.Labels[corev1.LabelTopologyZone], s.Zones[pod.Spec.NodeName])
}

// Index returns the member that a pod or a Service is labelled with.
func Index(labels map[string]string) (int, bool) {
	index, err := strconv.Atoi(labels[cachev1alpha1.MemberLabel])
	return index, err == nil && index >= 0
}

// Selector is the selector with which a member's Service picks exactly this pod.
func Selector(pod *corev1.Pod) map[string]string {
	return map[string]string{
		cachev1alpha1.CacheLabel: pod.Labels[cachev1alpha1.CacheLabel],
		cachev1alpha1.PodLabel:   string(pod.UID),
	}
}

// HandsOver reports whether a pod can take and give items, or whether a Deployment's new pods can.
func HandsOver(object metav1.Object) bool {
	return object.GetAnnotations()[cachev1alpha1.HandoverAnnotation] != ""
}

// TakesControl is true of a pod that is listening for the operator's control connection.
func TakesControl(pod *corev1.Pod) bool {
	container := CacheContainer(pod)
	return pod.Annotations[cachev1alpha1.ControlAnnotation] != "" && pod.Status.PodIP != "" &&
		container.State.Running != nil && ptr.Deref(container.Started, false)
}

// AssignmentOf returns what a pod has been told, or nil.
func AssignmentOf(pod *corev1.Pod) *contract.Assignment {
	text, told := pod.Annotations[cachev1alpha1.AssignmentAnnotation]
	assignment := &contract.Assignment{}
	if !told || json.Unmarshal([]byte(text), assignment) != nil {
		return nil
	}
	return assignment
}

// memberOf returns the one member that a pod serves in its life. What it was told outranks its
// label, which people edit.
func memberOf(pod *corev1.Pod) (int, bool) {
	if assignment := AssignmentOf(pod); assignment != nil {
		return assignment.Member, true
	}
	return Index(pod.Labels)
}

// IsClaimedFor is true of a pod whose labels are all as Claim left them.
func (s State) IsClaimedFor(pod *corev1.Pod, member int) bool {
	index, ok := Index(pod.Labels)
	return ok && index == member && types.UID(pod.Labels[cachev1alpha1.PodLabel]) == pod.UID &&
		pod.Annotations[cachev1alpha1.OriginAnnotation] == s.Origin.Record(pod)
}

func selects(service *corev1.Service, pod *corev1.Pod) bool {
	return service != nil && maps.Equal(service.Spec.Selector, Selector(pod))
}

// chooses is true of the one pod that a Service is about to select, or else selects.
func chooses(service *corev1.Service, pod *corev1.Pod) bool {
	if service != nil && service.Annotations[cachev1alpha1.SuccessorAnnotation] != "" {
		return service.Annotations[cachev1alpha1.SuccessorAnnotation] == string(pod.UID)
	}
	return selects(service, pod)
}

// CacheContainer is the status of memcached's container, or of the router's.
func CacheContainer(pod *corev1.Pod) corev1.ContainerStatus {
	for _, container := range pod.Status.ContainerStatuses {
		if resources.IsMainContainer(container.Name) {
			return container
		}
	}
	return corev1.ContainerStatus{}
}

// HasStarted is true of a pod whose container answers its probes.
func HasStarted(pod *corev1.Pod) bool {
	return CacheContainer(pod).Ready && pod.Status.PodIP != ""
}

// HasGate reports whether a pod waits for the operator before it becomes ready.
func HasGate(pod *corev1.PodSpec) bool {
	return slices.Contains(pod.ReadinessGates, corev1.PodReadinessGate{ConditionType: cachev1alpha1.ReadinessGate})
}

// IsGateOpen is also true for a pod from before stable addresses were turned on, which has no gate.
func IsGateOpen(pod *corev1.Pod) bool {
	return !HasGate(&pod.Spec) || podstate.Is(pod, cachev1alpha1.ReadinessGate)
}

// IsRouter tells the two tiers apart.
func IsRouter(pod *corev1.Pod) bool {
	return pod.Labels[cachev1alpha1.ComponentLabel] == cachev1alpha1.RouterComponent
}

// IsEnlisted is true of a pod of a routed cache that may have a table.
func IsEnlisted(pod *corev1.Pod) bool {
	return pod.Annotations[cachev1alpha1.OriginAnnotation] != ""
}

// ClaimedAt is the epoch of the table that a routed pod of 0.2.0 was claimed under, or 0. It may join the next
// table and no later one, so a pod that has left can never be taken for one that has yet to join.
func ClaimedAt(pod *corev1.Pod) int64 {
	epoch, _ := strconv.ParseInt(pod.Annotations[cachev1alpha1.EpochAnnotation], 10, 64)
	return epoch
}
