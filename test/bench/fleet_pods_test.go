//go:build bench

package bench_test

import (
	"context"
	"fmt"
	"runtime"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/controller/podlinks"
	"github.com/example/memcached-operator/test/support/agentpod"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// addPods gives each Deployment its pods, with the status that a kubelet would write. Nothing runs them.
func (f *fleet) addPods(ctx context.Context) {
	var deployments appsv1.DeploymentList
	Expect(API.List(ctx, &deployments)).To(Succeed())
	for replica := range 3 {
		inParallel(len(deployments.Items), func(i int) error {
			deployment := deployments.Items[i].DeepCopy()
			pod := &corev1.Pod{ObjectMeta: deployment.Spec.Template.ObjectMeta, Spec: deployment.Spec.Template.Spec}
			pod.Namespace, pod.Name, pod.Spec.NodeName = deployment.Namespace, fmt.Sprint(deployment.Name, "-hash-", replica), "node"
			pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey] = "hash"
			pod.OwnerReferences = []metav1.OwnerReference{{APIVersion: "apps/v1", Kind: "ReplicaSet", Name: deployment.Name + "-hash", UID: deployment.UID, Controller: new(true)}}
			if err := API.Create(ctx, pod); err != nil {
				return err
			}
			now, container := metav1.Now(), pod.Spec.Containers[0]
			pod.Status.Phase, pod.Status.PodIP = corev1.PodRunning, "192.0.2.1"
			for _, kind := range []corev1.PodConditionType{corev1.PodScheduled, corev1.PodReadyToStartContainers, corev1.PodInitialized, corev1.ContainersReady, corev1.PodReady} {
				pod.Status.Conditions = append(pod.Status.Conditions, corev1.PodCondition{Type: kind, Status: corev1.ConditionTrue, LastTransitionTime: now})
			}
			pod.Status.ContainerStatuses = []corev1.ContainerStatus{{
				Name: container.Name, Image: container.Image, Ready: true, Started: new(true),
				State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{StartedAt: now}},
			}}
			return API.Status().Update(ctx, pod)
		})
	}
}

var _ = It("fleet: a control connection takes this much of the operator's memory", func(ctx context.Context) {
	const count = 2000
	routerpod.Program = agentpod.BuildCommand("router", false)
	cache := routerpod.NewCache()
	router := cache.NewRouter().Start()
	inUse := func() float64 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		return float64(stats.HeapInuse + stats.StackInuse)
	}
	before, links := inUse(), podlinks.New(ctx, func(types.NamespacedName) {})
	for i := range count {
		name := types.NamespacedName{Name: fmt.Sprint(i)}
		links.Sync(name, cache.Keys, []podlinks.Pod{{UID: types.UID(router.UID()), Address: router.At(contract.ControlPort)}})
		Eventually(func() int {
			reports, _ := links.Reports(name)
			return len(reports)
		}, time.Minute).Should(Equal(1))
	}
	fmt.Printf("\nA control connection: %.0f KiB\n", (inUse()-before)/count/1024)
})
