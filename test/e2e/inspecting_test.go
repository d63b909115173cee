//go:build e2e && linux

package e2e_test

import (
	"encoding/json"
	"syscall"

	"github.com/bradfitz/gomemcache/memcache"
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"github.com/onsi/gomega/gbytes"
	"github.com/onsi/gomega/gexec"

	cachev1alpha1 "github.com/example/memcached-operator/api/v1alpha1"
	"github.com/example/memcached-operator/internal/plugin"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

func jsonOf[T any](cache *cachev1alpha1.Memcached, args ...string) (report T) {
	GinkgoHelper()
	session := startPlugin(cache, "", append(args, "-o", "json")...).Wait()
	Expect(session).To(gexec.Exit(0))
	Expect(json.Unmarshal(session.Out.Contents(), &report)).To(Succeed())
	return report
}

type listing struct {
	Keys     []plugin.ListedKey
	Complete bool
}

// inspectItems leaves 300 items whose keys start with "page:".
func inspectItems(cache *cachev1alpha1.Memcached, access realmemcached.Access, address string) {
	GinkgoHelper()
	access.Fill(address, "user:", 1000, 100)
	access.Fill(address, "page:", 300, 1000)
	const hostile = "odd:\u202e\u009b2J"
	Expect(access.Client(address).Set(&memcache.Item{Key: hostile, Value: []byte("a\x1b]0;b\a\r\nEN\r\n"), Flags: 7, Expiration: 600})).To(Succeed())

	Expect(jsonOf[listing](cache, "keys", "cache")).To(And(HaveField("Keys", HaveLen(1301)), HaveField("Complete", true)))
	Expect(runPlugin(cache, 0, "keys", "cache", "--prefix", "odd")).To(MatchRegexp(`13 +(9m\d+s|10m) +\d+s +"odd:\\u202e\\u009b2J"\n`))
	Expect(runPlugin(cache, 0, "keys", "cache", "--summary")).To(And(MatchRegexp(`page: +300 +\S+ +\S+ +100.0%\nuser: +1000 `), MatchRegexp(`odd: +1 .* 0.0%`)))
	Expect(runPlugin(cache, 0, "get", "cache", hostile)).To(And(MatchRegexp(`Flags: +7`), ContainSubstring(`"a\x1b]0;b\a\r\nEN\r\n"`)))
	Expect(jsonOf[plugin.ItemReport](cache, "get", "cache", "user:5").Items).To(ConsistOf(HaveField("Value.Text", HaveValue(Equal(realmemcached.Value("user:5", 100))))))
	Expect(runPlugin(cache, 1, "get", "cache", "two words\r\nflush_all")).To(ContainSubstring("has no key"))

	Expect(runPlugin(cache, 0, "delete", "cache", `"odd:\u202e\u009b2J"`)).To(HaveSuffix("Deleted 1 item\n"))
	Expect(runPlugin(cache, 1, "delete", "cache", hostile)).To(ContainSubstring("has no key"))
	Expect(runPlugin(cache, 1, "delete", "cache", "--prefix", "", "--yes")).To(ContainSubstring("--prefix is empty"))
	Expect(runPlugin(cache, 1, "delete", "cache", "--prefix", "user:")).To(And(ContainSubstring("Delete 1000 items"), ContainSubstring("nothing was deleted")))
	Expect(startPlugin(cache, "y\n", "delete", "cache", "--prefix", "user:").Wait().Out).To(gbytes.Say("Deleted 1000 items"))
	Expect(access.Count(address, "user:", 0, 1000, 100)).To(BeZero())
	Expect(access.Count(address, "page:", 0, 300, 1000)).To(Equal(300))
}

var _ = Describe("kubectl memcached looks into", Label("plugin"), func() {
	It("a plain cache, and says what needs a router", func() {
		cache := ready(newNamespace(), "size: 2")
		inspectItems(cache, plain, addressOf(podsOf(cache)[1]))
		for _, command := range []string{"top", "sizing"} {
			Expect(runPlugin(cache, 1, command, "cache")).To(ContainSubstring("needs spec.router"))
		}
	})

	It("a routed cache with TLS, a login and copies", func() {
		secrets := secure(newNamespace())
		cache := ready(secrets.namespace, "{size: 2, router: {copies: 2}, tls: {secretName: server}, auth: {secretName: login}}")
		access := secrets.access()
		address := servers(cache, access)[0]
		Expect(runPlugin(cache, 0, "sizing", "cache")).To(ContainSubstring("No advice: there is too little traffic"))
		inspectItems(cache, access, address)
		Eventually(func() int { return itemsIn(reportOf(cache)) }).Should(Equal(2*300), "every copy follows")

		Eventually(func() plugin.SizingReport {
			for range 10 {
				access.Count(address, "page:", 0, 300, 1000)
				access.Count(address, "page:", 7, 8, 1000)
			}
			return jsonOf[plugin.SizingReport](cache, "sizing", "cache")
		}).Should(HaveField("Advice", And(Not(BeNil()), HaveField("Members", 1))))
		Expect(runPlugin(cache, 0, "sizing", "cache")).To(MatchRegexp(`0.25x +32Mi +\S+ +█`))
		// top forgets a read after 10 s, so each try brings its own.
		Eventually(func() string {
			access.Count(address, "page:", 0, 300, 1000)
			return runPlugin(cache, 0, "top", "cache", "--prefix", "page")
		}).Should(And(ContainSubstring("3 of 3 routers"), MatchRegexp(`\npage:\d+ +\S+ +\S+ +\S+ +100.0% +[01]\n`)))
		Expect(runPlugin(cache, 1, "top", "cache", "--as", "person")).To(ContainSubstring("you lack the right"))
	})

	It("a routed cache whose clients are pods, and whose member hangs", Label("clients"), func() {
		apps := newApplications()
		cache := ready(apps.namespace, "{size: 2, router: {}}")
		Create(apps.deployment("gomemcache", 1, Get(ServiceOf(cache)).Spec.ClusterIP+":11211"))
		Eventually(runPlugin).WithArguments(cache, 0, "top", "cache").Should(ContainSubstring(apps.namespace + "/gomemcache-"))

		key, hung := routerpod.KeyAt("key", 1, 2), processIn(podOfMember(cache, 1), "memcached")
		store(plain.Client(servers(cache, plain)...), key)
		signal(hung, syscall.SIGSTOP)
		defer signal(hung, syscall.SIGCONT)
		Expect(runPlugin(cache, 1, "get", "cache", key)).To(And(ContainSubstring("member 1"), ContainSubstring("does not answer")))
		Expect(runPlugin(cache, 1, "delete", "cache", key)).To(ContainSubstring("may still have the key"))
		Expect(runPlugin(cache, 1, "keys", "cache", "-o", "json")).To(And(ContainSubstring("incomplete"), ContainSubstring(`"complete": false`)))
	})
})
