package resources

import (
	"cmp"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// A cache whose spec has no networkPolicy is closed to other namespaces if it was created under this rule. Any
// other may have clients there. Which of the two it is, is decided once and recorded on the Memcached.

// veleroRestoreLabel is on all that Velero has restored, which may be the Memcached alone.
const veleroRestoreLabel = "velero.io/restore-name"

// HasDefaultAccess reports whether that is recorded.
func HasDefaultAccess(owner *cachev1alpha1.Memcached) bool {
	access := owner.Annotations[cachev1alpha1.DefaultAccessAnnotation]
	return access == cachev1alpha1.NamespaceAccess || access == cachev1alpha1.OpenAccess
}

// DefaultAccess is what to record, from the cache's own Deployment and Service. Either may be nil.
func DefaultAccess(owner *cachev1alpha1.Memcached, deployment *appsv1.Deployment, service *corev1.Service) string {
	if deployment != nil && deployment.Annotations[cachev1alpha1.DefaultAccessAnnotation] == cachev1alpha1.NamespaceAccess {
		return cachev1alpha1.NamespaceAccess
	}
	if deployment != nil || service != nil || mayHaveServed(&owner.Status) || owner.Labels[veleroRestoreLabel] != "" {
		return cachev1alpha1.OpenAccess
	}
	return cachev1alpha1.NamespaceAccess
}

// mayHaveServed goes by the addresses in this operator's status. Another operator's has no generation, and may have only conditions.
func mayHaveServed(status *cachev1alpha1.MemcachedStatus) bool {
	return len(status.Nodes) > 0 || status.Discovery != "" || len(status.Endpoints) > 0 || status.ObservedGeneration <= 0 && len(status.Conditions) > 0
}

func isClosedByDefault(owner *cachev1alpha1.Memcached) bool {
	return owner.Annotations[cachev1alpha1.DefaultAccessAnnotation] == cachev1alpha1.NamespaceAccess
}

// repeatDefaultAccess keeps a cache closed through `kubectl replace`, which drops the Memcached's annotations.
func (b *builder) repeatDefaultAccess(deployment *appsv1.Deployment) {
	if isClosedByDefault(b.owner) {
		metav1.SetMetaDataAnnotation(&deployment.ObjectMeta, cachev1alpha1.DefaultAccessAnnotation, cachev1alpha1.NamespaceAccess)
	}
}

// policyOf is nil for a cache that is to have no NetworkPolicy.
func policyOf(owner *cachev1alpha1.Memcached) *cachev1alpha1.NetworkPolicy {
	policy := cmp.Or(owner.Spec.NetworkPolicy.DeepCopy(), &cachev1alpha1.NetworkPolicy{Enabled: new(isClosedByDefault(owner))})
	if !ptr.Deref(policy.Enabled, true) {
		return nil
	}
	return policy
}

// keepsDefaults is false of a policy without the field enabled, in which a missing list admits nobody.
func keepsDefaults(policy *cachev1alpha1.NetworkPolicy) bool { return policy.Enabled != nil }

func admitsDefaultClients(policy *cachev1alpha1.NetworkPolicy) bool {
	return keepsDefaults(policy) && policy.AllowFrom == nil
}

func isExposed(spec *cachev1alpha1.MemcachedSpec) bool {
	return spec.Router != nil && cmp.Or(spec.Router.Service.Type, corev1.ServiceTypeClusterIP) != corev1.ServiceTypeClusterIP
}

// WhyOpen is the reason for which a spec admits every pod of the cluster, or "".
func WhyOpen(owner *cachev1alpha1.Memcached) string {
	switch policy := policyOf(owner); {
	case policy == nil && owner.Spec.NetworkPolicy == nil:
		return cachev1alpha1.ReasonExistingCache
	case policy == nil:
		return cachev1alpha1.ReasonPolicyDisabled
	case admitsDefaultClients(policy) && isExposed(&owner.Spec):
		return cachev1alpha1.ReasonServiceExposed
	}
	return ""
}
