//go:build clients && linux

package clients_test

import (
	"sync"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/clients"
)

var _ = Describe("The retry recipes", func() {
	It("report an outage that outlasts their deadline, except in Django's logout, and recover from it", func() {
		cache, retry := startCache(cacheSpec{}), clients.Options{Retry: true}
		sessions := clients.DjangoSessions.Build(retry).Start(cache.binding())
		Expect(sessions.Set("browser", "user")).To(Succeed())
		// Each check waits for the whole deadline, so they run together.
		checks := []func(){func() { Expect(sessions.Delete("browser")).To(Succeed()) }}
		var processes []*clients.Process
		for _, client := range withRetry {
			program := client.Build(retry)
			setter, deleter := program.Start(cache.binding()), program.Start(cache.binding())
			processes = append(processes, setter, deleter)
			checks = append(checks,
				func() { Expect(setter.Set("key", "value")).NotTo(Succeed(), client.Name) },
				func() { Expect(deleter.Delete("key")).NotTo(Succeed(), client.Name) })
		}

		for _, member := range cache.members {
			member.cutOff()
		}
		var group sync.WaitGroup
		for _, check := range checks {
			group.Go(func() {
				defer GinkgoRecover()
				check()
			})
		}
		group.Wait()

		for _, member := range cache.members {
			member.serve()
		}
		for _, process := range processes {
			Expect(process.RoundTrip("recovered")).To(Succeed())
		}
		Expect(sessions.Get("browser")).To(Equal("user"), "the docs warn that this logout is lost")
	})
})
