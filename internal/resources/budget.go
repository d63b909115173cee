package resources

import (
	"cmp"

	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// disruptionBudgets pace a drain but never block it for good: at least one pod of each tier may go, and
// so may any that is unready.
func (b *builder) disruptionBudgets() []*policyv1.PodDisruptionBudget {
	one := intstr.FromInt32(1)
	budget := func(name string, selector *metav1.LabelSelector, maxUnavailable intstr.IntOrString) *policyv1.PodDisruptionBudget {
		return &policyv1.PodDisruptionBudget{
			ObjectMeta: b.objectMeta(name, cachev1alpha1.Metadata{}),
			Spec: policyv1.PodDisruptionBudgetSpec{
				Selector: selector, MaxUnavailable: &maxUnavailable, UnhealthyPodEvictionPolicy: new(policyv1.AlwaysAllow),
			},
		}
	}
	budgets := []*policyv1.PodDisruptionBudget{budget(b.owner.Name, ServerSelector(b.owner), *cmp.Or(b.spec.DisruptionBudget.MaxUnavailable, &one))}
	if b.isRouted() && !b.isPerNode() {
		budgets = append(budgets, budget(RouterName(b.owner), b.componentSelector(cachev1alpha1.RouterComponent), one))
	}
	return budgets
}
