//go:build e2e && linux

package e2e_test

import (
	"context"
	"strings"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	coordinationv1 "k8s.io/api/coordination/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/example/memcached-operator/internal/manager/election"
	. "github.com/example/memcached-operator/test/support/harness"
)

var (
	operatorDeployment = &appsv1.Deployment{ObjectMeta: Named(OperatorNamespace, OperatorName)}
	leaderLock         = &corev1.ConfigMap{ObjectMeta: Named(OperatorNamespace, election.LockName)}
)

func operatorPods() []corev1.Pod {
	var pods corev1.PodList
	Expect(API.List(context.Background(), &pods, client.InNamespace(OperatorNamespace))).To(Succeed())
	return pods.Items
}

// leaderPod waits for a leader that is not leaving: the lock names its last holder until a standby or the
// garbage collector removes it.
func leaderPod() *corev1.Pod {
	GinkgoHelper()
	var leader *corev1.Pod
	Eventually(func(g Gomega) {
		lock, err := Live(leaderLock)()
		g.Expect(err).NotTo(HaveOccurred())
		leader, err = Live(&corev1.Pod{ObjectMeta: Named(OperatorNamespace, lock.OwnerReferences[0].Name)})()
		g.Expect(err).NotTo(HaveOccurred())
		g.Expect(leader.DeletionTimestamp).To(BeNil())
	}).Should(Succeed())
	return leader
}

// awaitOperatorRollout waits until the operator's old pods are gone.
func awaitOperatorRollout() {
	GinkgoHelper()
	kubectl("rollout", "status", "--namespace", OperatorNamespace, "deployment/"+OperatorName, "--timeout", "2m")
	Eventually(operatorPods).Should(HaveLen(int(*Get(operatorDeployment).Spec.Replicas)))
}

// reconfigureOperator changes the operator's Deployment until undo is called or the spec ends.
func reconfigureOperator(edit func(*appsv1.DeploymentSpec)) (undo func()) {
	GinkgoHelper()
	Expect(CurrentSpecReport().IsSerial).To(BeTrue(), "a spec that changes the operator must be Serial")
	roll := func(edit func(*appsv1.DeploymentSpec)) {
		Edit(operatorDeployment, func(deployment *appsv1.Deployment) { edit(&deployment.Spec) })
		awaitOperatorRollout()
	}
	original := Get(operatorDeployment).Spec
	undo = sync.OnceFunc(func() { roll(func(spec *appsv1.DeploymentSpec) { *spec = original }) })
	DeferCleanup(undo)
	roll(edit)
	return undo
}

// spreadOperator returns when its two replicas run on different nodes, and the standby has had time to connect.
func spreadOperator() {
	GinkgoHelper()
	awaitOperatorRollout()
	for pods := operatorPods(); pods[0].Spec.NodeName == pods[1].Spec.NodeName; pods = operatorPods() {
		Delete(&pods[0])
		Eventually(IsGone(&pods[0])).Should(BeTrue())
		awaitOperatorRollout()
	}
	time.Sleep(3 * time.Second)
}

func stopOperator() (restart func()) {
	GinkgoHelper()
	return reconfigureOperator(func(spec *appsv1.DeploymentSpec) { spec.Replicas = new(int32(0)) })
}

// restarted replaces the operator's pods, as kubectl rollout restart does.
func restarted(spec *appsv1.DeploymentSpec) {
	metav1.SetMetaDataAnnotation(&spec.Template.ObjectMeta, "kubectl.kubernetes.io/restartedAt", time.Now().Format(time.RFC3339Nano))
}

func withEnv(name, value string) func(*appsv1.DeploymentSpec) {
	return func(spec *appsv1.DeploymentSpec) {
		env := spec.Template.Spec.Containers[0].Env
		for i := range env {
			if env[i].Name == name {
				env[i].Value = value
			}
		}
	}
}

var _ = Describe("The operator", Serial, func() {
	It("serves two watched namespaces and ignores a third", func() {
		first, second, third := newNamespace(), newNamespace(), newNamespace()
		reconfigureOperator(withEnv("WATCH_NAMESPACE", first+", "+second+","))
		ignored := CreateCache(third, "{}")
		ready(first, "{}")
		ready(second, "{}")
		Consistently(IsGone(DeploymentOf(ignored))).Should(BeTrue())
	})

	It("is updated by a rollout that restarts no cache, even with a new default image", func() {
		cache := ready(newNamespace(), "{}")
		pod, leader := podsOf(cache)[0], leaderPod()
		store(clientOf(pod), "kept")
		reconfigureOperator(withEnv("RELATED_IMAGE_MEMCACHED", "localhost/memcached:next"))
		change(cache, "size: 2")
		Expect(leaderPod().Name).NotTo(Equal(leader.Name))
		Expect(Get(cache)).To(HaveCondition("UpdateAvailable", "True", HaveField("Message", ContainSubstring("localhost/memcached:next"))))
		expectStored(clientOf(pod), "kept")
	})

	Describe("with a standby", func() {
		BeforeEach(func() { reconfigureOperator(func(spec *appsv1.DeploymentSpec) { spec.Replicas = new(int32(2)) }) })

		It("acts again within 10 s of its leader's deletion", func() {
			cache := ready(newNamespace(), "{}")
			leader, deleted := leaderPod(), time.Now()
			Delete(leader)
			Expect(leaderPod().Name).NotTo(Equal(leader.Name))
			PatchSpec(cache, "size: 0")
			Eventually(Live(cache)).Should(BeApplied())
			AddReportEntry("takeover", time.Since(deleted))
			Expect(time.Since(deleted)).To(BeNumerically("<", 10*time.Second))
		})

		It("stops a leader whose lock is deleted", func() {
			leader := leaderPod()
			Delete(leaderLock)
			Eventually(Live(leader)).Should(HaveField("Status.ContainerStatuses", ConsistOf(HaveField("RestartCount", BeNumerically(">", 0)))))
			ready(newNamespace(), "{}")
		})
	})

	It("elects by lease when asked to", func() {
		reconfigureOperator(func(spec *appsv1.DeploymentSpec) {
			manager := &spec.Template.Spec.Containers[0]
			manager.Args = append(manager.Args, "--leader-election-mode=lease")
		})
		ready(newNamespace(), "{}")
		lease := Get(&coordinationv1.Lease{ObjectMeta: Named(OperatorNamespace, election.LockName)})
		Expect(lease.Spec.HolderIdentity).To(HaveValue(WithTransform(func(holder string) string {
			pod, _, _ := strings.Cut(holder, "_")
			return pod
		}, BeElementOf(strings.Fields(kubectl("get", "pods", "--namespace", OperatorNamespace, "--output", "jsonpath={.items[*].metadata.name}"))))))
	})
})
