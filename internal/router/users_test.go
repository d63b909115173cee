package router_test

import (
	"encoding/base64"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/internal/memcached/wire"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
)

var _ = Describe("A router's user", func() {
	const readOnly, outside, noFlush = "CLIENT_ERROR " + string(wire.RefusedWrite), "CLIENT_ERROR " + string(wire.RefusedKey), "CLIENT_ERROR " + string(wire.RefusedFlush)
	var owner conversation

	access := realmemcached.Access{Login: "shop second"}
	encode := func(key string) string { return base64.StdEncoding.EncodeToString([]byte(key)) }
	grant := func(rights contract.User) {
		rights.Name, rights.Username = "shop-login", "shop"
		rights.Logins = []contract.Login{{Digest: contract.DigestOfLogin([]byte("shop"), []byte("second"))}}
		router.Order(func(orders *contract.Orders) { orders.Users = &contract.Users{rights} })
	}
	logIn := func(rights contract.User) (text, binary conversation) {
		GinkgoHelper()
		grant(rights)
		Eventually(access.Ask).WithArguments(router.Address(), "mn").Should(Equal("MN"))
		binary = connect(router.Address())
		Expect(binary.call(saslLogin("shop", "second")).Status).To(BeZero())
		return connectWith(access, router.Address()), binary
	}
	// These are every command that changes an item, and every one that does not.
	writes := func(key string) []string {
		value := " 0 0 1\r\n2"
		return []string{
			"set " + key + value, "add " + key + value, "replace " + key + value, "append " + key + value, "prepend " + key + value, "cas " + key + " 0 0 1 1\r\n2",
			"delete " + key, "incr " + key + " 1", "decr " + key + " 1", "touch " + key + " 1", "gat 1 " + key, "gats 1 " + key,
			"ms " + key + " 1\r\n2", "md " + key, "md " + key + " I q", "ma " + key, "mg " + key + " T1", "mg " + key + " N1", "mg " + key + " R1 v",
			"ms " + encode(key) + " 1 b\r\n2", "md " + encode(key) + " b", "ma " + encode(key) + " b", "mg " + encode(key) + " b T1",
			// One that is too large deletes the item.
			set(key, strings.Repeat("v", 9<<20)),
		}
	}
	reads := func(key string) []string {
		return []string{"get " + key, "gets " + key, "mg " + key + " v", "mg " + key + " q", "me " + key, "mg " + encode(key) + " b v", "me " + encode(key) + " b b"}
	}
	binaryWrites := func(key string) (packets []packet) {
		for opcodes, request := range map[string]packet{
			"\x01\x02\x03\x11\x12\x13": {Extras: strings.Repeat("\x00", 8), Value: "2"}, "\x0e\x0f\x19\x1a": {Value: "2"}, "\x04\x14": {},
			"\x05\x06\x15\x16": {Extras: strings.Repeat("\x00", 7) + "\x01" + strings.Repeat("\x00", 12)}, "\x1c\x1d\x23": {Extras: "\x00\x00\x00\x01"},
		} {
			for _, request.Opcode = range []byte(opcodes) {
				request.Key = key
				packets = append(packets, request)
			}
		}
		return packets
	}
	expectRefused := func(c conversation, why wire.Refusal, requests ...packet) {
		GinkgoHelper()
		for _, request := range requests {
			Expect(c.call(request)).To(And(HaveField("Status", Not(BeZero())), HaveField("Value", string(why))), "opcode %#x", request.Opcode)
		}
	}
	// A quiet read that is refused has no reply, so the next is that of the no-op.
	expectMissed := func(c conversation, key string, opcodes ...byte) {
		GinkgoHelper()
		for _, opcode := range opcodes {
			request := packet{Opcode: opcode, Key: key}
			if opcode > 0x0d {
				request.Extras = "\x00\x00\x00\x01"
			}
			c.send(request.String())
			Expect(c.call(packet{Opcode: 0x0a}).Opcode).To(BeEquivalentTo(0x0a), "opcode %#x", opcode)
		}
	}
	expectUntouched := func(key string) {
		GinkgoHelper()
		Expect(owner.say("mg " + key + " v t")).To(Equal([]string{"VA 1 t-1", "1"}))
	}

	BeforeEach(func() {
		router.Router.AuthDir = router.Mount("auth", pki.Login("app", "first"))
		serve(2)
		owner = connectWith(realmemcached.Access{Login: "app first"}, router.Address())
		owner.say(set("shop:a", "1"), set("bank:a", "1"))
	})

	It("that is read-only changes nothing, by any command", func() {
		text, binary := logIn(contract.User{ReadOnly: true})
		for _, command := range append(writes("shop:a"), "flush_all", "flush_all 1") {
			Expect(text.say(command)).To(Equal([]string{readOnly}), "%.30s", command)
		}
		Expect(text.say("delete shop:a noreply", "flush_all noreply")).To(BeEmpty())
		expectRefused(binary, wire.RefusedWrite, append(binaryWrites("shop:a"), packet{Opcode: 0x08}, packet{Opcode: 0x18})...)
		expectMissed(binary, "shop:a", 0x1e, 0x24)
		expectUntouched("shop:a")

		for _, command := range append(reads("shop:a"), "stats", "version", "lru_crawler mgdump all") {
			Expect(text.say(command)).To(HaveEach(Not(ContainSubstring("ERROR"))), command)
		}
		Expect(binary.call(packet{Key: "shop:a"}).Value).To(Equal("1"))
		Expect(router.Metric(`memcached_router_refused_requests_total{cause="read_only"}`)).To(BeNumerically(">", 40))
	})

	It("with prefixes neither uses nor sees another key, by any command", func() {
		text, binary := logIn(contract.User{KeyPrefixes: []string{"cart:", "shop:", encode("bank:a")}})
		for _, command := range append(append(writes("bank:a"), reads("bank:a")...), "get shop:a bank:a shop:a", "get shop") {
			Expect(text.say(command)).To(Equal([]string{outside}), "%.30s", command)
		}
		expectRefused(binary, wire.RefusedKey, append(binaryWrites("bank:a"), packet{Key: "bank:a"}, packet{Opcode: 0x0c, Key: "bank:a"})...)
		expectMissed(binary, "bank:a", 0x09, 0x0d, 0x1e, 0x24)
		Expect(text.say("flush_all")).To(Equal([]string{noFlush}))
		expectRefused(binary, wire.RefusedFlush, packet{Opcode: 0x08})
		expectUntouched("bank:a")

		for _, listing := range []string{"lru_crawler metadump all", "lru_crawler mgdump hash", "stats cachedump 1 1"} {
			Expect(strings.Join(text.say(listing), "")).To(And(ContainSubstring("shop"), Not(ContainSubstring("bank"))), listing)
		}
		Expect(text.say("ms "+encode("cart: b")+" 1 b\r\n2", "incr shop:a 1", "get shop:a cart:none")).To(Equal(append([]string{"HD", "2"}, hit("shop:a", "2")...)))
		Expect(binary.call(packet{Key: "cart: b"}).Value).To(Equal("2"))
	})

	It("has its present rights on an open connection, which closes when it is removed", func() {
		text, binary := logIn(contract.User{})
		Expect(text.say(set("a", "1"))).To(Equal([]string{"STORED"}))
		grant(contract.User{ReadOnly: true})
		Eventually(text.say).WithArguments(set("a", "1")).Should(Equal([]string{readOnly}))

		By("logging in again as another")
		Expect(binary.call(saslLogin("app", "first")).Status).To(BeZero())
		router.Order(func(orders *contract.Orders) { orders.Users = &contract.Users{} })
		text.expectClosed()
		Expect(access.Ping(router.Address())).NotTo(Succeed())
		Expect(binary.call(packet{Opcode: 0x04, Key: "a"}).Status).To(BeZero())
		expectUntouched("shop:a")
	})

	It("has only those on a connection from when its login was the cache's own", func() {
		router.Order(func(orders *contract.Orders) {
			orders.Users = &contract.Users{{Name: "old", ReadOnly: true, Logins: []contract.Login{{Digest: contract.DigestOfLogin([]byte("app"), []byte("first"))}}}}
		})
		Eventually(owner.say).WithArguments(set("a", "1")).Should(Equal([]string{readOnly}))
	})

	It("keeps its rights through the router's restart with no operator", func() {
		logIn(contract.User{ReadOnly: true})
		router.Order(func(orders *contract.Orders) { orders.Users = nil })
		router.Crash()
		router.StartAlone()
		Eventually(access.Ask).WithArguments(router.Address(), "delete shop:a").Should(Equal(readOnly))
		Expect(string(router.Log.Contents())).NotTo(Or(ContainSubstring("second"), ContainSubstring("shop:")))
	})
})
