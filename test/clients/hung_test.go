//go:build clients && linux

package clients_test

import (
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/adapters"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

func startAdapter(name string, servers ...string) *adapters.Client {
	GinkgoHelper()
	client, err := adapters.ThisHost().Start(name, servers...)
	Expect(err).NotTo(HaveOccurred())
	DeferCleanup(client.Close)
	return client
}

func eachAdapter(more ...string) (entries []TableEntry) {
	for _, name := range slices.Concat(adapters.Names, more) {
		entries = append(entries, Entry(name, name))
	}
	return entries
}

var _ = DescribeTable("With one member of three hung, no failed write looks like a success, and the others' keys stay in use, for", func(name string) {
	cache := routerpod.NewCache()
	router := cache.NewRouter()
	cache.Serve(cache.StartMembers(realmemcached.Newest(), 3), router)
	client := startAdapter(name, router.Address())
	lost, kept := routerpod.KeyAt("lost", 0, 3), routerpod.KeyAt("kept", 1, 3)
	Expect([]string{client.Do("set", lost, "1"), client.Do("set", kept, "1")}).To(HaveEach("ok"))

	defer cache.Member(0).Freeze()()
	Eventually(router.Metric).WithArguments("memcached_router_member_up").Should(BeEquivalentTo(2))
	for _, command := range [][]string{{"set", lost, "2"}, {"add", lost, "2"}, {"incr", lost}, {"delete", lost}, {"get", lost}} {
		Expect(client.Do(command...)).To(Or(Equal("no"), HavePrefix("error")), "%s", command)
		Expect([]string{client.Do("get", kept), client.Do("set", kept, "1")}).To(Equal([]string{"value 1", "ok"}), "after %s", command)
	}
}, eachAdapter())
