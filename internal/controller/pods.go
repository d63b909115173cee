package controller

import (
	"context"
	"fmt"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/resources"
)

// listPods returns the pods of the cache's Deployment, and its routers.
func (s *shared) listPods(ctx context.Context, informers client.Reader, cache *cachev1alpha1.Memcached, deployment *appsv1.Deployment) (servers, routers []corev1.Pod, err error) {
	switch {
	case deployment == nil:
		return nil, nil, nil
	case s.mayHaveUnlabelledPods(deployment):
		return podsFrom(ctx, s.api, cache, client.MatchingLabels(deployment.Spec.Selector.MatchLabels))
	}
	return podsFrom(ctx, informers, cache, indexed(cache))
}

// mayHaveUnlabelledPods is true until a tutorial operator's Deployment has finished its rollout.
// Its old pods lack our label, so the informers do not hold them.
func (s *shared) mayHaveUnlabelledPods(deployment *appsv1.Deployment) bool {
	if deployment.Spec.Selector.MatchLabels[cachev1alpha1.CacheLabel] != "" {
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
	for _, pod := range pods.Items {
		switch isRouter := pod.Labels[cachev1alpha1.ComponentLabel] == cachev1alpha1.RouterComponent; {
		case isRouter && isFromDeployment(&pod, resources.RouterName(cache)):
			routers = append(routers, pod)
		case !isRouter && isFromDeployment(&pod, cache.Name):
			servers = append(servers, pod)
		}
	}
	return servers, routers, nil
}

// isFromDeployment goes by the name of the pod's ReplicaSet. Labels alone would not do: anyone can
// copy them, and one tutorial gives all its caches the same.
func isFromDeployment(pod *corev1.Pod, deployment string) bool {
	replicaSet := metav1.GetControllerOfNoCopy(pod)
	if replicaSet == nil || replicaSet.Kind != "ReplicaSet" {
		return false
	}
	stem, ok := strings.CutSuffix(replicaSet.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	wasCutShort := len(replicaSet.Name) == validation.DNS1123SubdomainMaxLength
	return ok && (stem == deployment || wasCutShort && strings.HasPrefix(deployment, stem))
}
