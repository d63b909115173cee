package controller

import (
	"context"
	"fmt"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// listPods returns the pods of the cache's Deployment.
func (p *pass) listPods(ctx context.Context) ([]corev1.Pod, error) {
	deployment := p.seen.Deployment
	switch {
	case deployment == nil:
		return nil, nil
	case mayHaveUnlabelledPods(deployment):
		return p.podsFrom(ctx, p.API, client.MatchingLabels(deployment.Spec.Selector.MatchLabels))
	}
	return p.podsFrom(ctx, p.cached, client.MatchingFields{ownerIndex: p.owner.Name})
}

// mayHaveUnlabelledPods is true until a tutorial operator's Deployment has finished its rollout.
// Its old pods lack our label, so the cache does not hold them.
func mayHaveUnlabelledPods(deployment *appsv1.Deployment) bool {
	if deployment.Spec.Selector.MatchLabels[cachev1alpha1.CacheLabel] != "" {
		return false
	}
	return !wasApplied(deployment) || deployment.Status.ObservedGeneration < deployment.Generation ||
		deployment.Status.UpdatedReplicas < deployment.Status.Replicas
}

func (p *pass) podsFrom(ctx context.Context, reader client.Reader, filter client.ListOption) ([]corev1.Pod, error) {
	var pods corev1.PodList
	if err := reader.List(ctx, &pods, client.InNamespace(p.owner.Namespace), filter); err != nil {
		return nil, fmt.Errorf("listing pods: %w", err)
	}
	return slices.DeleteFunc(pods.Items, func(pod corev1.Pod) bool { return !isFromDeployment(&pod, p.owner.Name) }), nil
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
