package resources

import (
	"cmp"

	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// disruptionBudget paces a drain but never blocks it for good: at least one pod may go, and so may
// any that is unready.
func (b *builder) disruptionBudget() *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{
		ObjectMeta: b.objectMeta(b.owner.Name, cachev1alpha1.Metadata{}),
		Spec: policyv1.PodDisruptionBudgetSpec{
			Selector:                   b.labelSelector(),
			MaxUnavailable:             new(*cmp.Or(b.spec.DisruptionBudget.MaxUnavailable, new(intstr.FromInt32(1)))),
			UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
		},
	}
}
