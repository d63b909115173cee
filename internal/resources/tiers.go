package resources

import (
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// PodsOf picks out the pods of a cache's two tiers.
func PodsOf(cache *cachev1alpha1.Memcached, pods []corev1.Pod) (servers, routers []corev1.Pod) {
	for _, pod := range pods {
		switch isRouter := pod.Labels[cachev1alpha1.ComponentLabel] == cachev1alpha1.RouterComponent; {
		case isRouter && (IsFromDeployment(&pod, RouterName(cache)) || IsNodeRouter(&pod) && metav1.GetControllerOfNoCopy(&pod).Name == RouterName(cache)):
			routers = append(routers, pod)
		case !isRouter && IsFromDeployment(&pod, cache.Name):
			servers = append(servers, pod)
		}
	}
	return servers, routers
}

// IsNodeRouter is true of a router that is one of those on every node.
func IsNodeRouter(router *corev1.Pod) bool {
	owner := metav1.GetControllerOfNoCopy(router)
	return owner != nil && owner.Kind == "DaemonSet"
}

// IsFromDeployment goes by the name of the pod's ReplicaSet. Labels alone would not do: anyone can
// copy them, and one tutorial gives all its caches the same.
func IsFromDeployment(pod *corev1.Pod, deployment string) bool {
	replicaSet := metav1.GetControllerOfNoCopy(pod)
	if replicaSet == nil || replicaSet.Kind != "ReplicaSet" {
		return false
	}
	stem, ok := strings.CutSuffix(replicaSet.Name, "-"+pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey])
	wasCutShort := len(replicaSet.Name) == validation.DNS1123SubdomainMaxLength
	return ok && (stem == deployment || wasCutShort && strings.HasPrefix(deployment, stem))
}
