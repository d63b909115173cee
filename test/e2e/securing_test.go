//go:build e2e && linux

package e2e_test

import (
	"context"
	"net"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// expectServedDuring opens a new connection for a request every 30 ms.
func expectServedDuring(access realmemcached.Access, address string, happen func()) {
	GinkgoHelper()
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	defer stop()
	var probe sync.WaitGroup
	var failures []string
	probe.Go(func() {
		for ; ctx.Err() == nil; time.Sleep(30 * time.Millisecond) {
			if err := access.Ping(address); err != nil {
				failures = append(failures, time.Now().Format(time.StampMilli)+" "+err.Error())
			}
		}
	})
	happen()
	stop()
	probe.Wait()
	Expect(failures).To(BeEmpty())
}

var _ = It("A routed cache in use takes a login and TLS, another Secret and another port, and refuses no client meanwhile", Label("router"), func() {
	secrets := secure(newNamespace())
	cache := ready(secrets.namespace, "{size: 1, router: {}}")
	ip := Get(ServiceOf(cache)).Spec.ClusterIP
	address, first := net.JoinHostPort(ip, "11211"), secrets.access()
	Eventually(plain.Ping).WithArguments(address).Should(Succeed())
	lasting := plain.Client(address)
	store(lasting, "kept")

	expectServedDuring(plain, address, func() {
		change(cache, "{auth: {secretName: login, optional: true}, tls: {secretName: server, optional: true}}")
	})
	expectStored(lasting, "kept")
	expectStored(first.Client(address), "kept")
	Eventually(runPlugin).WithArguments(cache, 0, "status", "cache").Should(And(
		MatchRegexp(`Without a login: +[1-9]`), MatchRegexp(`Without TLS: +[1-9]`)))

	By("requiring both")
	expectServedDuring(first, address, func() {
		change(cache, "{auth: {optional: null}, tls: {optional: null}}")
		Eventually(func() error { _, err := lasting.Get("kept"); return err }).Should(HaveOccurred())
		Eventually(realmemcached.Access{TLS: first.TLS}.Ping).WithArguments(address).ShouldNot(Succeed())
	})

	By("changing the Secret and the port")
	SetSecret(secrets.namespace, "other", pki.Login("other", "second"))
	second := secrets.as(nil, "other second")
	expectServedDuring(first, address, func() { change(cache, "{auth: {secretName: other}, containerPort: 11300}") })
	expectStored(second.Client(net.JoinHostPort(ip, "11300")), "kept")
})
