package resources

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/example/memcached-operator/internal/memcached"
)

// itemCopies is how often an agent can hold one item: from the router, for memcached, read back, and twice for a follower.
const itemCopies = 5

// revision3 is for caches whose pods call each other.
func (b *builder) revision3(deployment *appsv1.Deployment) {
	askForNativeProxy(&deployment.Spec.Template)
	if b.isRouted() {
		b.allowForLargeItems(deployment)
	}
}

// allowForLargeItems is for the writes that pass through the agent, whose allowance covers items of the
// default size. A limit that the spec gives is left as it is, since it was valid before.
func (b *builder) allowForLargeItems(deployment *appsv1.Deployment) {
	more := itemCopies * (b.settings.MaxItemBytes - memcached.DefaultMaxItemBytes)
	if _, given := b.spec.Resources.Limits[corev1.ResourceMemory]; given || more <= 0 {
		return
	}
	resources := &deployment.Spec.Template.Spec.Containers[0].Resources
	need := bytesQuantity(b.memoryNeed.Value() + more)
	if need.Cmp(*resources.Limits.Memory()) > 0 {
		resources.Limits = merged(resources.Limits, corev1.ResourceList{corev1.ResourceMemory: *need})
	}
	if _, given := b.spec.Resources.Requests[corev1.ResourceMemory]; !given {
		resources.Requests = merged(resources.Requests, corev1.ResourceList{corev1.ResourceMemory: *need})
	}
}
