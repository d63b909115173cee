//go:build e2e && linux

package e2e_test

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"syscall"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
)

// afterNoticing is how long a lost member may stay unserved once Kubernetes has noticed. With its default
// of 50 s for that, it makes 90 s.
const afterNoticing = 40 * time.Second

// memberOn returns the member that a node holds, and its pod.
func memberOn(cache *cachev1alpha1.Memcached, node string) (int, *corev1.Pod) {
	GinkgoHelper()
	for index := range Get(cache).Status.Members {
		if pod := podOfMember(cache, index); pod.Spec.NodeName == node {
			return index, pod
		}
	}
	Fail("no member is on node " + node)
	return 0, nil
}

// answers gives up soon, since a lost pod refuses nothing: it is silent.
func answers(address string) error {
	conn, err := (&net.Dialer{Timeout: 300 * time.Millisecond}).DialContext(context.Background(), "tcp", address)
	if err != nil {
		return err
	}
	defer conn.Close()
	return answersOn(conn)
}

func answersOn(conn net.Conn) error {
	_ = conn.SetDeadline(time.Now().Add(time.Second))
	if _, err := fmt.Fprint(conn, "version\r\n"); err != nil {
		return err
	}
	_, err := bufio.NewReader(conn).ReadString('\n')
	return err
}

var _ = Describe("A lost node", Serial, Label("nodes"), func() {
	var caches []*cachev1alpha1.Memcached
	// routed has a router and a member on each node.
	var routed *cachev1alpha1.Memcached

	BeforeEach(func() {
		routed = CreateCache(newNamespace(), "{size: 3, router: {replicas: 3}}")
		caches = []*cachev1alpha1.Memcached{
			CreateCache(newNamespace(), "{size: 3, stableAddresses: true, handover: {enabled: true}}"),
			CreateCache(newNamespace(), "{size: 3, stableAddresses: true}"),
		}
		for _, cache := range caches {
			Eventually(Live(cache)).Should(BeReady())
			for _, address := range servers(cache, plain) {
				plain.Fill(address, "kept", 10, 10)
			}
		}
		Eventually(Live(routed)).Should(BeReady())
	})

	It("costs only its own members, which are served again in time, even if it held the leader", func() {
		// An earlier spec may have left both managers on one node.
		reconfigureOperator(restarted)
		node := leaderPod().Spec.NodeName
		Expect(operatorPods()).To(ContainElement(HaveField("Spec.NodeName", Not(Equal(node)))))
		var lost []string
		for _, cache := range caches {
			index, _ := memberOn(cache, node)
			lost = append(lost, servers(cache, plain)[index])
		}

		memberOn(routed, node)
		Expect(routersOf(routed)).To(ContainElement(HaveField("Spec.NodeName", node)))
		load := overwrite(routed)

		crashNode(node)
		crashed := time.Now()
		for _, cache := range caches {
			Eventually(Live(cache)).Should(BeDegraded("NodeLost", "Node "+node))
			Eventually(EventsOf(cache)).Should(ContainElement(HavePrefix("NodeLost: Node " + node)))
		}
		AddReportEntry("reported after", time.Since(crashed))
		for i, address := range lost {
			Eventually(answers).WithArguments(address).Should(Succeed())
			AddReportEntry(fmt.Sprint("served again, with handover ", caches[i].Spec.Handover.Enabled), time.Since(crashed))
		}
		Expect(time.Since(crashed)).To(BeNumerically("<", nodeGracePeriod+afterNoticing))
		for _, cache := range caches {
			Eventually(Live(cache)).Should(BeReady())
			for _, address := range servers(cache, plain) {
				kept := 10
				if slices.Contains(lost, address) {
					kept = 0
				}
				Expect(plain.Count(address, "kept", 0, 10, 10)).To(Equal(kept))
			}
		}
		Eventually(Live(routed)).Should(BeReady())
		expectNothingStale(load)
	})

	It("has its replaced pod stopped within 5 s of coming back", Label("soak"), func(ctx context.Context) {
		cache := caches[0]
		index := slices.IndexFunc(podsOf(cache), func(pod *corev1.Pod) bool { return pod.Spec.NodeName != leaderPod().Spec.NodeName })
		node := podsOf(cache)[index].Spec.NodeName
		member, old := memberOn(cache, node)
		_, agentless := memberOn(caches[1], node)
		address := servers(cache, plain)[member]
		open, err := plain.Dial(ctx, "tcp", address)
		Expect(err).NotTo(HaveOccurred())
		defer open.Close()
		Expect(answersOn(open)).To(Succeed())

		load := overwrite(routed)

		cutNode(node)
		for _, cache := range append(caches, routed) {
			Eventually(Live(cache)).Should(BeDegraded("NodeLost"))
		}
		for _, cache := range caches {
			Eventually(Live(cache)).Should(BeReady())
		}
		Eventually(answers).WithArguments(address).Should(Succeed())
		store(plain.Client(address), "later")
		// The router that is cut off misses this move.
		change(routed, "size: 2")
		awaitHits(load)

		// cutNode's own undo would also wait for the kubelet.
		healed := time.Now()
		Run("hack/cluster.sh", "heal", node)
		// A stopped pod refuses connections only until its kubelet has removed it.
		Eventually(func() bool { return errors.Is(answers(addressOf(old)), syscall.ECONNREFUSED) || IsGone(old)() }).Should(BeTrue())
		AddReportEntry("stopped after", time.Since(healed))
		Expect(time.Since(healed)).To(BeNumerically("<", 5*time.Second))
		Expect(answersOn(open)).NotTo(Succeed())
		Eventually(answers).WithArguments(addressOf(agentless)).ShouldNot(Succeed())
		AddReportEntry("stopped by its kubelet, with no handover, after", time.Since(healed))
		Eventually(IsGone(old)).Should(BeTrue())
		expectStored(plain.Client(address), "later")
		expectNothingStale(load)
	})

	It("is not what an outage of the control plane is taken for", Label("soak"), func() {
		var pods []*corev1.Pod
		for _, cache := range caches {
			pods = append(pods, podsOf(cache)...)
		}
		resume := stopAPIServer()
		Consistently(plain.Ping, nodeGracePeriod+25*time.Second, time.Second).WithArguments(addressOf(pods[0])).Should(Succeed())
		resume()
		Consistently(func(g Gomega) {
			for _, pod := range pods {
				g.Expect(Get(pod).DeletionTimestamp).To(BeNil())
			}
		}, 30*time.Second, time.Second).Should(Succeed())
		for _, cache := range caches {
			change(cache, "service: {labels: {operator: back}}")
			for _, address := range servers(cache, plain) {
				Expect(plain.Count(address, "kept", 0, 10, 10)).To(Equal(10))
			}
		}
	})
})
