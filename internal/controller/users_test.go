package controller_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	appsv1 "k8s.io/api/apps/v1"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/resources"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = It("A cache's users replace no router, and follow their Secrets also while the spec is held back", func() {
	namespace := NewNamespace()
	running := startOperator(namespace)
	SetSecret(namespace, "login", pki.Login("app", "first"))
	cache := applied(namespace, "{router: {}, auth: {secretName: login}}")
	routers := Get(&appsv1.DaemonSet{ObjectMeta: Named(namespace, "cache-router")})
	users := func() contract.Users { return resources.UsersIn(Get(SecretNamed(namespace, "cache-keys"))) }
	digest := func(password string) string { return contract.DigestOfLogin([]byte("reports"), []byte(password)) }

	PatchSpec(cache, "auth: {users: [{secretName: reports, readOnly: true, keyPrefixes: ['shop:']}]}")
	Eventually(Live(cache)).Should(BeDegraded("InvalidSecret", "spec.auth.users[0].secretName", "create it"))
	SetSecret(namespace, "reports", pki.Login("app", "second"))
	PatchSpec(cache, "size: 2")
	Eventually(Live(cache)).Should(BeDegraded("InvalidSecret", "the same as in the Secret of spec.auth.secretName"))
	SetSecret(namespace, "reports", pki.Login("reports", "second"))
	change(cache, "size: 3")
	Expect(users()).To(Equal(contract.Users{
		{Name: "reports", Username: "reports", Logins: []contract.Login{{Digest: digest("second")}}, ReadOnly: true, KeyPrefixes: []string{"shop:"}},
	}))
	Expect(Get(routers).Generation).To(Equal(routers.Generation))

	SetSecret(namespace, "reports", pki.Login("reports", "third"))
	PatchSpec(cache, "{paused: true, auth: {users: null}}")
	Eventually(users).Should(ConsistOf(And(HaveField("ReadOnly", true), HaveField("Logins", HaveExactElements(
		And(HaveField("Digest", digest("second")), HaveField("Until", Not(BeZero()))), contract.Login{Digest: digest("third")})))))
	running.expectRest()

	By("taking rights away while another user's Secret is missing")
	PatchSpec(cache, "{paused: false, auth: {users: [{secretName: reports, keyPrefixes: ['shop:a']}, {secretName: missing}]}}")
	Eventually(users).Should(HaveExactElements(HaveField("KeyPrefixes", []string{"shop:a"}), HaveField("Logins", BeEmpty())))
	PatchSpec(cache, "auth: {secretName: missing, users: null}")
	Eventually(users).Should(Equal(contract.Users{}))
})

var _ = DescribeTable("A user is checked at admission", expectNotAdmitted,
	Entry(nil, "{auth: {secretName: a, users: [{secretName: b}]}}", "spec.router", "add it"),
	Entry(nil, "{router: {}, auth: {users: [{secretName: b}]}}", "spec.auth.secretName"),
	Entry(nil, "{router: {}, auth: {secretName: a, users: [{secretName: a}]}}", "spec.auth.users", "a Secret of its own"),
	Entry(nil, "{router: {}, auth: {secretName: a, users: [{secretName: b}, {secretName: b}]}}", "spec.auth.users[1]", "Duplicate"),
	Entry(nil, "{router: {}, auth: {secretName: a, users: [{secretName: b, keyPrefixes: []}]}}", "spec.auth.users[0].keyPrefixes", "list a prefix"),
	Entry(nil, "{router: {}, auth: {secretName: a, users: [{secretName: b, keyPrefixes: ['']}]}}", "keyPrefixes[0]", "the start of a key", "not empty"),
	Entry(nil, "{router: {}, auth: {secretName: a, users: [{secretName: b, keyPrefixes: ['shop:*']}]}}", "keyPrefixes[0]", "no wildcard"),
)
