//go:build e2e && linux

package e2e_test

import (
	"os"
	"path/filepath"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

// ordinaryClient stores 100 numbers, adds 5 to the first and deletes the last. It prints how many it then
// finds, and the first.
type ordinaryClient struct {
	name, program, script, argument string
	hasLogin, hasTLS                bool
}

var ordinaryClients = []ordinaryClient{
	{"Django with pymemcache", "/usr/bin/python3", "django_cache.py", "PyMemcacheCache", false, true},
	{"Django with pylibmc", "/usr/bin/python3", "django_cache.py", "PyLibMCCache", true, false},
	{"Rails with Dalli", "ruby", "rails_cache.rb", "", true, true},
	{"PHP", "php", "cache.php", "", true, false},
	{"memjs", "node", "memjs_cache.js", "", true, false},
}

// run gives the client the cluster's DNS, in a mount namespace of its own.
func (c ordinaryClient) run(env ...string) string {
	GinkgoHelper()
	resolver := filepath.Join(GinkgoT().TempDir(), "resolv.conf")
	Expect(os.WriteFile(resolver, []byte("nameserver "+os.Getenv("CLUSTER_DNS")+"\n"), 0o600)).To(Succeed())
	return string(Run("unshare", slices.Concat(
		[]string{"--mount", "sh", "-c", `mount --bind "$0" /etc/resolv.conf && exec timeout 600 env "$@"`, resolver},
		env, []string{c.program, Path("test", "e2e", "testdata", "clients", c.script), c.argument})...))
}

var _ = DescribeTable("Ordinary clients use a routed cache with only what its binding has", Label("router", "clients"),
	func(security string, supports func(ordinaryClient) bool) {
		namespace, authority := newNamespace(), pki.NewAuthority()
		host := "cache." + namespace + ".svc.cluster.local"
		SetSecret(namespace, "server", authority.Issue(host).Secret())
		SetSecret(namespace, "login", pki.Login("app", "secret"))
		cache := ready(namespace, "{size: 3, router: {}, "+security+"}")

		binding := Get(SecretNamed(namespace, cache.Status.Binding.Name)).Data
		address := string(binding["host"]) + ":" + string(binding["port"])
		env, access := []string{"ADDRESS=" + address}, realmemcached.Access{}
		if password := string(binding["password"]); password != "" {
			env = append(env, "USERNAME="+string(binding["username"]), "PASSWORD="+password)
			access.Login = string(binding["username"]) + " " + password
		}
		if ca := binding["certificates"]; len(ca) > 0 {
			file := filepath.Join(GinkgoT().TempDir(), "ca.crt")
			Expect(os.WriteFile(file, ca, 0o600)).To(Succeed())
			env, access.TLS = append(env, "CA_FILE="+file), authority.ClientConfig(host, nil)
		}
		servers(cache, access)

		By("gomemcache")
		access.Fill(address, "go", 100, 10)
		store(access.Client(address), "key")
		Expect(access.Count(address, "go", 0, 100, 10)).To(Equal(100))
		for _, client := range ordinaryClients {
			if supports(client) {
				By(client.name)
				Expect(client.run(env...)).To(Equal("99 5\n"))
			}
		}
		for _, member := range podsOf(cache) {
			Expect(plain.Ping(addressOf(member))).NotTo(Succeed(), "only routers reach a member")
		}
	},
	Entry("an address", "threads: 4", func(ordinaryClient) bool { return true }),
	Entry("a login", "auth: {secretName: login}", func(c ordinaryClient) bool { return c.hasLogin }),
	Entry("a CA", "tls: {secretName: server}", func(c ordinaryClient) bool { return c.hasTLS }),
)
