//go:build clients && linux

package clients_test

import (
	"maps"
	"slices"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/clients"
)

var _ = Describe("The code blocks of docs/clients.md", func() {
	It("each belong to a client that this suite runs", func() {
		run := map[string]bool{clients.ContainerSnippet: true}
		for _, client := range clients.All {
			run[client.Settings], run[client.TLS], run[client.Retry] = true, true, true
		}
		delete(run, "")
		Expect(slices.Sorted(maps.Keys(clients.Snippets()))).To(ConsistOf(slices.Sorted(maps.Keys(run))))
	})

	DescribeTable("cannot escape by being",
		func(page, problem string) {
			Expect(clients.ParseSnippets(page)).Error().To(MatchError(ContainSubstring(problem)))
		},
		Entry("unnamed", "text\n```go\ncode\n```", "line 2: open a code block with"),
		Entry("indented", "- item\n  ```go one\n  code\n  ```", "line 2: open a code block with"),
		Entry("fenced with tildes", "~~~go one\ncode\n~~~", "line 1: open a code block with"),
		Entry("named like another", "```go one\n```\n```go one\n```", "line 3: another code block is named one"),
		Entry("left open", "```go one\ncode", "one is not closed"),
	)
})
