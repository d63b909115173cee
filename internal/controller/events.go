package controller

import (
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/members"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
	"github.com/example/memcached-operator/internal/status"
)

// announceChanges tells of each repair, and otherwise lets the Deployment speak for the whole cache.
func (s *shared) announceChanges(cache *cachev1alpha1.Memcached, changes []owned.Change) {
	ready := meta.FindStatusCondition(cache.Status.Conditions, cachev1alpha1.ConditionReady)
	wasApplied := cache.Status.ObservedGeneration == cache.Generation && ready != nil && ready.Reason != cachev1alpha1.ReasonRetrying &&
		meta.IsStatusConditionFalse(cache.Status.Conditions, cachev1alpha1.ConditionDegraded)
	for _, change := range changes {
		eventType, note := corev1.EventTypeNormal, ""
		switch deployment, isDeployment := change.Object.(*appsv1.Deployment); {
		case change.Action == owned.Repaired:
			eventType, note = corev1.EventTypeWarning, "was edited, and has been put back: change the Memcached instead"
		case change.Action == owned.Created && wasApplied:
			note = "was missing, and has been created"
		case !isDeployment:
			continue
		case change.Action == owned.Adopted:
			note = "was already there, and has been taken over"
		case change.Action == owned.Created:
			note = fmt.Sprintf("has been created, with size %d", resources.RunningSize(deployment))
		default:
			note = fmt.Sprintf("follows generation %d of the spec, with size %d", cache.Generation, resources.RunningSize(deployment))
		}
		s.events.Eventf(cache, change.Object, eventType, string(change.Action), "Apply", "%s %s %s", owned.Kind(change.Object), change.Object.GetName(), note)
	}
}

// announceStatus tells of each condition that has begun to hold, or holds for a new reason.
func (s *shared) announceStatus(cache *cachev1alpha1.Memcached, stored *cachev1alpha1.MemcachedStatus) {
	for _, condition := range cache.Status.Conditions {
		before := meta.FindStatusCondition(stored.Conditions, condition.Type)
		if condition.Status != metav1.ConditionTrue || before != nil && before.Status == condition.Status && before.Reason == condition.Reason {
			continue
		}
		switch condition.Type {
		case cachev1alpha1.ConditionDegraded:
			s.events.Eventf(cache, nil, corev1.EventTypeWarning, condition.Reason, "Observe", "%s", condition.Message)
		case cachev1alpha1.ConditionReady, cachev1alpha1.ConditionUpdateAvailable:
			s.events.Eventf(cache, nil, corev1.EventTypeNormal, condition.Type, "Observe", "%s", condition.Message)
		}
	}
}

// announceStep tells of those that users should hear of.
func (s *shared) announceStep(cache *cachev1alpha1.Memcached, step *members.Step) {
	switch {
	case step.Action == members.Commit:
		s.events.Eventf(cache, step.Pod, corev1.EventTypeNormal, "Paired", "Pair", "Member %d is now pod %s", step.Member, step.Pod.Name)
	case step.CopyFailed:
		s.events.Eventf(cache, step.ConfigMap, corev1.EventTypeWarning, "CopyFailed", "Route", "%s", status.Shorten(step.Why, status.MaxMessageBytes))
	case step.Action == members.SaveTable && step.Why != "":
		s.events.Eventf(cache, step.ConfigMap, corev1.EventTypeNormal, "TableChanged", "Route", "%s", status.Shorten(step.Why, status.MaxMessageBytes))
	case step.Action == members.Kill:
		s.events.Eventf(cache, step.Pod, corev1.EventTypeWarning, "PodKilled", "Route", "Pod %s is being replaced, since %s", step.Pod.Name, step.Why)
	}
	if step.Moved != nil {
		s.announceOutcome(cache, step.ConfigMap, "Move", "Move", step.Moved.Result(), step.Moved.String())
	}
}

// announceOutcome tells of a handover or a move, with a reason such as MoveWarm.
func (s *shared) announceOutcome(cache *cachev1alpha1.Memcached, related runtime.Object, kind, action string, result contract.Result, note string) {
	eventType := corev1.EventTypeWarning
	if result == contract.Warm {
		eventType = corev1.EventTypeNormal
	}
	reason := kind + strings.ToUpper(string(result[:1])) + string(result[1:])
	s.events.Eventf(cache, related, eventType, reason, action, "%s", status.Shorten(note, status.MaxMessageBytes))
}
