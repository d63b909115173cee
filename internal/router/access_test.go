package router_test

import (
	"crypto/tls"
	"strings"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/agentpod"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

func saslLogin(username, password string) packet {
	return packet{Opcode: 0x21, Key: "PLAIN", Value: "\x00" + username + "\x00" + password}
}

var _ = Describe("A router with a login", func() {
	const refused = uint16(0x20)

	BeforeEach(func() {
		router.Router.AuthDir, router.Router.PasswordOverlap = router.Mount("auth", pki.Login("app", "first")), 1500*time.Millisecond
		serve(1)
	})

	It("takes it as text and by SASL, and does nothing before", func() {
		c := connect(router.Address())
		c.send("get a\r\nflush_all\r\n" + set("a", "app wrong") + "\r\n" + set("a", "value") + "\r\n" + set("a", "app first") + "\r\n")
		Expect(c.say("get a")).To(Equal([]string{"CLIENT_ERROR unauthenticated", "CLIENT_ERROR unauthenticated",
			"CLIENT_ERROR authentication failure", "CLIENT_ERROR bad authentication token format", "STORED", "END"}))
		c.say(set("a", "value"))

		c = connect(router.Address())
		Expect(c.call(packet{Opcode: 0x20}).Value).To(Equal("PLAIN"))
		Expect(c.call(saslLogin("app", "wrong")).Status).To(Equal(refused))
		Expect(c.call(saslLogin("appf", "irst")).Status).To(Equal(refused))
		Expect(c.call(packet{Key: "a"}).Status).To(Equal(refused))
		c.expectClosed()

		c = connect(router.Address())
		c.send(saslLogin("app", "first").String() + packet{Key: "a"}.String())
		Expect(c.readPacket().Status).To(BeZero())
		Expect(c.readPacket().Value).To(Equal("value"))
		Expect(router.Metric("memcached_router_failed_logins_total")).To(BeEquivalentTo(3))
		Expect(string(router.Log.Contents())).NotTo(ContainSubstring("first"))
	})

	It("takes the old password for a while after a change, and closes no connection", func() {
		first, second := realmemcached.Access{Login: "app first"}, realmemcached.Access{Login: "app second"}
		c := connectWith(first, router.Address())
		router.Mount("auth", pki.Login("app", "second"))
		Eventually(second.Ping).WithArguments(router.Address()).Should(Succeed())
		Expect(first.Ping(router.Address())).To(Succeed())
		Eventually(first.Ping).WithArguments(router.Address()).ShouldNot(Succeed())
		Expect(c.say("get a")).To(Equal(miss))
	})
})

var _ = Describe("A router with TLS", func() {
	It("checks clients, follows a renewal, and keeps the last good certificate through a restart", func() {
		authority, stranger := pki.NewAuthority(), pki.NewAuthority()
		access := realmemcached.Access{TLS: authority.ClientConfig("cache", authority.Issue("client"))}
		config := router.Router
		config.TLSDir, config.ClientCADir = router.Mount("tls", authority.Issue("cache").Secret()), router.Mount("ca", pki.Bundle(authority))
		config.PlaintextPort, cache.TLS = config.Port-1, true
		serve(2)

		c, large := connectWith(access, router.Address()), strings.Repeat("0123456789", 90_000)
		Expect(c.say(set("large", large))).To(Equal([]string{"STORED"}))
		Expect(c.say("get" + strings.Repeat(" large", 20))).To(And(HaveLen(41), ContainElement(large)))
		Expect(plain.Ping(router.At(config.PlaintextPort))).To(Succeed())
		for _, client := range []*tls.Config{nil, authority.ClientConfig("cache", nil), authority.ClientConfig("cache", stranger.Issue("client"))} {
			Expect(realmemcached.Access{TLS: client}.Ping(router.Address())).NotTo(Succeed())
		}

		renewed := authority.Issue("cache", "renewed")
		router.Mount("tls", renewed.Secret())
		Eventually(access.ServedCertificate).WithArguments(router.Address()).Should(HaveField("DNSNames", ContainElement("renewed")))
		Expect(c.say("get absent")).To(Equal(miss))

		mismatched := renewed.Secret()
		mismatched["tls.key"] = authority.Issue("cache").Secret()["tls.key"]
		router.Mount("tls", mismatched)
		router.Crash()
		router.StartAlone()
		Eventually(access.ServedCertificate).WithArguments(router.Address()).Should(HaveField("DNSNames", ContainElement("renewed")))
		Expect(router.Metric(`memcached_router_secret_valid{secret="tls"}`)).To(BeZero())
	})
})

var _ = realmemcached.DescribeEach("A member", func(program string) {
	It("answers the end of a pipeline over TLS, wherever its records end", func() {
		cache.TLS = true
		cache.Serve(cache.StartMembers(program, 1), router)
		c := connect(router.Address())
		for size := 1000; size < 40_000; size += 997 {
			Expect(c.say(set("a", strings.Repeat("v", size)), set("b", "1"), set("c", strings.Repeat("v", size/3)), "delete b")).To(
				Equal([]string{"STORED", "STORED", "STORED", "DELETED"}), "with %d bytes", size)
		}
	})

	It("lets in only routers, with any of the keys as they rotate", func() {
		cache.TLS = true
		cache.Serve(cache.StartMembers(program, 1), router)
		member, anyCertificate := cache.Member(0), &tls.Config{InsecureSkipVerify: true}
		greeting := member.Greeting()
		ping := func(greeting contract.Greeting, key []byte) error {
			username, password := greeting.Login(key)
			return realmemcached.Access{TLS: anyCertificate, Login: username + " " + password}.Ping(member.Address())
		}
		Expect(plain.Ping(member.Address())).NotTo(Succeed())
		Expect(realmemcached.Access{TLS: anyCertificate}.Ping(member.Address())).To(MatchError(ContainSubstring("unauthenticated")))
		Expect(ping(contract.Greeting{UID: "another", Instance: greeting.Instance}, cache.Keys[contract.CurrentKey])).NotTo(Succeed())

		old := cache.Keys
		rotated := contract.Keys{contract.PreviousKey: old[contract.CurrentKey], contract.CurrentKey: old[contract.NextKey], contract.NextKey: agentpod.NewKey()}
		member.Mount("keys", rotated)
		Eventually(ping).WithArguments(greeting, rotated[contract.NextKey]).Should(Succeed())
		Expect(ping(greeting, old[contract.PreviousKey])).NotTo(Succeed())

		By("serving a router that has not seen the rotation")
		router.Crash()
		router.Start()
		Eventually(plain.Ask).WithArguments(router.Address(), set("a", "1")).Should(Equal("STORED"))
	})
})

var _ = Describe("A router", func() {
	It("takes no other pod for a member, of its own cache or of another", func() {
		ours, theirs := cache.StartMembers(newest, 1)[0], routerpod.NewCache().StartMembers(newest, 1)[0]
		router.Start().Give(&table.Table{Format: table.Format, Epoch: 1, Placement: table.Placement{Size: 2}, Members: []table.Member{
			{Copies: []table.Copy{{Run: 1, Pod: "gone", IP: ours.Config.Host}}},
			{Copies: []table.Copy{{Run: theirs.Replica().Run, Pod: theirs.UID(), IP: theirs.Config.Host}}},
		}})
		Eventually(realmemcached.Connect).WithArguments(router.Address()).Should(Succeed())
		Expect(connect(router.Address()).say(set(routerpod.KeyAt("key", 0, 2), "1"), set(routerpod.KeyAt("key", 1, 2), "1"))).To(
			Equal([]string{"NOT_STORED", "NOT_STORED"}))
		Expect(string(router.Log.Contents())).To(And(ContainSubstring("does not have that run"), ContainSubstring("not a pod of this cache")))
	})
})

var _ = Describe("A router whose login and TLS are optional", func() {
	It("admits every kind of client on one port, counts them, and closes only those that fall short once required", func() {
		authority := pki.NewAuthority()
		router.Router.AuthDir, router.Router.TLSDir = router.Mount("auth", pki.Login("app", "first")), router.Mount("tls", authority.Issue("cache").Secret())
		cache.OptionalLogin, cache.OptionalTLS = true, true
		serve(1)
		cache.Operate()
		secure := authority.ClientConfig("cache", nil)
		var clients []conversation
		for _, access := range []realmemcached.Access{{}, {TLS: secure}, {Login: "app first"}, {TLS: secure, Login: "app first"}} {
			c := connectWith(access, router.Address())
			Expect(c.say(set("a", "two words"), "get a")).To(Equal(append([]string{"STORED"}, hit("a", "two words")...)))
			clients = append(clients, c)
		}
		bySASL := connectWith(realmemcached.Access{TLS: secure}, router.Address())
		Expect(bySASL.call(saslLogin("app", "first")).Status).To(BeZero())
		Expect(bySASL.call(packet{Key: "a"}).Value).To(Equal("two words"))
		Expect(router.Metric(`memcached_router_unsecured_connections{lacks="login"}`)).To(BeEquivalentTo(2))
		Expect(router.Metric(`memcached_router_unsecured_connections{lacks="tls"}`)).To(BeEquivalentTo(2))
		Expect(router.Metric(`memcached_router_unsecured_connections_total{lacks="login"}`)).To(BeEquivalentTo(2))
		for _, mistaken := range []string{"app first\n", "ap first", "ap first\n"} {
			Expect(connect(router.Address()).say(set("auth", mistaken), "get auth")).To(Equal([]string{"CLIENT_ERROR authentication failure", "END"}))
		}
		Expect(connectTo(cache.Member(0)).say("stats")).To(ContainElement("STAT curr_items 1"), "no login is stored as an item")

		cache.Change(func(settings *table.Settings) { settings.OptionalLogin = false })
		clients[0].expectClosed()
		clients[1].expectClosed()
		Expect(clients[2].say("get absent")).To(Equal(miss))
		cache.Change(func(settings *table.Settings) { settings.OptionalTLS = false })
		clients[2].expectClosed()
		Expect(clients[3].say("get absent")).To(Equal(miss))
		Expect(bySASL.call(packet{Key: "a"}).Value).To(Equal("two words"))
		Expect(realmemcached.Access{Login: "app first"}.Ping(router.Address())).NotTo(Succeed())
		Expect(realmemcached.Access{TLS: secure}.Ping(router.Address())).NotTo(Succeed())
	})
})
