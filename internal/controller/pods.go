package controller

import (
	"context"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
)

// listPods returns the pods of the cache's Deployment, and its routers.
func (s *shared) listPods(ctx context.Context, informers client.Reader, cache *cachev1alpha1.Memcached, deployment *appsv1.Deployment) (servers, routers []corev1.Pod, err error) {
	if deployment == nil {
		return nil, nil, nil
	}
	if servers, routers, err = podsFrom(ctx, informers, cache, indexed(cache)); err == nil && s.mayHaveUnlabelledPods(deployment) {
		servers, _, err = podsFrom(ctx, s.api, cache, client.MatchingLabels(deployment.Spec.Selector.MatchLabels))
	}
	return servers, routers, err
}

// mayHaveUnlabelledPods is true until a tutorial operator's Deployment has finished its rollout.
// Its old pods lack our label, so the informers do not hold them.
func (s *shared) mayHaveUnlabelledPods(deployment *appsv1.Deployment) bool {
	if deployment.Spec.Selector.MatchLabels[cachev1alpha1.CacheLabel] != "" || resources.IsConverting(deployment) {
		return false
	}
	return !s.objects.WasApplied(deployment) || deployment.Status.ObservedGeneration < deployment.Generation ||
		deployment.Status.UpdatedReplicas < deployment.Status.Replicas
}

func podsFrom(ctx context.Context, reader client.Reader, cache *cachev1alpha1.Memcached, filter client.ListOption) (servers, routers []corev1.Pod, _ error) {
	var pods corev1.PodList
	if err := reader.List(ctx, &pods, client.InNamespace(cache.Namespace), filter); err != nil {
		return nil, nil, fmt.Errorf("listing pods: %w", err)
	}
	servers, routers = resources.PodsOf(cache, pods.Items)
	return servers, routers, nil
}
