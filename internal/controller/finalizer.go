package controller

import (
	"context"
	"fmt"

	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/status"
)

// settleFinalizer keeps the finalizer on a resource only while it protects something. It reports
// whether the resource is deleted and free to go.
func (p *pass) settleFinalizer(ctx context.Context) (released bool, err error) {
	deleted := p.owner.DeletionTimestamp != nil
	protected := p.owner.Spec.DeletionProtection
	if deleted {
		// Deleting the namespace, or deleting in the foreground, ends the Deployment, and must not hang.
		running := p.seen.Deployment != nil && p.seen.Deployment.DeletionTimestamp == nil
		protected = protected && running && controllerutil.ContainsFinalizer(p.owner, cachev1alpha1.Finalizer)
	}
	if deleted && protected {
		p.seen.Obstacle = &status.Cause{
			Reason:  cachev1alpha1.ReasonDeletionProtected,
			Message: "This resource is deleted, but its cache keeps running: set spec.deletionProtection to false to let it go",
		}
	}

	if protected != controllerutil.ContainsFinalizer(p.owner, cachev1alpha1.Finalizer) {
		patch := client.MergeFromWithOptions(p.owner.DeepCopy(), client.MergeFromWithOptimisticLock{})
		if protected {
			controllerutil.AddFinalizer(p.owner, cachev1alpha1.Finalizer)
		} else {
			controllerutil.RemoveFinalizer(p.owner, cachev1alpha1.Finalizer)
		}
		if err := p.log.record(p.owner, p.API.Patch(ctx, p.owner, patch)); err != nil {
			return true, client.IgnoreNotFound(fmt.Errorf("writing the finalizer: %w", err))
		}
	}
	return deleted && !protected, nil
}
