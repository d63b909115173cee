package controller

import (
	"maps"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/selection"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	ctrlcache "sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/owned"
	"github.com/example/memcached-operator/internal/resources"
)

// ownSelector picks the operator's own objects of a kind.
func ownSelector(kind client.Object) labels.Selector {
	labelled, err := labels.NewRequirement(cachev1alpha1.CacheLabel, selection.Exists, nil)
	utilruntime.Must(err)
	switch kind.(type) {
	case *cachev1alpha1.Memcached:
		return labels.Everything()
	// Kubernetes copies a Service's labels to the endpoints that it makes itself.
	case *resources.LegacyEndpoints:
		return labels.SelectorFromSet(labels.Set{discoveryv1.LabelSkipMirror: "true"}).Add(*labelled)
	case *discoveryv1.EndpointSlice:
		return labels.SelectorFromSet(labels.Set{discoveryv1.LabelManagedBy: resources.EndpointSliceManager})
	}
	return labels.NewSelector().Add(*labelled)
}

// informerOptions keep only the operator's own objects in memory, and only what is read of them.
func informerOptions(objects *owned.Manager) ctrlcache.Options {
	// Each entry costs every namespace a few goroutines, so only the kinds with a selector of their own have one.
	byObject := map[client.Object]ctrlcache.ByObject{}
	for _, kind := range []client.Object{&cachev1alpha1.Memcached{}, &resources.LegacyEndpoints{}, &discoveryv1.EndpointSlice{}} {
		byObject[kind] = ctrlcache.ByObject{Label: ownSelector(kind)}
	}
	return ctrlcache.Options{
		DefaultLabelSelector: ownSelector(nil),
		ByObject:             byObject,
		DefaultTransform: func(item any) (any, error) {
			if object, ok := item.(client.Object); ok {
				objects.TrimManagedFields(object)
				trim(object)
			}
			return item, nil
		},
		ReaderFailOnMissingInformer: true,
	}
}

func trim(object client.Object) {
	switch object := object.(type) {
	case *appsv1.Deployment:
		resources.TrimTemplate(object)
		dropLabels(object)
	case *appsv1.DaemonSet:
		trimmed := resources.AsDeployment(object)
		resources.TrimTemplate(trimmed)
		object.Spec.Template = trimmed.Spec.Template
	case *policyv1.PodDisruptionBudget:
		object.Spec, object.Status = policyv1.PodDisruptionBudgetSpec{}, policyv1.PodDisruptionBudgetStatus{}
		dropLabels(object)
	case *corev1.Pod:
		trimPod(object)
	}
}

// dropLabels is safe once an object has an owner and the digest, which tell as well as the label whose it is.
func dropLabels(object client.Object) {
	if object.GetAnnotations()[appliedAnnotation] != "" && len(object.GetOwnerReferences()) > 0 {
		object.SetLabels(nil)
	}
}

func trimPod(pod *corev1.Pod) {
	maps.DeleteFunc(pod.Annotations, func(key, _ string) bool {
		return !strings.HasPrefix(key, cachev1alpha1.GroupVersion.Group) && key != corev1.PodDeletionCost
	})
	spec := corev1.PodSpec{
		NodeName: pod.Spec.NodeName, ReadinessGates: pod.Spec.ReadinessGates, TerminationGracePeriodSeconds: pod.Spec.TerminationGracePeriodSeconds,
		Volumes: resources.TrimVolumes(pod.Spec.Volumes),
	}
	for _, c := range pod.Spec.Containers {
		if resources.IsMainContainer(c.Name) {
			spec.Containers = []corev1.Container{{Name: c.Name, Ports: c.Ports, Resources: corev1.ResourceRequirements{Limits: c.Resources.Limits}}}
		}
	}
	pod.Spec = spec
	pod.Status = corev1.PodStatus{
		Phase:                 pod.Status.Phase,
		Reason:                pod.Status.Reason,
		Message:               pod.Status.Message,
		PodIP:                 pod.Status.PodIP,
		Conditions:            pod.Status.Conditions,
		InitContainerStatuses: trimContainers(pod.Status.InitContainerStatuses),
		ContainerStatuses:     trimContainers(pod.Status.ContainerStatuses),
	}
}

func trimContainers(containers []corev1.ContainerStatus) []corev1.ContainerStatus {
	for i, c := range containers {
		containers[i] = corev1.ContainerStatus{
			Name: c.Name, Image: c.Image, Ready: c.Ready, Started: c.Started, RestartCount: c.RestartCount,
			State: c.State, LastTerminationState: c.LastTerminationState,
		}
	}
	return containers
}
