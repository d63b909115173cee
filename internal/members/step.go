package members

import (
	"encoding/json"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/resources"
)

// Action is a kind of step.
type Action string

// The actions, in the order in which a pod meets them.
const (
	// Claim labels a pod with its member.
	Claim Action = "Claim"
	// Nominate records on a member's Service which claimed pod it will select, so that no other is told.
	Nominate Action = "Nominate"
	// Tell gives a pod its assignment.
	Tell Action = "Tell"
	// Commit points a member's Service at a claimed pod. Where there is no handover to wait for, it
	// takes the place of Nominate.
	Commit Action = "Commit"
	// Publish lets a pod with handover into the cache's headless Service.
	Publish Action = "Publish"
	// OpenGate lets a pod become ready.
	OpenGate Action = "OpenGate"
	// CloseGate makes a copy that is not in sync count against the disruption budget.
	CloseGate Action = "CloseGate"
	// Prefer makes a pod the one that its ReplicaSet ends first.
	Prefer Action = "Prefer"
	// Release makes a pod that has left its member a spare again.
	Release Action = "Release"
	// GiveUp marks a terminating pod that may still run, so that no later one takes its items.
	GiveUp Action = "GiveUp"
	// MarkStopped marks a terminating pod whose sidecars hide that its memcached has stopped.
	MarkStopped Action = "MarkStopped"
	// MarkEndedByNode marks a pod that its node is ending, which its deletion would hide.
	MarkEndedByNode Action = "MarkEndedByNode"
	// Enlist marks a pod of a routed cache as one that may have a table.
	Enlist Action = "Enlist"
	// SaveTable stores the next table.
	SaveTable Action = "SaveTable"
	// Delete ends a pod.
	Delete Action = "Delete"
	// Kill ends one that would not use its grace period.
	Kill Action = "Kill"
)

// TableKey is the table's key in its ConfigMap.
const TableKey = "table"

// highestDeletionCost is member 0's. It is above the largest size, so a spare, at 0, costs less than any member.
const highestDeletionCost = 1000

// preferredCost is below a spare's.
const preferredCost = "-1"

// Step is one write. It must be conditional on the resourceVersion of the object that it changes.
type Step struct {
	Action Action
	Why    string
	Member int
	Pod    *corev1.Pod
	// Role is what Claim records behind routers.
	Role cachev1alpha1.CopyRole
	// Service is what Nominate and Commit change.
	Service *corev1.Service
	// Origin is what Claim and Enlist record. Behind the routers of 0.2.0, Claim records an Epoch too.
	// For SaveTable, that is the table's.
	Origin Origin
	Epoch  int64
	// ConfigMap is where SaveTable writes the Table. Its Why is empty unless users should hear of it.
	ConfigMap *corev1.ConfigMap
	Table     []byte
	// Moved is the outcome of the move that the Table ends.
	Moved *contract.MoveOutcome
	// CopyFailed is set where the Table goes on without a copy that has failed.
	CopyFailed bool
	// Assignment is what Tell says.
	Assignment *contract.Assignment
}

// Target is the object that the step writes.
func (s *Step) Target() resources.Object {
	switch s.Action {
	case Nominate, Commit:
		return s.Service
	case SaveTable:
		return s.ConfigMap
	default:
		return s.Pod
	}
}

// Change makes the step's change to its Target. Delete and Kill change nothing.
func (s *Step) Change(now metav1.Time) error {
	pod := s.Pod
	switch s.Action {
	case Claim:
		metav1.SetMetaDataLabel(&pod.ObjectMeta, cachev1alpha1.MemberLabel, strconv.Itoa(s.Member))
		metav1.SetMetaDataLabel(&pod.ObjectMeta, cachev1alpha1.PodLabel, string(pod.UID))
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cachev1alpha1.OriginAnnotation, s.Origin.Record(pod))
		// A hint, so that scaling down takes the highest member's pod. Rule 4 corrects any other choice.
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.PodDeletionCost, strconv.Itoa(highestDeletionCost-s.Member))
		if s.Role != "" {
			metav1.SetMetaDataLabel(&pod.ObjectMeta, cachev1alpha1.RoleLabel, string(s.Role))
		}
		if s.Epoch != 0 {
			metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cachev1alpha1.EpochAnnotation, strconv.FormatInt(s.Epoch, 10))
		}
	case Release:
		delete(pod.Labels, cachev1alpha1.MemberLabel)
		delete(pod.Labels, cachev1alpha1.RoleLabel)
		delete(pod.Annotations, corev1.PodDeletionCost)
	case Prefer:
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.PodDeletionCost, preferredCost)
	case Enlist:
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cachev1alpha1.OriginAnnotation, s.Origin.Record(pod))
	case SaveTable:
		s.ConfigMap.Data = map[string]string{TableKey: string(s.Table)}
	case Nominate:
		metav1.SetMetaDataAnnotation(&s.Service.ObjectMeta, cachev1alpha1.SuccessorAnnotation, string(pod.UID))
	case Commit:
		s.Service.Spec.Selector = Selector(pod)
		delete(s.Service.Annotations, cachev1alpha1.SuccessorAnnotation)
	case GiveUp:
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cachev1alpha1.GivenUpAnnotation, "true")
	case MarkStopped:
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cachev1alpha1.StoppedAnnotation, "true")
	case MarkEndedByNode:
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cachev1alpha1.EndedByNodeAnnotation, "true")
	case Publish:
		metav1.SetMetaDataLabel(&pod.ObjectMeta, cachev1alpha1.ServingLabel, "true")
	case Tell:
		text, err := json.Marshal(s.Assignment)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cachev1alpha1.AssignmentAnnotation, string(text))
	case OpenGate:
		setGate(pod, corev1.ConditionTrue, now)
	case CloseGate:
		setGate(pod, corev1.ConditionFalse, now)
	case Delete, Kill:
	}
	return nil
}

func setGate(pod *corev1.Pod, status corev1.ConditionStatus, now metav1.Time) {
	pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == cachev1alpha1.ReadinessGate })
	pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: cachev1alpha1.ReadinessGate, Status: status, LastTransitionTime: now})
}
