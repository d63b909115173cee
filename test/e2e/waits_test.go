//go:build e2e && linux

package e2e_test

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

// With this timeout, a pod that waited for a successor in vain would outlast every spec.
const patientSpec = "{stableAddresses: true, handover: {enabled: true, timeout: 1h}}"

// refusalsDuring opens a connection every 20 ms, and returns the time from the first that fails to the last.
func refusalsDuring(service *corev1.Service, happen func()) time.Duration {
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	defer stop()
	var probes sync.WaitGroup
	var mutex sync.Mutex
	var failed []time.Time
	probes.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(20 * time.Millisecond) {
			probes.Go(func() {
				if began := time.Now(); answers(service.Spec.ClusterIP+":11211") != nil {
					mutex.Lock()
					defer mutex.Unlock()
					failed = append(failed, began)
				}
			})
		}
	})
	happen()
	stop()
	probes.Wait()
	if len(failed) == 0 {
		return 0
	}
	return slices.MaxFunc(failed, time.Time.Compare).Sub(slices.MinFunc(failed, time.Time.Compare))
}

var _ = Describe("A pod with handover", Label("handover"), func() {
	var cache *cachev1alpha1.Memcached
	var old *corev1.Pod
	var address string

	BeforeEach(func() {
		cache = ready(newNamespace(), patientSpec)
		old, address = podOfMember(cache, 0), servers(cache, plain)[0]
		plain.Fill(address, "kept", 100, 100)
	})
	expectWarm := func() {
		GinkgoHelper()
		awaitReplaced(cache, old)
		Expect(plain.Count(servers(cache, plain)[0], "kept", 0, 100, 100)).To(Equal(100))
	}

	It("neither waits nor is waited for when its Memcached is replaced", func() {
		file := filepath.Join(GinkgoT().TempDir(), "cache.yaml")
		Expect(os.WriteFile(file, []byte("{apiVersion: cache.example.com/v1alpha1, kind: Memcached, metadata: {name: cache}, spec: "+patientSpec+"}\n"), 0o600)).To(Succeed())
		began := time.Now()
		kubectl("replace", "--force", "--namespace", cache.Namespace, "--filename", file)
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Members", Not(ContainElement(HaveField("Pod", old.Name))))))
		Eventually(answers).WithArguments(Get(&corev1.Service{ObjectMeta: Named(cache.Namespace, "cache-member-0")}).Spec.ClusterIP + ":11211").Should(Succeed())
		AddReportEntry("served after", time.Since(began))
		Eventually(IsGone(old)).Should(BeTrue())
		AddReportEntry("old pod gone after", time.Since(began))
	})

	It("does not hold up the deletion of its namespace", func() {
		namespace, began := &corev1.Namespace{ObjectMeta: Named("", cache.Namespace)}, time.Now()
		Delete(namespace)
		Eventually(IsGone(namespace)).Should(BeTrue())
		AddReportEntry("deleted after", time.Since(began))
	})

	// That is all that a pod sees of a graceful node shutdown, or of its kubelet's eviction.
	It("hands over when it gets SIGTERM with no deletion", func() {
		signal(processIn(old, "agent"), syscall.SIGTERM)
		expectWarm()
	})

	It("keeps its member's Service while its successor cannot reach it, and the status says so", func() {
		firewall := func(action string) {
			inNetworkOf(processIn(old, "agent"), "iptables", action, "INPUT", "--protocol", "tcp", "--dport", "9151", "--syn", "--jump", "DROP")
		}
		firewall("--append")
		Delete(old)
		Eventually(func() *cachev1alpha1.Memcached {
			Expect(plain.Ping(address)).To(Succeed())
			return Get(cache)
		}).Should(HaveCondition("Ready", "False", HaveField("Message", ContainSubstring("cannot reach it: allow port 9151"))))
		Consistently(plain.Ping).WithArguments(address).Should(Succeed())
		AddReportEntry("refused for", refusalsDuring(Get(&corev1.Service{ObjectMeta: Named(cache.Namespace, "cache-member-0")}), func() {
			firewall("--delete")
			expectWarm()
		}))
	})

	It("is neither an endpoint nor counted as ready while it is a spare", func(ctx context.Context) {
		PatchSpec(cache, "{threads: 2, rollout: {minReadySeconds: 3600}}")
		Eventually(Live(DeploymentOf(cache))).Should(HaveField("Status.ReadyReplicas", int32(2)))
		Consistently(func(g Gomega) {
			g.Expect(Get(cache).Status.ReadyReplicas).To(BeEquivalentTo(1))
			var list discoveryv1.EndpointSliceList
			g.Expect(API.List(ctx, &list, client.InNamespace(cache.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: "cache"})).To(Succeed())
			g.Expect(list.Items).To(ConsistOf(HaveField("Endpoints", ConsistOf(HaveField("TargetRef.Name", old.Name)))))
		}).Should(Succeed())
		PatchSpec(cache, "rollout: null")
		expectWarm()
	})
})
