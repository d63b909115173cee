package v1alpha1

import (
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// Metadata is added to objects that the operator makes. The operator's own keys win.
type Metadata struct {
	// Labels to add.
	// +kubebuilder:validation:MaxProperties=64
	// +kubebuilder:validation:XValidation:rule="self.all(key, size(self[key]) <= 63)",message="a label's value may have 63 characters at most: shorten it, or use an annotation"
	// +optional
	Labels map[string]string `json:"labels,omitempty"`

	// Annotations to add. A value may have 16384 characters.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	Annotations map[string]string `json:"annotations,omitempty"`
}

// PodTemplate is the part of the pods that is yours to set. A change replaces the pods.
type PodTemplate struct {
	Metadata `json:",inline"`

	// NodeSelector limits the pods to nodes with these labels.
	// +kubebuilder:validation:MaxProperties=64
	// +optional
	NodeSelector map[string]string `json:"nodeSelector,omitempty"`

	// Affinity of the pods. Unless it has a podAntiAffinity, the pods prefer separate nodes.
	// +optional
	Affinity *corev1.Affinity `json:"affinity,omitempty"`

	// Tolerations of the pods.
	// +kubebuilder:validation:MaxItems=64
	// +listType=atomic
	// +optional
	Tolerations []corev1.Toleration `json:"tolerations,omitempty"`

	// TopologySpreadConstraints replace the default, which prefers separate zones. One with no labelSelector
	// counts this cache's pods.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=topologyKey
	// +listMapKey=whenUnsatisfiable
	// +optional
	TopologySpreadConstraints []corev1.TopologySpreadConstraint `json:"topologySpreadConstraints,omitempty"`

	// SchedulerName picks a scheduler other than the default.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	SchedulerName string `json:"schedulerName,omitempty"`

	// PriorityClassName sets the pods' priority.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	PriorityClassName string `json:"priorityClassName,omitempty"`

	// ImagePullSecrets name the credentials for pulling the pods' images.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	ImagePullSecrets []corev1.LocalObjectReference `json:"imagePullSecrets,omitempty"`

	// ServiceAccountName is the pods' service account. Its token is never mounted.
	// +kubebuilder:validation:MaxLength=253
	// +optional
	ServiceAccountName string `json:"serviceAccountName,omitempty"`

	// SecurityContext of the pod. Each field that is set replaces its default; the defaults meet the restricted
	// Pod Security level.
	// +optional
	SecurityContext *corev1.PodSecurityContext `json:"securityContext,omitempty"`

	// ContainerSecurityContext is the security context of the containers, merged with the defaults in the same way.
	// +optional
	ContainerSecurityContext *corev1.SecurityContext `json:"containerSecurityContext,omitempty"`

	// Env are environment variables of the container that runs memcached, or the router.
	// +kubebuilder:validation:MaxItems=64
	// +listType=map
	// +listMapKey=name
	// +optional
	Env []corev1.EnvVar `json:"env,omitempty"`

	// Sidecars are further containers, written as in a pod. They start before the main container and end after it.
	// What their security context leaves out meets the restricted Pod Security level, with a read-only root.
	// +kubebuilder:validation:MaxItems=16
	// +listType=map
	// +listMapKey=name
	// +optional
	Sidecars []corev1.Container `json:"sidecars,omitempty"`

	// Volumes are for the sidecars to mount, written as in a pod.
	// +kubebuilder:validation:MaxItems=32
	// +listType=map
	// +listMapKey=name
	// +optional
	Volumes []corev1.Volume `json:"volumes,omitempty"`
}

// Rollout sets how pods are replaced: always one at a time.
type Rollout struct {
	// MinReadySeconds is how long a new pod must be ready before the next is replaced, which gives it time to fill.
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:Maximum=86400
	// +optional
	MinReadySeconds int32 `json:"minReadySeconds,omitempty"`

	// Surge starts each new pod before an old one ends, which needs room for one more pod. Left out, it is true.
	// +optional
	Surge *bool `json:"surge,omitempty"`
}

// DisruptionBudget limits voluntary evictions.
type DisruptionBudget struct {
	// MaxUnavailable is a number of pods or a percentage. It cannot be zero, which would block a drain for good.
	// Left out, it is 1.
	// +kubebuilder:validation:XValidation:rule="type(self) == int ? self >= 1 && self <= 256 : self.matches('^([1-9][0-9]?|100)%$')",message="must be an unquoted number from 1 to 256, or a percentage from 1% to 100%: zero would block a drain for good"
	// +optional
	MaxUnavailable *intstr.IntOrString `json:"maxUnavailable,omitempty"`
}
