package controller

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/status"
)

// settleFinalizer keeps the finalizer on a resource only while it protects something. It reports
// whether the resource is deleted and free to go.
func (s *shared) settleFinalizer(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached, deployment *appsv1.Deployment) (released bool, err error) {
	deleted := cache.DeletionTimestamp != nil
	protected := cache.Spec.DeletionProtection
	if deleted {
		// Deleting the namespace, or deleting in the foreground, ends the Deployment, and must not hang.
		running := deployment != nil && deployment.DeletionTimestamp == nil
		protected = protected && running && controllerutil.ContainsFinalizer(cache, cachev1alpha1.Finalizer)
	}
	if protected != controllerutil.ContainsFinalizer(cache, cachev1alpha1.Finalizer) {
		patch := client.MergeFromWithOptions(cache.DeepCopy(), client.MergeFromWithOptimisticLock{})
		if protected {
			controllerutil.AddFinalizer(cache, cachev1alpha1.Finalizer)
		} else {
			controllerutil.RemoveFinalizer(cache, cachev1alpha1.Finalizer)
		}
		if err := objects.Record(cache, s.api.Patch(ctx, cache, patch)); err != nil {
			return true, client.IgnoreNotFound(fmt.Errorf("writing the finalizer: %w", err))
		}
	}
	return deleted && !protected, nil
}

// deletionFaults are for a resource that settleFinalizer has not released.
func deletionFaults(cache *cachev1alpha1.Memcached) []status.Fault {
	if cache.DeletionTimestamp == nil {
		return nil
	}
	return []status.Fault{{Cause: status.Cause{
		Reason:  cachev1alpha1.ReasonDeletionProtected,
		Message: "This resource is deleted, but its cache keeps running: set spec.deletionProtection to false to let it go",
	}}}
}
