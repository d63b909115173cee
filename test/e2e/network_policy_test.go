//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"net"
	"os/exec"
	"strconv"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/pki"
)

// Every other spec runs under its cache's policy too. These tell who gets in.

func namespacePeer(namespace string) string {
	return fmt.Sprintf("{namespaceSelector: {matchLabels: {%s: %s}}}", corev1.LabelMetadataName, namespace)
}

// visitor is a pod from whose network a spec dials.
type visitor int

func newVisitor(namespace string) visitor {
	GinkgoHelper()
	cache := Cache(namespace, "visitor", "{}")
	Create(cache)
	Eventually(Live(cache)).Should(BeReady())
	return visitor(processIn(podsOf(cache)[0], "memcached"))
}

func (v visitor) reaches(host string, port int) bool {
	return exec.CommandContext(context.Background(), "nsenter", "--target", strconv.Itoa(int(v)), "--net",
		"timeout", "2", "bash", "-c", `exec 3<>"/dev/tcp/$0/$1"`, host, strconv.Itoa(port)).Run() == nil
}

// portsOf returns a function that lists those of a pod which let the visitor in.
func (v visitor) portsOf(pod *corev1.Pod) func() []int {
	return func() (open []int) {
		for _, port := range []int{11211, 9150, 9151} {
			if v.reaches(pod.Status.PodIP, port) {
				open = append(open, port)
			}
		}
		return open
	}
}

var _ = Describe("A cache's NetworkPolicy", Label("policy"), func() {
	It("admits its namespace and scrapes by default, and then whom the spec says", func() {
		own, other := NewNamespace(), NewNamespace()
		cache := CreateCache(own, "{size: 1, router: {replicas: 1}, metrics: {enabled: true}}")
		neighbour, stranger := newVisitor(own), newVisitor(other)
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Conditions", Not(ContainElement(HaveField("Type", "Open"))))))
		router, member, address := routersOf(cache)[0], podOfMember(cache, 0), Get(ServiceOf(cache)).Spec.ClusterIP
		Eventually(neighbour.reaches).WithArguments(address, 11211).Should(BeTrue())
		for _, pod := range []*corev1.Pod{router, member} {
			Eventually(stranger.portsOf(pod)).Should(ConsistOf(9150))
		}
		Expect(stranger.reaches(address, 11211)).To(BeFalse())
		Expect(plain.Ping(addressOf(router))).NotTo(Succeed(), "from outside the cluster")

		By("a node port")
		change(cache, "router: {service: {type: NodePort}}")
		Expect(Get(cache)).To(HaveCondition("Open", "True", HaveField("Reason", "ServiceExposed")))
		nodePort := strconv.Itoa(int(Get(ServiceOf(cache)).Spec.Ports[0].NodePort))
		for _, node := range workers() {
			Eventually(plain.Ping).WithArguments(net.JoinHostPort(node.Status.Addresses[0].Address, nodePort)).Should(Succeed())
		}
		Expect(stranger.portsOf(member)()).To(ConsistOf(9150))

		By("a list")
		change(cache, "{router: {service: null}, networkPolicy: {allowFrom: ["+namespacePeer(other)+"]}}")
		Eventually(stranger.portsOf(router)).Should(ConsistOf(11211))
		Eventually(stranger.portsOf(member)).Should(BeEmpty())
		Eventually(neighbour.portsOf(router)).Should(BeEmpty())

		By("no policy")
		change(cache, "networkPolicy: {enabled: false, allowFrom: null}")
		Expect(Get(cache)).To(HaveCondition("Open", "True", HaveField("Reason", "PolicyDisabled")))
		Eventually(stranger.portsOf(member)).Should(ConsistOf(11211, 9150, 9151))

		By("closing it while a missing Secret holds the spec back")
		PatchSpec(cache, "{auth: {secretName: missing}, containerPort: 11000, networkPolicy: {allowFrom: [{podSelector: {}}], enabled: true}}")
		Eventually(stranger.portsOf(router)).Should(ConsistOf(9150))
		Eventually(stranger.portsOf(member)).Should(ConsistOf(9150))
		Expect(neighbour.reaches(address, 11211)).To(BeTrue())
		Eventually(Live(cache)).Should(And(BeDegraded("InvalidSecret"), HaveField("Status.Conditions", Not(ContainElement(HaveField("Type", "Open"))))))

		By("admitting new clients only once the login is asked for")
		SetSecret(own, "login", pki.Login("app", "secret"))
		PatchSpec(cache, "{auth: {secretName: login}, containerPort: null, router: {podTemplate: {nodeSelector: {pool: none}}}, "+
			"networkPolicy: {allowFrom: ["+namespacePeer(other)+"]}}")
		Eventually(Live(cache)).Should(BeApplied())
		Eventually(Live(cache)).Should(HaveCondition("Ready", "False", HaveField("Message", ContainSubstring("New clients are admitted once"))))
		Eventually(neighbour.reaches).WithArguments(address, 11211).Should(BeFalse(), "those who were taken off the list do not wait")
		Consistently(stranger.reaches, "5s").WithArguments(address, 11211).Should(BeFalse())
		change(cache, "router: {podTemplate: null}")
		Eventually(stranger.reaches).WithArguments(address, 11211).Should(BeTrue())
		Expect(routersOf(cache)).NotTo(ContainElement(HaveField("Name", router.Name)))
	})

	It("keeps other namespaces from a plain cache", func() {
		own := NewNamespace()
		cache := CreateCache(own, "{}")
		neighbour, stranger := newVisitor(own), newVisitor(NewNamespace())
		Eventually(Live(cache)).Should(BeReady())
		Eventually(stranger.portsOf(podsOf(cache)[0])).Should(BeEmpty())
		Eventually(neighbour.portsOf(podsOf(cache)[0])).Should(ConsistOf(11211))
	})

	DescribeTable("of the user's, which keeps the routers from a new pod, turns the move back until it is gone:", func(blocked, allowed int) {
		cache := ready(newNamespace(), "{size: 1, router: {replicas: 1}}")
		address, old := servers(cache, plain)[0], podOfMember(cache, 0)
		plain.Fill(address, "kept", 1000, 10)
		counters := history.StartCounters(plain, 5*time.Millisecond, address)

		policy := &networkingv1.NetworkPolicy{ObjectMeta: Named(cache.Namespace, "old-pod-only")}
		Expect(yaml.UnmarshalStrict(fmt.Appendf(nil, `{policyTypes: [Egress], egress: [{to: [{ipBlock: {cidr: %s/32}}]}, {ports: [{port: %d}]}]}`,
			old.Status.PodIP, allowed), &policy.Spec)).To(Succeed())
		policy.Spec.PodSelector = metav1.LabelSelector{MatchLabels: map[string]string{cachev1alpha1.ComponentLabel: cachev1alpha1.RouterComponent}}
		Create(policy)
		evict(old)
		port := fmt.Sprint("port ", blocked, " of pod")
		Eventually(Live(cache)).Should(And(
			HaveCondition("Ready", "False", HaveField("Message", And(ContainSubstring("turned back"), ContainSubstring(port)))),
			HaveField("Status.Router.LastMove.Why", ContainSubstring(port)), HaveField("Status.Members", ConsistOf(HaveField("Pod", old.Name)))))

		Delete(policy)
		awaitReplaced(cache, old)
		Expect(counters.Check()).To(Succeed())
		Expect(plain.Count(address, "kept", 0, 1000, 10)).To(Equal(1000))
	},
		Entry("the agent's port", 9151, 11211),
		Entry("the cache port", Label("soak"), 11211, 9151),
	)
})
