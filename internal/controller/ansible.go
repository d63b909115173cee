package controller

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
)

// finishAnsibleTakeover deletes the Deployment of the SDK's Ansible tutorial, once the cache's own pods
// are available. It has another name, so it cannot be taken over in place, and no label that the informers
// would know it by, so it is looked for once in the manager's life.
func (s *shared) finishAnsibleTakeover(ctx context.Context, cache *cachev1alpha1.Memcached, ours *appsv1.Deployment) error {
	key := client.ObjectKeyFromObject(cache)
	if ours.Status.AvailableReplicas < resources.RunningSize(ours) || s.ansibleChecked.get(key) == cache.UID {
		return nil
	}
	old := &appsv1.Deployment{}
	if err := s.api.Get(ctx, client.ObjectKey{Namespace: cache.Namespace, Name: cache.Name + "-memcached"}, old); client.IgnoreNotFound(err) != nil {
		return err
	}
	if slices.ContainsFunc(old.OwnerReferences, func(owner metav1.OwnerReference) bool { return owner.UID == cache.UID }) {
		if err := s.api.Delete(ctx, old, client.Preconditions{UID: &old.UID}); client.IgnoreNotFound(err) != nil {
			return &owned.WriteError{Object: old, Err: err}
		}
		s.events.Eventf(cache, old, corev1.EventTypeNormal, "Replaced", "Delete",
			"Deployment %s was left by an earlier operator, and has been replaced by %s", old.Name, ours.Name)
	}
	s.ansibleChecked.set(key, cache.UID)
	return nil
}

// dropAnsibleConditions removes what that operator left in the status, which the schema would refuse.
func dropAnsibleConditions(status *cachev1alpha1.MemcachedStatus) {
	for _, conditionType := range []string{"Running", "Successful", "Failure"} {
		meta.RemoveStatusCondition(&status.Conditions, conditionType)
	}
}
