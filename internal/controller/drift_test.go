package controller_test

import (
	"context"
	"encoding/pem"
	"net/http/httptest"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	admissionv1 "k8s.io/api/admission/v1"
	registrationv1 "k8s.io/api/admissionregistration/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = Describe("Drift", Ordered, func() {
	var cache *cachev1alpha1.Memcached
	var running *runningOperator

	BeforeAll(func() {
		namespace := NewNamespace()
		running = startOperator(namespace)
		cache = applied(namespace, "{size: 3, podTemplate: {tolerations: [{key: a, operator: Exists}]}}")
	})
	container := func(deployment *appsv1.Deployment) *corev1.Container {
		return &deployment.Spec.Template.Spec.Containers[0]
	}

	DescribeTable("of the Deployment is repaired",
		func(edit func(*appsv1.Deployment)) {
			before := Get(DeploymentOf(cache))
			Edit(before, edit)
			Eventually(Live(before)).Should(And(HaveField("Spec", before.Spec), HaveField("Labels", before.Labels)))
		},
		Entry("replicas", func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(9)) }),
		Entry("the image", func(d *appsv1.Deployment) { container(d).Image = "other" }),
		Entry("an argument more", func(d *appsv1.Deployment) { container(d).Args = append(container(d).Args, "-v") }),
		Entry("a toleration more", func(d *appsv1.Deployment) {
			d.Spec.Template.Spec.Tolerations = append(d.Spec.Template.Spec.Tolerations, corev1.Toleration{Operator: "Exists"})
		}),
		Entry("a field removed", func(d *appsv1.Deployment) { container(d).SecurityContext.ReadOnlyRootFilesystem = nil }),
		Entry("its labels removed", func(d *appsv1.Deployment) { d.Labels = nil }),
		Entry("the strategy", func(d *appsv1.Deployment) { d.Spec.Strategy = appsv1.DeploymentStrategy{Type: "Recreate"} }),
		Entry("the port's number", func(d *appsv1.Deployment) { container(d).Ports[0].ContainerPort = 9 }),
		Entry("a probe's kind", func(d *appsv1.Deployment) {
			container(d).ReadinessProbe.ProbeHandler = corev1.ProbeHandler{Exec: &corev1.ExecAction{Command: []string{"true"}}}
		}),
	)

	DescribeTable("of the Service is repaired",
		func(edit func(*corev1.Service)) {
			before := Get(ServiceOf(cache))
			Edit(before, edit)
			Eventually(Live(before)).Should(HaveField("Spec", before.Spec))
		},
		Entry("a selector key more", func(s *corev1.Service) { s.Spec.Selector["other"] = "x" }),
		Entry("the port's number", func(s *corev1.Service) { s.Spec.Ports[0].Port = 9 }),
	)

	It("of the budget is repaired", func() {
		before := Get(BudgetOf(cache))
		Edit(before, func(budget *policyv1.PodDisruptionBudget) {
			budget.Spec.MaxUnavailable, budget.Spec.MinAvailable = nil, new(intstr.FromString("100%"))
		})
		Eventually(Live(before)).Should(HaveField("Spec", before.Spec))
		Eventually(EventsOf(cache)).Should(ContainElement(HavePrefix("Repaired: PodDisruptionBudget cache")))
	})

	It("of the owner reference is repaired", func() {
		before := Get(BudgetOf(cache))
		Edit(before, func(budget *policyv1.PodDisruptionBudget) { budget.OwnerReferences[0].BlockOwnerDeletion = new(false) })
		Eventually(Live(before)).Should(HaveField("OwnerReferences", before.OwnerReferences))
	})

	It("by deletion is repaired", func() {
		deployment, service, budget := Get(DeploymentOf(cache)), Get(ServiceOf(cache)), Get(BudgetOf(cache))
		Delete(deployment)
		Delete(service)
		Delete(budget)
		Expect(Get(deployment).Spec).To(Equal(deployment.Spec))
		Expect(Get(service).Spec).To(Equal(service.Spec))
		Expect(Get(budget).Spec).To(Equal(budget.Spec))
	})

	It("by addition is left alone, also through a change of the spec", func() {
		running.expectRest()
		writes := running.writes()
		Edit(DeploymentOf(cache), func(d *appsv1.Deployment) {
			d.Spec.Template.Annotations["kubectl.kubernetes.io/restartedAt"] = "now"
			d.Spec.Template.Spec.Containers = append(d.Spec.Template.Spec.Containers, corev1.Container{Name: "sidecar", Image: "sidecar"})
		})
		Consistently(running.writes).Should(Equal(writes))
		change(cache, "threads: 2")
		Expect(Get(DeploymentOf(cache)).Spec.Template).To(And(
			HaveField("Annotations", HaveKey("kubectl.kubernetes.io/restartedAt")), HaveField("Spec.Containers", HaveLen(2))))
	})
})

// stripManagedFields has a webhook remove them from the Deployments of a namespace.
func stripManagedFields(namespace string) {
	server := httptest.NewTLSServer(&admission.Webhook{Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
		return admission.Response{AdmissionResponse: admissionv1.AdmissionResponse{
			Allowed: true, PatchType: new(admissionv1.PatchTypeJSONPatch),
			Patch: []byte(`[{"op": "add", "path": "/metadata/managedFields", "value": []}]`),
		}}
	})})
	DeferCleanup(server.Close)
	configuration := &registrationv1.MutatingWebhookConfiguration{ObjectMeta: Named("", namespace), Webhooks: []registrationv1.MutatingWebhook{{
		Name: "strip.example.com", AdmissionReviewVersions: []string{"v1"}, SideEffects: new(registrationv1.SideEffectClassNone),
		ClientConfig: registrationv1.WebhookClientConfig{
			URL: &server.URL, CABundle: pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		},
		NamespaceSelector: &metav1.LabelSelector{MatchLabels: map[string]string{corev1.LabelMetadataName: namespace}},
		Rules: []registrationv1.RuleWithOperations{{
			Operations: []registrationv1.OperationType{registrationv1.Create, registrationv1.Update},
			Rule:       registrationv1.Rule{APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"}},
		}},
	}}}
	Create(configuration)
	DeferCleanup(func() { Delete(configuration) })
}

var _ = It("Drift is repaired behind a webhook that strips managedFields", func() {
	namespace := NewNamespace()
	stripManagedFields(namespace)
	startOperator(namespace)
	deployment := DeploymentOf(applied(namespace, "size: 3"))
	// The API server takes a moment to learn of a webhook.
	Eventually(func() []metav1.ManagedFieldsEntry {
		Delete(Get(deployment))
		return Get(deployment).ManagedFields
	}).Should(BeEmpty())

	Edit(deployment, func(d *appsv1.Deployment) { d.Spec.Replicas = new(int32(9)) })
	Eventually(Live(deployment)).Should(HaveField("Spec.Replicas", HaveValue(BeEquivalentTo(3))))
})
