package harness

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	networkingv1 "k8s.io/api/networking/v1"
	policyv1 "k8s.io/api/policy/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// ObjectsOf returns what the operator has applied for a cache, whoever owns it now.
func ObjectsOf(cache *cachev1alpha1.Memcached) (objects []client.Object) {
	GinkgoHelper()
	for _, list := range []client.ObjectList{
		&corev1.SecretList{}, &corev1.ConfigMapList{}, &corev1.EndpointsList{}, &corev1.ServiceList{},
		&appsv1.DeploymentList{}, &policyv1.PodDisruptionBudgetList{}, &discoveryv1.EndpointSliceList{}, &networkingv1.NetworkPolicyList{},
	} {
		Expect(API.List(context.Background(), list, client.InNamespace(cache.Namespace), client.MatchingLabels{cachev1alpha1.CacheLabel: cache.Name})).To(Succeed())
		Expect(meta.EachListItem(list, func(item runtime.Object) error {
			// Kubernetes makes endpoints of its own, with their Service's labels.
			if object := item.(client.Object); object.GetAnnotations()["cache.example.com/applied"] != "" {
				objects = append(objects, object)
			}
			return nil
		})).To(Succeed())
	}
	return objects
}

// Restore creates copies of objects as Velero does: with new UIDs and cluster IPs, and no owner references.
func Restore(objects []client.Object, namespace string) {
	GinkgoHelper()
	for _, object := range objects {
		object = object.DeepCopyObject().(client.Object)
		*object.(metav1.ObjectMetaAccessor).GetObjectMeta().(*metav1.ObjectMeta) = metav1.ObjectMeta{
			Namespace: namespace, Name: object.GetName(), Labels: object.GetLabels(), Annotations: object.GetAnnotations(),
		}
		switch object := object.(type) {
		case *corev1.Service:
			if object.Spec.ClusterIP != corev1.ClusterIPNone {
				object.Spec.ClusterIP, object.Spec.ClusterIPs = "", nil
			}
		case *corev1.Pod:
			// The API server refuses a copy of a pod that has matchLabelKeys. One of revision 1 has none.
			object.Spec.NodeName, object.Spec.Affinity, object.Spec.TopologySpreadConstraints = "", nil, nil
		}
		Expect(API.Create(context.Background(), object, client.FieldOwner("velero-server"))).To(Succeed())
	}
}
