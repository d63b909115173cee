package harness

import (
	"context"
	"fmt"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/types"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	eventsv1 "k8s.io/api/events/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apitypes "k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// Cache returns a Memcached whose spec is given in YAML.
func Cache(namespace, name, spec string) *cachev1alpha1.Memcached {
	GinkgoHelper()
	cache := &cachev1alpha1.Memcached{ObjectMeta: Named(namespace, name)}
	Expect(yaml.UnmarshalStrict([]byte(spec), &cache.Spec)).To(Succeed())
	return cache
}

// CreateCache creates a Memcached named cache.
func CreateCache(namespace, spec string) *cachev1alpha1.Memcached {
	GinkgoHelper()
	cache := Cache(namespace, "cache", spec)
	Create(cache)
	return cache
}

// PatchSpec merges YAML into a cache's spec.
func PatchSpec(cache *cachev1alpha1.Memcached, spec string) {
	GinkgoHelper()
	Expect(TryPatchSpec(context.Background(), cache, spec)).To(Succeed())
}

// TryPatchSpec is PatchSpec for a change that may be refused. It leaves cache as the API server has it.
func TryPatchSpec(ctx context.Context, cache *cachev1alpha1.Memcached, spec string) error {
	encoded, err := yaml.YAMLToJSON([]byte(spec))
	if err != nil {
		return err
	}
	return API.Patch(ctx, cache, client.RawPatch(apitypes.MergePatchType, fmt.Appendf(nil, `{"spec": %s}`, encoded)))
}

// DeploymentOf names a cache's Deployment.
func DeploymentOf(cache *cachev1alpha1.Memcached) *appsv1.Deployment {
	return &appsv1.Deployment{ObjectMeta: Named(cache.Namespace, cache.Name)}
}

// ServiceOf names a cache's headless Service.
func ServiceOf(cache *cachev1alpha1.Memcached) *corev1.Service {
	return &corev1.Service{ObjectMeta: Named(cache.Namespace, cache.Name)}
}

// BudgetOf names a cache's disruption budget.
func BudgetOf(cache *cachev1alpha1.Memcached) *policyv1.PodDisruptionBudget {
	return &policyv1.PodDisruptionBudget{ObjectMeta: Named(cache.Namespace, cache.Name)}
}

// HaveCondition matches a cache whose status is current, and has a condition with these properties.
func HaveCondition(conditionType string, status metav1.ConditionStatus, properties ...types.GomegaMatcher) types.GomegaMatcher {
	return WithTransform(func(cache *cachev1alpha1.Memcached) (metav1.Condition, error) {
		condition := meta.FindStatusCondition(cache.Status.Conditions, conditionType)
		if condition == nil || cache.Status.ObservedGeneration != cache.Generation {
			return metav1.Condition{}, fmt.Errorf("no %s condition for generation %d in %+v", conditionType, cache.Generation, cache.Status)
		}
		return *condition, nil
	}, And(append(properties, WithTransform(func(c metav1.Condition) string {
		return fmt.Sprintf("%s (%s: %s)", c.Status, c.Reason, c.Message)
	}, HavePrefix(string(status))))...))
}

// BeReady matches a cache that runs as specified.
func BeReady() types.GomegaMatcher {
	return HaveCondition(cachev1alpha1.ConditionReady, metav1.ConditionTrue)
}

// BeApplied matches a cache whose current spec has been applied with no fault.
func BeApplied() types.GomegaMatcher {
	return And(HaveCondition(cachev1alpha1.ConditionDegraded, metav1.ConditionFalse),
		HaveField("Status.Conditions", Not(ContainElement(HaveField("Reason", cachev1alpha1.ReasonRetrying)))))
}

// BeDegraded matches a cache that is degraded for a reason, with each of the texts in its message.
func BeDegraded(reason string, texts ...string) types.GomegaMatcher {
	properties := []types.GomegaMatcher{HaveField("Reason", reason)}
	for _, text := range texts {
		properties = append(properties, HaveField("Message", ContainSubstring(text)))
	}
	return And(
		HaveCondition(cachev1alpha1.ConditionDegraded, metav1.ConditionTrue, properties...),
		HaveCondition(cachev1alpha1.ConditionReady, metav1.ConditionFalse))
}

// BeHeldUp matches a cache that a fault keeps from being ready, and that is not Degraded since the fault may pass.
func BeHeldUp(reason, text string) types.GomegaMatcher {
	return And(
		HaveCondition(cachev1alpha1.ConditionReady, metav1.ConditionFalse, HaveField("Reason", reason), HaveField("Message", ContainSubstring(text))),
		HaveCondition(cachev1alpha1.ConditionDegraded, metav1.ConditionFalse))
}

// EventsOf returns a function that lists a cache's events, as "Reason: note".
func EventsOf(cache *cachev1alpha1.Memcached) func() ([]string, error) {
	return func() ([]string, error) {
		var events eventsv1.EventList
		err := API.List(context.Background(), &events, client.InNamespace(cache.Namespace))
		var lines []string
		for _, event := range events.Items {
			if event.Regarding.UID == cache.UID {
				lines = append(lines, event.Reason+": "+event.Note)
			}
		}
		return lines, err
	}
}
