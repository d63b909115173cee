//go:build clients && linux

package clients_test

import (
	"fmt"
	"sync"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/clients"
	"github.com/example/memcached-operator/test/support/pki"
)

// rolloutLimit is many times what a rollout takes.
const rolloutLimit = 20 * time.Second

// describeRollout rolls one cache under the load of all clients at once, and checks each client's result.
func describeRollout(text string, handover bool, options clients.Options, check func(clients.Result)) {
	Describe(text, Ordered, ContinueOnFailure, func() {
		results := map[string]clients.Result{}

		BeforeAll(func() {
			spec := cacheSpec{handover: handover}
			if options.TLS {
				spec.certificate = pki.NewAuthority().Issue("*." + sessionsDomain)
			}
			cache := startCache(spec)
			loads, stops := map[string]*clients.Load{}, map[string]func() clients.Result{}
			for _, client := range withRetry {
				loads[client.Name] = client.Build(options).NewLoad(cache.binding(), rolloutLimit)
			}
			for name, load := range loads {
				stops[name] = load.Start()
			}
			cache.roll()
			for name, stop := range stops {
				results[name] = stop()
			}
		})

		for _, client := range withRetry {
			It("for "+client.Name, func() {
				AddReportEntry(client.Name, results[client.Name], ReportEntryVisibilityFailureOrVerbose)
				check(results[client.Name])
			})
		}
	})
}

func expectUnnoticed(result clients.Result) {
	Expect(result.Stale).To(BeZero(), "old values are in service")
	Expect(result.Errors).To(BeEmpty())
	Expect(result.Misses).To(BeZero())
}

var _ = Describe("A rollout", func() {
	describeRollout("with handover and the retry recipe goes unnoticed", true, clients.Options{Retry: true}, expectUnnoticed)
	describeRollout("with handover, the retry recipe and TLS goes unnoticed", true, clients.Options{Retry: true, TLS: true}, expectUnnoticed)
	describeRollout("with handover and no recipe leaves old values in service", true, clients.Options{}, func(result clients.Result) {
		Expect(result.Stale).To(BeNumerically(">", 0))
	})
	describeRollout("without handover loses values, and leaves no old one", false, clients.Options{}, func(result clients.Result) {
		Expect(result.Stale).To(BeZero())
		Expect(result.Misses).To(BeNumerically(">", 0))
	})
})

var _ = It("A retry recipe reports an outage that outlasts its deadline, and recovers from it", func() {
	cache := startCache(cacheSpec{})
	var checks []func()
	var processes []*clients.Process
	for _, client := range withRetry {
		// It hides the errors of its reads, as the docs say.
		if client.Name == clients.DjangoSessions.Name {
			continue
		}
		program := client.Build(clients.Options{Retry: true})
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
	for index, process := range processes {
		Expect(process.RoundTrip(fmt.Sprint(index))).To(Succeed())
	}
})
