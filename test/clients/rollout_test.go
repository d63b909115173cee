//go:build clients && linux

package clients_test

import (
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/clients"
	"github.com/example/memcached-operator/test/support/pki"
)

// rolloutLimit is several times what a rollout takes.
const rolloutLimit = 15 * time.Second

var loaded = append(slices.Clone(withRetry), clients.DjangoSessions)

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
			loads := map[string]*clients.Load{}
			for _, client := range loaded {
				loads[client.Name] = client.Build(options).NewLoad(cache.binding(), rolloutLimit)
			}
			for _, load := range loads {
				load.Start()
			}
			cache.roll()
			for _, load := range loads {
				load.Stop()
			}
			for name, load := range loads {
				results[name] = load.Result()
			}
		})

		for _, client := range loaded {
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
