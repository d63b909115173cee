//go:build bench

package bench_test

import (
	"fmt"
	"time"

	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/table"
	"github.com/example/memcached-operator/test/support/realmemcached"
	"github.com/example/memcached-operator/test/support/routerpod"
)

// importFromOld returns the time that Copy takes from one old server into one member, without its wait for other writers.
func importFromOld(filled contents, printsLatencies bool) time.Duration {
	port := realmemcached.FreePort()
	process := realmemcached.Start(realmemcached.Newest(), port, fmt.Sprint("--port=", port), fmt.Sprint("--memory-limit=", filled.memoryMiB))
	old := realmemcached.Address(port)
	plain.Fill(old, "key:", filled.items, filled.itemBytes)
	Eventually(plain.Stat).WithArguments(old, "hash_is_expanding").Should(BeZero())

	cache := movingCache{routerpod.NewCache(), filled}
	member, router := cache.startMember(), cache.NewRouter().Start()
	goal := table.ImportGoal{OldServers: table.OldServers{Cache: "uid", Addresses: []string{old}}}
	stepUntil := func(holds func() bool) {
		Eventually(func() bool { cache.Step(); return holds() }, 2*time.Minute, 5*time.Millisecond).Should(BeTrue())
	}
	report := func(name, address string) {
		if printsLatencies {
			fmt.Printf("\n%s: %s", name, describeLatencies(cache.latenciesAt(address, func() { time.Sleep(5 * time.Second) })))
		}
	}
	report("At the old server", old)
	cache.Routers = []*routerpod.Pod{router}
	cache.Want(member)
	cache.Import(new(goal))
	stepUntil(func() bool { return cache.Facts().Table != nil && cache.Facts().IsForwarding() })
	router.Give(cache.Table())
	Eventually(plain.Count).WithArguments(router.Address(), "key:", 0, 1, filled.itemBytes).Should(Equal(1))
	report("In Forward", router.Address())

	goal.Copies = true
	cache.Import(&goal)
	stepUntil(func() bool { return cache.Table().IsCopying() })
	began := time.Now()
	stepUntil(func() bool { return cache.Table().Import.Copied })
	took := time.Since(began)
	Expect(member.Access().Stat(member.Address(), "curr_items")).To(BeEquivalentTo(filled.items))
	report("In Copy", router.Address())
	cache.stop()
	Expect(process.Kill()).To(Succeed())
	return took
}
