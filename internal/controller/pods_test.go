package controller_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

// startPod stands in for a ReplicaSet and a kubelet, which this suite lacks.
func startPod(cache *cachev1alpha1.Memcached, name string) *corev1.Pod {
	GinkgoHelper()
	template := Get(DeploymentOf(cache)).Spec.Template
	pod := &corev1.Pod{ObjectMeta: template.ObjectMeta, Spec: template.Spec}
	pod.Namespace, pod.Name = cache.Namespace, name
	pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "hash"
	pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: cache.Name + "-hash", UID: "set", Controller: new(true)}}
	Create(pod)
	pod.Status = corev1.PodStatus{
		Phase: corev1.PodRunning, PodIP: "127.0.0.1",
		ContainerStatuses: []corev1.ContainerStatus{{Name: cachev1alpha1.ContainerName, Ready: true}},
	}
	Expect(API.Status().Update(context.Background(), pod)).To(Succeed())
	return pod
}
