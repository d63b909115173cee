package resources

import (
	"cmp"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/memcached"
)

const (
	// lostNodeSeconds is how long a pod stays on a node that Kubernetes has found silent or unready, in place
	// of five minutes. It leaves kubelets time to report in after an outage of the control plane.
	lostNodeSeconds int64 = 20

	// safeToEvictAnnotation lists the volumes that need not keep cluster-autoscaler from removing a node.
	safeToEvictAnnotation = "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"

	// diskAllowance is what a pod writes to its node's disk beside an extstore: its logs, and the agent.
	diskAllowance = 128 * memcached.MiB
)

func (b *builder) revision2(deployment *appsv1.Deployment) {
	template := &deployment.Spec.Template
	template.Labels[cachev1alpha1.ComponentLabel] = cachev1alpha1.ServerComponent
	template.Annotations[cachev1alpha1.MemoryNeedAnnotation] = b.memoryNeed.String()
	if b.spec.Handover.Enabled || b.isRouted() {
		template.Annotations[cachev1alpha1.ControlAnnotation] = "true"
	}
	leaveLostNodes(&template.Spec)
	spreadWithinRollout(&template.Spec, b.spec.PodTemplate, b.componentSelector(cachev1alpha1.ServerComponent))
	allowScaleDown(template)
	if b.extstoreOnNodeDisk() {
		limitDisk(&template.Spec.Containers[0].Resources)
	}
	if b.env.AssignsUIDs && assignsNoUID(b.owner.Namespace, b.live.Namespace) {
		b.setServerIDs(template.Spec.SecurityContext)
	}
}

func (b *builder) componentSelector(component string) *metav1.LabelSelector {
	return &metav1.LabelSelector{MatchLabels: merged(Selector(b.owner), map[string]string{cachev1alpha1.ComponentLabel: component})}
}

// leaveLostNodes gives way to a toleration of the user's for the same taint.
func leaveLostNodes(pod *corev1.PodSpec) {
	for _, taint := range []string{corev1.TaintNodeNotReady, corev1.TaintNodeUnreachable} {
		if !slices.ContainsFunc(pod.Tolerations, func(given corev1.Toleration) bool {
			return cmp.Or(given.Key, taint) == taint && cmp.Or(given.Effect, corev1.TaintEffectNoExecute) == corev1.TaintEffectNoExecute
		}) {
			pod.Tolerations = append(pod.Tolerations, corev1.Toleration{
				Key: taint, Operator: corev1.TolerationOpExists, Effect: corev1.TaintEffectNoExecute, TolerationSeconds: new(lostNodeSeconds),
			})
		}
	}
}

// spreadWithinRollout has a new pod count only those of its own template. The old ones are about to go,
// and counting them leaves a node with two members and another with none.
func spreadWithinRollout(pod *corev1.PodSpec, given cachev1alpha1.PodTemplate, selector *metav1.LabelSelector) {
	sameTemplate := []string{appsv1.DefaultDeploymentUniqueLabelKey}
	if given.Affinity == nil || given.Affinity.PodAntiAffinity == nil {
		term := &pod.Affinity.PodAntiAffinity.PreferredDuringSchedulingIgnoredDuringExecution[0].PodAffinityTerm
		term.LabelSelector, term.MatchLabelKeys = selector, sameTemplate
	}
	for i := range pod.TopologySpreadConstraints {
		if len(given.TopologySpreadConstraints) > 0 && given.TopologySpreadConstraints[i].LabelSelector != nil {
			continue
		}
		constraint := &pod.TopologySpreadConstraints[i]
		constraint.LabelSelector = selector
		if len(constraint.MatchLabelKeys) == 0 {
			constraint.MatchLabelKeys = sameTemplate
		}
	}
}

func allowScaleDown(template *corev1.PodTemplateSpec) {
	volumes := strings.FieldsFunc(template.Annotations[safeToEvictAnnotation], func(r rune) bool { return r == ',' || r == ' ' })
	for _, volume := range template.Spec.Volumes {
		if volume.EmptyDir != nil && volume.EmptyDir.Medium != corev1.StorageMediumMemory && !slices.Contains(volumes, volume.Name) {
			volumes = append(volumes, volume.Name)
		}
	}
	if len(volumes) > 0 {
		template.Annotations[safeToEvictAnnotation] = strings.Join(volumes, ",")
	}
}

// limitDisk gives the derived request a limit, or a LimitRange would supply one that is below it.
func limitDisk(resources *corev1.ResourceRequirements) {
	if _, given := resources.Limits[corev1.ResourceEphemeralStorage]; !given {
		limit := resource.NewQuantity(resources.Requests.StorageEphemeral().Value()+diskAllowance, resource.BinarySI)
		resources.Limits = merged(resources.Limits, corev1.ResourceList{corev1.ResourceEphemeralStorage: *limit})
	}
}
