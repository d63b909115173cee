//go:build clients && linux

package clients_test

import (
	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/contract"
	"github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/pki"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// Each script stores shop:1 to shop:3, and reads them again after each kind of refusal.
var _ = DescribeTable("After a refusal in the binary protocol, a user reads the right values with", func(program, script string) {
	cache := routerpod.NewCache()
	router := cache.NewRouter()
	router.Router.AuthDir = router.Mount("auth", pki.Login("app", "first"))
	cache.Serve(cache.StartMembers(realmemcached.Newest(), 2), router)
	router.Order(func(orders *contract.Orders) {
		orders.Users = &contract.Users{{
			Name: "shop", KeyPrefixes: []string{"shop:"}, Logins: []contract.Login{{Digest: contract.DigestOfLogin([]byte("shop"), []byte("second"))}},
		}}
	})
	Eventually(realmemcached.Access{Login: "shop second"}.Ask).WithArguments(router.Address(), "mn").Should(Equal("MN"))

	Expect(harness.Run(program, harness.Path("test", "clients", "testdata", script), router.Address())).To(BeEquivalentTo(
		"multiget: 1, then 1 2 3\nget: refused, then 1 2 3\nset: refused, then 1 2 3\nincr: refused, then 1 2 3\n"))
},
	Entry("Dalli", "/usr/bin/ruby", "refusals.rb"),
	Entry("pylibmc", "/usr/bin/python3", "refusals.py"),
)
