//go:build e2e && linux

package e2e_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = Describe("A cache that has lost its Memcached", func() {
	const spec = "{size: 2, stableAddresses: true, handover: {enabled: true}, networkPolicy: {}}"
	var original *cachev1alpha1.Memcached
	var addresses []string

	BeforeEach(func() {
		original = ready(newNamespace(), spec)
		addresses = servers(original, plain)
		plain.Fill(addresses[1], "kept", 100, 100)
	})

	It("is adopted with its items and addresses by the next of that name", func() {
		service := Get(&corev1.Service{ObjectMeta: Named(original.Namespace, "cache-member-1")})
		kubectl("delete", "--namespace", original.Namespace, "memcached/cache", "--cascade=orphan")
		cache := ready(original.Namespace, spec)
		Expect(cache.Status.Members).To(Equal(original.Status.Members))
		Expect(Get(service).Spec.ClusterIP).To(Equal(service.Spec.ClusterIP))

		By("handing over as before")
		pods := podsOf(cache)
		PatchSpec(cache, "threads: 2")
		awaitReplaced(cache, pods...)
		Expect(plain.Count(servers(cache, plain)[1], "kept", 0, 100, 100)).To(Equal(100))

		By("going with its new owner")
		Delete(cache)
		Eventually(ObjectsOf).WithArguments(cache).Should(BeEmpty())
	})

	It("is a cache of its own when it is restored into another namespace, pods and all", func(ctx context.Context) {
		backup := ObjectsOf(original)
		for _, pod := range podsOf(original) {
			backup = append(backup, pod)
		}
		var sets appsv1.ReplicaSetList
		Expect(API.List(ctx, &sets, client.InNamespace(original.Namespace))).To(Succeed())
		namespace := newNamespace()
		// Velero's order: pods and ReplicaSets come before Deployments.
		Restore(append(backup[len(backup)-2:len(backup):len(backup)], &sets.Items[0]), namespace)
		Restore(backup[:len(backup)-2], namespace)

		copied := servers(ready(namespace, spec), plain)
		Expect(copied).To(HaveEach(ContainSubstring(namespace)))
		// DNS may have cached the copied records for a moment.
		Eventually(plain.Count).WithArguments(copied[1], "kept", 0, 100, 100).Should(BeZero())
		store(plain.Client(copied[1]), "copy")
		Expect(plain.Ask(addresses[1], "get copy")).To(Equal("END"))
		Expect(plain.Count(addresses[1], "kept", 0, 100, 100)).To(Equal(100))
	})
})

var _ = It("The Ansible tutorial's Deployment is deleted once the cache has pods of its own", func() {
	cache, old := LeaveAnsibleObjects(newNamespace(), newImage)
	Eventually(IsGone(old)).Should(BeTrue())
	Expect(Get(DeploymentOf(cache)).Status.AvailableReplicas).To(BeEquivalentTo(2))
})
