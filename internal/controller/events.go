package controller

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
)

// change is what an apply did, and the reason of its event.
type change string

const (
	created  change = "Created"
	adopted  change = "Adopted"
	updated  change = "Updated"
	repaired change = "Repaired"
)

// announceChange tells of each repair, and otherwise lets the Deployment speak for the whole cache.
func (p *pass) announceChange(change change, object client.Object) {
	say := func(eventType, note string, args ...any) {
		p.Events.Eventf(p.owner, object, eventType, string(change), "Apply", "%s %s "+note,
			append([]any{kindOf(object), object.GetName()}, args...)...)
	}
	deployment, isDeployment := object.(*appsv1.Deployment)
	wasSettled := p.stored.ObservedGeneration == p.owner.Generation &&
		meta.IsStatusConditionFalse(p.stored.Conditions, cachev1alpha1.ConditionDegraded)
	switch {
	case change == repaired:
		say(corev1.EventTypeWarning, "was edited, and has been put back: change the Memcached instead")
	case change == created && wasSettled:
		say(corev1.EventTypeNormal, "was missing, and has been created")
	case !isDeployment:
	case change == adopted:
		say(corev1.EventTypeNormal, "was left by an earlier operator, and has been taken over")
	case change == created:
		say(corev1.EventTypeNormal, "has been created, with size %d", resources.RunningSize(deployment))
	default:
		say(corev1.EventTypeNormal, "follows generation %d of the spec, with size %d", p.owner.Generation, resources.RunningSize(deployment))
	}
}

// announceStatus tells of each condition that has begun to hold, or holds for a new reason.
func (p *pass) announceStatus() {
	for _, condition := range p.owner.Status.Conditions {
		before := meta.FindStatusCondition(p.stored.Conditions, condition.Type)
		if condition.Status != metav1.ConditionTrue || before != nil && before.Status == condition.Status && before.Reason == condition.Reason {
			continue
		}
		switch condition.Type {
		case cachev1alpha1.ConditionDegraded:
			p.Events.Eventf(p.owner, nil, corev1.EventTypeWarning, condition.Reason, "Observe", "%s", condition.Message)
		case cachev1alpha1.ConditionReady, cachev1alpha1.ConditionUpdateAvailable:
			p.Events.Eventf(p.owner, nil, corev1.EventTypeNormal, condition.Type, "Observe", "%s", condition.Message)
		}
	}
}
