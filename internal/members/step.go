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
	// Commit points a member's Service at a claimed pod.
	Commit Action = "Commit"
	// Tell gives a pod its assignment.
	Tell Action = "Tell"
	// OpenGate lets a pod become ready.
	OpenGate Action = "OpenGate"
	// Delete ends a pod.
	Delete Action = "Delete"
)

// highestDeletionCost is member 0's. It is above the largest size, so a spare, at 0, costs less than any member.
const highestDeletionCost = 1000

// Step is one write. It must be conditional on the resourceVersion of the object that it changes.
type Step struct {
	Action Action
	Why    string
	Member int
	Pod    *corev1.Pod
	// Service is what Commit changes.
	Service *corev1.Service
	// Assignment is what Tell says.
	Assignment *contract.Assignment
}

// Target is the object that the step writes.
func (s *Step) Target() resources.Object {
	if s.Action == Commit {
		return s.Service
	}
	return s.Pod
}

// Change makes the step's change to its Target. Delete changes nothing.
func (s *Step) Change(now metav1.Time) error {
	pod := s.Pod
	switch s.Action {
	case Claim:
		metav1.SetMetaDataLabel(&pod.ObjectMeta, cachev1alpha1.MemberLabel, strconv.Itoa(s.Member))
		metav1.SetMetaDataLabel(&pod.ObjectMeta, cachev1alpha1.PodLabel, string(pod.UID))
		// A hint, so that scaling down takes the highest member's pod. Rule 4 corrects any other choice.
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, corev1.PodDeletionCost, strconv.Itoa(highestDeletionCost-s.Member))
	case Commit:
		s.Service.Spec.Selector = Selector(pod)
	case Tell:
		text, err := json.Marshal(s.Assignment)
		if err != nil {
			return err
		}
		metav1.SetMetaDataAnnotation(&pod.ObjectMeta, cachev1alpha1.AssignmentAnnotation, string(text))
	case OpenGate:
		pod.Status.Conditions = slices.DeleteFunc(pod.Status.Conditions, func(c corev1.PodCondition) bool { return c.Type == cachev1alpha1.ReadinessGate })
		pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{
			Type: cachev1alpha1.ReadinessGate, Status: corev1.ConditionTrue, LastTransitionTime: now,
		})
	case Delete:
	}
	return nil
}
