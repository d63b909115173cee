package resources

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// TrimTemplate reduces a live Deployment's pod template to what is read of it: its readiness gates, the
// Secrets that it mounts, and whatever recordsOf would not find in the Deployment's annotations.
func TrimTemplate(live *appsv1.Deployment) {
	whole := live.Spec.Template
	kept := corev1.PodTemplateSpec{Spec: corev1.PodSpec{ReadinessGates: whole.Spec.ReadinessGates, Volumes: TrimVolumes(whole.Spec.Volumes)}}
	for _, container := range slices.Concat(whole.Spec.InitContainers, whole.Spec.Containers) {
		if live.Annotations[defaultImagePrefix+container.Name] == "" {
			kept.Spec.Containers = append(kept.Spec.Containers, corev1.Container{Name: container.Name, Image: container.Image})
		}
	}
	for key, record := range map[string]string{
		revisionAnnotation: revisionAnnotation, withdrawalAnnotation: withdrawalAnnotation, cachev1alpha1.NameAnnotation: templateAnnotation,
	} {
		if whole.Annotations[key] != "" && live.Annotations[record] == "" {
			metav1.SetMetaDataAnnotation(&kept.ObjectMeta, key, whole.Annotations[key])
		}
	}
	live.Spec.Template = kept
}

// TrimVolumes returns those that mount a Secret.
func TrimVolumes(volumes []corev1.Volume) (kept []corev1.Volume) {
	for _, volume := range volumes {
		if volume.Secret != nil {
			kept = append(kept, volume)
		}
	}
	return kept
}
