package controller

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
)

// recordDefaultAccess must come before the first write of a cache's objects or status, which would make it an
// existing cache. It reads past the informers, which may not have seen a restore's objects yet.
func (s *shared) recordDefaultAccess(ctx context.Context, objects *owned.Set, cache *cachev1alpha1.Memcached) error {
	if resources.HasDefaultAccess(cache) {
		return nil
	}
	deployment, err := owned.FindFresh[appsv1.Deployment](ctx, objects, cache.Name)
	if err != nil {
		return err
	}
	service, err := owned.FindFresh[corev1.Service](ctx, objects, resources.ServiceName(cache))
	if err != nil {
		return err
	}
	patch := client.MergeFromWithOptions(cache.DeepCopy(), client.MergeFromWithOptimisticLock{})
	metav1.SetMetaDataAnnotation(&cache.ObjectMeta, cachev1alpha1.DefaultAccessAnnotation, resources.DefaultAccess(cache, deployment, service))
	if err := objects.Record(cache, s.api.Patch(ctx, cache, patch)); err != nil {
		return fmt.Errorf("recording the default access: %w", err)
	}
	return nil
}
