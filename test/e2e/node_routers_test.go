//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"net"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = Describe("A router on every node", Label("router"), func() {
	var cache *cachev1alpha1.Memcached
	var address string
	start := func(spec string) {
		GinkgoHelper()
		cache = ready(newNamespace(), spec)
		address = Get(ServiceOf(cache)).Spec.ClusterIP + ":11211"
		Eventually(plain.Ping).WithArguments(address).Should(Succeed())
	}
	// hold opens a connection from the control plane, which has no router.
	hold := func(ctx context.Context) (conn net.Conn) {
		GinkgoHelper()
		Eventually(func() (err error) {
			if conn, err = plain.Dial(ctx, "tcp", address); err == nil {
				DeferCleanup(func() { _ = conn.Close() })
				err = answersOn(conn)
			}
			return err
		}).Should(Succeed())
		return conn
	}
	awaitDraining := func(count int32) {
		GinkgoHelper()
		Eventually(Live(cache)).Should(HaveField("Status.Router.Draining", count))
	}

	It("serves its own node's clients wherever the members run, and closes a connection only for a change that is meant to", func(ctx context.Context) {
		start(fmt.Sprintf("{size: 1, router: {}, podTemplate: {nodeSelector: {%s: %s}}}", corev1.LabelHostname, workers()[0].Name))
		Expect(routersOf(cache)).To(HaveLen(3))
		member := podOfMember(cache, 0)
		for range 20 {
			var conn net.Conn
			enterNetworkOf(processIn(member, "agent"), func() { conn, _ = plain.Dial(ctx, "tcp", address) })
			DeferCleanup(conn.Close)
			Expect(answersOn(conn)).To(Succeed())
		}
		for _, router := range routersOf(cache) {
			hasThem := plain.Stat(addressOf(router), "curr_connections") > 20
			Expect(hasThem).To(Equal(router.Spec.NodeName == member.Spec.NodeName))
		}

		held := hold(ctx)
		change(cache, "router: {maxConnections: 5000}")
		change(cache, "{threads: 2, metrics: {enabled: true}}")
		Consistently(answersOn, 8*time.Second).WithArguments(held).Should(Succeed())
		runPlugin(cache, 0, "restart", "cache", "--routers")
		Eventually(answersOn).WithArguments(held).ShouldNot(Succeed())
		awaitDraining(0)

		By("requiring a login")
		held = hold(ctx)
		SetSecret(cache.Namespace, "login", pki.Login("app", "secret"))
		change(cache, "auth: {secretName: login}")
		Eventually(answersOn).WithArguments(held).ShouldNot(Succeed())
	})

	It("takes the place of a Deployment of routers at the same address, and gives it back", func(ctx context.Context) {
		start("{size: 1, router: {replicas: 2}}")
		store(plain.Client(address), "kept")
		change(cache, "router: {replicas: null}")
		Expect(Get(cache).Status.Router.PerNode).To(BeFalse(), "a cache keeps what it has")
		switchTo := func(spec string, isGone func() bool) {
			GinkgoHelper()
			Expect(refusalsDuring(Get(ServiceOf(cache)), func() {
				change(cache, spec)
				Eventually(isGone).Should(BeTrue())
				time.Sleep(2 * time.Second)
			})).To(BeZero())
			expectStored(plain.Client(address), "kept")
		}
		switchTo("router: {perNode: true}", IsGone(&appsv1.Deployment{ObjectMeta: Named(cache.Namespace, "cache-router")}))
		awaitDraining(0)
		held := hold(ctx)
		switchTo("router: {perNode: false}", IsGone(&appsv1.DaemonSet{ObjectMeta: Named(cache.Namespace, "cache-router")}))
		Consistently(answersOn, 8*time.Second).WithArguments(held).Should(Succeed())

		By("deleting the cache")
		Delete(cache)
		Eventually(answersOn).WithArguments(held).ShouldNot(Succeed())
	})
})
