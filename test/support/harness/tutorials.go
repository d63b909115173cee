package harness

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
)

// TutorialSelectors gives, for each tutorial operator, the selector of the Deployment that it makes.
var TutorialSelectors = map[string]func(name string) map[string]string{
	"the first SDK tutorial": func(name string) map[string]string {
		return map[string]string{"app": "memcached", "memcached_cr": name}
	},
	"the Kubebuilder book": func(string) map[string]string {
		return map[string]string{"app.kubernetes.io/name": "project"}
	},
	"the SDK's sample": func(string) map[string]string {
		return map[string]string{
			"app.kubernetes.io/name":       "memcached-operator",
			"app.kubernetes.io/managed-by": "MemcachedController",
			"app.kubernetes.io/version":    "1.4.36-alpine",
		}
	},
}

// LeaveTutorialObjects creates a resource of size 2 and its Deployment, as a tutorial operator leaves them.
func LeaveTutorialObjects(namespace, name, image string, selector map[string]string) (*cachev1alpha1.Memcached, *appsv1.Deployment) {
	GinkgoHelper()
	cache := Cache(namespace, name, "size: 2")
	cache.Finalizers = []string{cachev1alpha1.Finalizer}
	Create(cache)
	deployment := DeploymentOf(cache)
	deployment.OwnerReferences = []metav1.OwnerReference{
		*metav1.NewControllerRef(cache, cachev1alpha1.GroupVersion.WithKind(cachev1alpha1.Kind)),
	}
	deployment.Spec = tutorialSpec(image, selector)
	Expect(API.Create(context.Background(), deployment, client.FieldOwner("manager"))).To(Succeed())
	return cache, deployment
}

// LeaveAnsibleObjects does the same for the Ansible tutorial, whose Deployment has another name and no controller.
func LeaveAnsibleObjects(namespace, image string) (*cachev1alpha1.Memcached, *appsv1.Deployment) {
	GinkgoHelper()
	cache := CreateCache(namespace, "size: 2")
	deployment := &appsv1.Deployment{ObjectMeta: Named(namespace, cache.Name+"-memcached"), Spec: tutorialSpec(image, map[string]string{"app": "memcached"})}
	deployment.OwnerReferences = []metav1.OwnerReference{
		{APIVersion: cachev1alpha1.GroupVersion.String(), Kind: cachev1alpha1.Kind, Name: cache.Name, UID: cache.UID},
	}
	Create(deployment)
	return cache, deployment
}

func tutorialSpec(image string, selector map[string]string) appsv1.DeploymentSpec {
	return appsv1.DeploymentSpec{
		Replicas: new(int32(2)),
		Selector: &metav1.LabelSelector{MatchLabels: selector},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: selector},
			Spec: corev1.PodSpec{
				SecurityContext: &corev1.PodSecurityContext{
					RunAsNonRoot:   new(true),
					SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
				},
				Containers: []corev1.Container{{
					Name:    "memcached",
					Image:   image,
					Command: []string{"memcached", "-m=64", "-o", "modern", "-v"},
					Ports:   []corev1.ContainerPort{{Name: "memcached", ContainerPort: 11211}},
					SecurityContext: &corev1.SecurityContext{
						RunAsUser:                new(int64(1001)),
						AllowPrivilegeEscalation: new(false),
						Capabilities:             &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
					},
				}},
			},
		},
	}
}
