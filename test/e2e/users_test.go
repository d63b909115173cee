//go:build e2e && linux

package e2e_test

import (
	"context"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

var _ = It("A routed cache's users come, change and go with no router replaced", Label("router", "clients"), func(ctx context.Context) {
	namespace := newNamespace()
	SetSecret(namespace, "login", pki.Login("app", "first"))
	SetSecret(namespace, "shop", pki.Login("shop", "second"))
	cache := ready(namespace, "{size: 2, router: {}, auth: {secretName: login}}")
	owner, shop := realmemcached.Access{Login: "app first"}, realmemcached.Access{Login: "shop second"}
	address, routers := servers(cache, owner)[0], routersOf(cache)
	awaitRouters := func(command, reply string) {
		GinkgoHelper()
		for _, router := range routers {
			Eventually(shop.Ask).WithArguments(addressOf(router), command).Should(ContainSubstring(reply))
		}
	}
	store(owner.Client(address), "secret")

	change(cache, "auth: {users: [{secretName: shop, keyPrefixes: ['php:', 'rails:', 'memjs:', ':1:PyLibMCCache:']}]}")
	awaitRouters("get secret", "keyPrefixes")
	env := []string{"ADDRESS=" + address, "USERNAME=shop", "PASSWORD=second"}
	for _, client := range ordinaryClients {
		if client.hasLogin {
			Expect(client.run(env...)).To(Equal("99 5\n"), client.name)
		}
	}

	By("a refusal, after which a client goes on")
	change(cache, "auth: {users: [{secretName: shop, readOnly: true}]}")
	awaitRouters("delete secret", "read-only")
	Expect(ordinaryClient{program: "php", script: "read_only.php"}.run(env...)).To(Equal("refused, value of secret\n"))

	By("removing the user")
	conn, err := shop.Dial(ctx, "tcp", address)
	Expect(err).NotTo(HaveOccurred())
	defer conn.Close()
	change(cache, "auth: {users: null}")
	Eventually(answersOn).WithArguments(conn).ShouldNot(Succeed())
	Expect(routersOf(cache)).To(ConsistOf(HaveField("UID", routers[0].UID), HaveField("UID", routers[1].UID), HaveField("UID", routers[2].UID)))
})
