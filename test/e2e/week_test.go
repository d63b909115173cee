//go:build e2e && linux

package e2e_test

import (
	"context"
	"fmt"
	"slices"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/adapters"
	. "github.com/example/memcached-operator/test/support/harness"
	"github.com/example/memcached-operator/test/support/property"
)

// tableOfClients is the one in docs/performance.md.
func tableOfClients(notes []adapters.Note) string {
	table := "\n| Client | Turns | Locks won | Faults | Longest wait |\n|---|---|---|---|---|\n"
	faults := faultsIn(notes)
	for _, client := range adapters.Names {
		counts, longest := map[adapters.Kind]int{}, time.Duration(0)
		for _, note := range notes {
			if note.Client == client {
				counts[note.Kind]++
				longest = max(longest, note.Waited)
			}
		}
		own := slices.DeleteFunc(slices.Clone(faults), func(note adapters.Note) bool { return note.Client != client })
		table += fmt.Sprintf("| %s | %d | %d | %d | %.2f s |\n", client, counts[adapters.Turn], counts[adapters.WonLock], len(own), longest.Seconds())
	}
	return table
}

var _ = It("Ten clients on their defaults see nothing of a bad week", Serial, Label("router", "clients", "nodes"), func(ctx context.Context) {
	removeLeftoverPods(ctx)
	apps := newApplications()
	cache := ready(apps.namespace, "{size: 2, router: {copies: 2}}")
	Expect(cache).To(HaveCondition("LocalRouters", "True"))
	pods, drained := int32(1), workers()[:1]
	if property.Soaking() {
		pods, drained = 2, workers()
	}
	for _, client := range adapters.Names {
		Create(apps.deployment(client, pods, Get(ServiceOf(cache)).Spec.ClusterIP+":11211"))
	}
	apps.awaitTurns(adapters.Names...)
	survive := func(event string, happen func()) {
		GinkgoHelper()
		By(event)
		happen()
		apps.awaitTurns(adapters.Names...)
		Expect(faultsIn(apps.notes())).To(BeEmpty())
	}

	survive("a rollout", func() { change(cache, "threads: 2") })
	survive("growing and shrinking", func() {
		change(cache, "size: 3")
		change(cache, "size: 2")
	})
	survive("a change to the routers", func() {
		change(cache, "router: {maxConnections: 5000}")
		Expect(Get(cache).Status.Router.Draining).NotTo(BeZero(), "the old routers serve their open connections")
	})
	survive("an upgrade of the operator", func() {
		reconfigureOperator(withEnv("RELATED_IMAGE_MEMCACHED", oldImage))
		Eventually(Live(cache)).Should(HaveCondition("UpdateAvailable", "True"))
	})
	survive("a stall of 2 s", func() {
		stall(podOfMember(cache, 0), 2*time.Second, func() {})
		awaitCopies(cache, 2)
	})
	survive("drains", func() { drain(cache, drained...) })

	By("a node's death")
	spreadOperator()
	awaitCopies(cache, 2)
	dead := podOfMember(cache, 0).Spec.NodeName
	boot := crashNode(dead)
	died := time.Now()
	Eventually(tableOf).WithArguments(cache).Should(HaveField("Members", HaveEach(HaveField("Copies", HaveEach(HaveField("Node", Not(Equal(dead))))))))
	awaitCopies(cache, 2)
	notes := slices.DeleteFunc(apps.notes(), func(note adapters.Note) bool { return note.Node == dead && note.Time.After(died.Add(-time.Second)) })
	AddReportEntry("clients", tableOfClients(notes))
	Expect(faultsIn(notes)).To(BeEmpty())
	boot()
})
