//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"syscall"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/table"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/history"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

func routersOf(cache *cachev1alpha1.Memcached) (routers []*corev1.Pod) {
	GinkgoHelper()
	var pods corev1.PodList
	Expect(API.List(context.Background(), &pods, client.InNamespace(cache.Namespace),
		client.MatchingLabels{cachev1alpha1.ComponentLabel: cachev1alpha1.RouterComponent})).To(Succeed())
	for i := range pods.Items {
		if pods.Items[i].DeletionTimestamp == nil {
			routers = append(routers, &pods.Items[i])
		}
	}
	return routers
}

func storedTable(cache *cachev1alpha1.Memcached) []byte {
	GinkgoHelper()
	return []byte(Get(&corev1.ConfigMap{ObjectMeta: Named(cache.Namespace, "cache-table")}).Data["table"])
}

func tableOf(cache *cachev1alpha1.Memcached) (stored *table.Table) {
	GinkgoHelper()
	Eventually(func() (err error) {
		stored, err = table.Decode(storedTable(cache))
		return err
	}).Should(Succeed())
	return stored
}

// overwrite has clients use the cache's address, and each router's own, as a connection that stays open does.
func overwrite(cache *cachev1alpha1.Memcached) *history.Overwrites {
	GinkgoHelper()
	addresses := servers(cache, plain)
	for _, router := range routersOf(cache) {
		addresses = append(addresses, addressOf(router))
	}
	load := history.StartOverwrites(plain, addresses...)
	awaitHits(load)
	return load
}

func awaitHits(load *history.Overwrites) {
	GinkgoHelper()
	Eventually(load.Tally).Should(HaveField("Hits", BeNumerically(">", load.Tally().Hits+300)))
}

func expectNothingStale(load *history.Overwrites) history.Tally {
	GinkgoHelper()
	awaitHits(load)
	tally := load.Stop()
	AddReportEntry("clients", fmt.Sprintf("%d writes acknowledged, %d hits, %d requests failed", tally.Acknowledged, tally.Hits, tally.Failed))
	Expect(tally.Stale).To(BeEmpty())
	return tally
}

func restartsOf(pod *corev1.Pod) int32 {
	return Get(pod).Status.ContainerStatuses[0].RestartCount
}

var _ = Describe("A routed cache", Label("router"), func() {
	It("tells how each move went, and replaces no router for one", func() {
		cache := ready(newNamespace(), "{size: 2, router: {replicas: 2}, networkPolicy: {}, metrics: {enabled: true}}")
		address, routers := servers(cache, plain)[0], routersOf(cache)
		Expect(cache.Status).To(And(HaveField("Endpoints", ConsistOf(address)), HaveField("Router.ReadyReplicas", int32(2))))
		plain.Fill(address, "spread", 3000, 10)
		first := podOfMember(cache, 0)

		change(cache, "size: 3")
		Expect(Get(cache).Status.Router).To(And(HaveField("Move", BeNil()), HaveField("LastMove", And(
			HaveField("Result", "warm"), HaveField("Items", BeNumerically("~", 1000, 100)), HaveField("Members", []int32{0, 1, 2})))))
		Eventually(EventsOf(cache)).Should(ContainElement(HavePrefix("MoveWarm: Going from 2 members to 3 moved")))
		// A cache whose first pods start apart has moved before.
		Expect(metricsOf(routers[0])).To(MatchRegexp(`memcached_router_moves_total\{result="warm"\} [12]\n`))

		By("keeping the lowest member, and saying what did not fit")
		plain.Fill(address, "large", 9000, 10_000)
		change(cache, "size: 1")
		Expect(podOfMember(cache, 0).UID).To(Equal(first.UID))
		Eventually(EventsOf(cache)).Should(ContainElement(And(HavePrefix("MovePartial: "), ContainSubstring("did not fit"))))

		change(cache, "router: {replicas: 3}")
		Expect(routersOf(cache)).To(And(HaveLen(3), ContainElements(HaveField("UID", routers[0].UID), HaveField("UID", routers[1].UID))))
	})

	It("gives no replaced value when a member is killed or hangs, or the routers are replaced", func() {
		cache := ready(newNamespace(), "{size: 2, router: {perNode: false, service: {type: NodePort}}}")
		service := Get(ServiceOf(cache))
		Eventually(plain.Ping).WithArguments(fmt.Sprint(routersOf(cache)[0].Status.HostIP, ":", service.Spec.Ports[0].NodePort)).Should(Succeed())
		load := overwrite(cache)

		hung := processIn(podOfMember(cache, 0), "memcached")
		signal(hung, syscall.SIGSTOP)
		Eventually(load.Tally).Should(HaveField("Failed", BeNumerically(">", 100)))
		awaitHits(load)
		signal(hung, syscall.SIGCONT)
		awaitHits(load)

		killed := podOfMember(cache, 1)
		signal(processIn(killed, "memcached"), syscall.SIGKILL)
		Eventually(restartsOf).WithArguments(killed).ShouldNot(BeZero())
		Eventually(Live(cache)).Should(BeReady())

		routers := routersOf(cache)
		change(cache, "router: {maxConnections: 5000}")
		Expect(routersOf(cache)).NotTo(ContainElement(HaveField("UID", routers[0].UID)))
		expectNothingStale(load)
	})

	It("admits no stranger to a router or a member, with a login and client certificates", func() {
		secrets := secure(newNamespace())
		cache := ready(secrets.namespace, "{size: 2, router: {}, metrics: {enabled: true}, "+securedSpec+"}")
		access := secrets.access()
		address := servers(cache, access)[0]
		store(access.Client(address), "key")
		Expect(metricsOf(routersOf(cache)[0])).To(ContainSubstring("memcached_router_"))
		Expect(metricsOf(podOfMember(cache, 0))).To(ContainSubstring("memcached_up 1"))

		for name, refused := range map[string]realmemcached.Access{
			"plaintext":             {Login: access.Login},
			"no certificate":        secrets.as(nil, access.Login),
			"a foreign certificate": secrets.as(pki.NewAuthority().Issue(), access.Login),
			"a wrong password":      secrets.as(secrets.clients.Issue(), "app wrong"),
			"no login":              secrets.as(secrets.clients.Issue(), ""),
		} {
			Expect(refused.Ping(address)).NotTo(Succeed(), name)
		}
		trusting := secrets.access()
		trusting.TLS.InsecureSkipVerify = true
		for _, member := range podsOf(cache) {
			for _, refused := range []realmemcached.Access{plain, {TLS: trusting.TLS}, trusting} {
				Expect(refused.Ping(addressOf(member))).NotTo(Succeed())
			}
		}

		By("taking new Secrets with no restart, a removed CA too")
		routers, next := routersOf(cache), pki.NewAuthority()
		SetSecret(secrets.namespace, "clients", pki.Bundle(next))
		SetSecret(secrets.namespace, "login", pki.Login("app", "second"))
		change(cache, "service: {labels: {poke: a}}")
		for _, router := range routers {
			Eventually(secrets.as(next.Issue(), "app second").Ping).WithArguments(addressOf(router)).Should(Succeed())
			Eventually(access.Ping).WithArguments(addressOf(router)).ShouldNot(Succeed())
		}
		expectStored(secrets.as(next.Issue(), "app second").Client(address), "key")
	})

	It("gives no replaced value when a router and the operator are killed in a move", Serial, func() {
		cache := ready(newNamespace(), "{size: 2, router: {replicas: 3}}")
		load, routers := overwrite(cache), routersOf(cache)
		awaitHeld, release := holdMoves(cache, routers[2])
		PatchSpec(cache, "size: 3")
		awaitHeld()
		operatorKiller()()
		signal(processIn(routers[1], "router"), syscall.SIGKILL)
		Eventually(restartsOf).WithArguments(routers[1]).ShouldNot(BeZero())
		release()
		Eventually(Live(cache)).Should(And(BeReady(), HaveField("Status.Members", HaveLen(3))))
		expectNothingStale(load)

		By("serving with no operator, also from a router whose container restarts")
		address := addressOf(routers[0])
		store(plain.Client(address), "kept")
		stopOperator()
		restarts := restartsOf(routers[0])
		signal(processIn(routers[0], "router"), syscall.SIGKILL)
		Eventually(restartsOf).WithArguments(routers[0]).Should(BeNumerically(">", restarts))
		Eventually(plain.Ask).WithArguments(address, "mg kept").Should(Equal("HD"))
	})
})

var _ = It("The check for replaced values fails clients that scatter their keys", func() {
	pods := podsOf(ready(newNamespace(), "size: 2"))
	Eventually(history.StartOverwrites(plain, addressOf(pods[0]), addressOf(pods[1])).Tally).Should(HaveField("Stale", Not(BeEmpty())))
})
