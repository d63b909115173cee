//go:build clients && linux

package clients_test

import (
	"bytes"
	"fmt"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/clients"
	"github.com/example/memcached-operator/test/support/pki"
)

var _ = Describe("The settings", func() {
	It("spread keys over every member, and move none while a member refuses", func() {
		cache := startCache(cacheSpec{})
		refusing, other := cache.members[0], cache.members[1]
		processes := map[string]*clients.Process{}
		for _, client := range clients.All {
			process, before := client.Build(clients.Options{}).Start(cache.binding()), []int64{refusing.items(), other.items()}
			Expect(process.RoundTrip(client.Name)).To(Succeed())
			Expect(refusing.items()).To(BeNumerically(">", before[0]), client.Name)
			Expect(other.items()).To(BeNumerically(">", before[1]), client.Name)
			processes[client.Name] = process
		}

		refusing.cutOff()
		// This outlasts the retries that pymemcache makes by default, before it fails over.
		Consistently(func() int64 {
			for name, process := range processes {
				Expect(process.RoundTrip(name)).NotTo(Succeed(), "%s used another member", name)
			}
			return other.items()
		}, 5*time.Second, 100*time.Millisecond).Should(Equal(other.items()))

		refusing.serve()
		for name, process := range processes {
			Eventually(process.RoundTrip).WithArguments(name).Should(Succeed())
		}
	})

	for _, client := range withTLS {
		It(fmt.Sprintf("of %s with TLS trust only the binding's CAs, and only for the member's name", client.Name), func() {
			program, authority := client.Build(clients.Options{TLS: true}), pki.NewAuthority()
			cache := startCache(cacheSpec{certificate: authority.Issue("*." + sessionsDomain)})
			trusting := func(authorities ...*pki.Identity) clients.Binding {
				binding := cache.binding()
				binding["certificates"] = pki.Bundle(authorities...)["ca.crt"]
				return binding
			}
			expectRefusal := func(binding clients.Binding) {
				GinkgoHelper()
				Expect(program.Start(binding).RoundTrip("refused")).NotTo(Succeed())
				Expect(cache.members[0].items() + cache.members[1].items()).To(BeZero())
			}

			By("refusing another CA")
			expectRefusal(trusting(pki.NewAuthority()))

			By("refusing a name that the certificate does not have")
			misnamed := trusting(authority)
			misnamed["servers"] = bytes.ReplaceAll(misnamed["servers"], []byte(sessionsDomain), []byte(chunksDomain))
			expectRefusal(misnamed)

			By("accepting the right CA, which need not be the first")
			Expect(program.Start(trusting(pki.NewAuthority(), authority)).RoundTrip("accepted")).To(Succeed())
		})
	}
})
