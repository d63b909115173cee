package scope_test

import (
	"math/rand/v2"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/internal/controller/scope"
	"github.com/example/memcached-operator/test/support/property"
)

var _ = Describe("WATCH_NAMESPACE", func() {
	DescribeTable("is read forgivingly",
		func(value string, namespaces ...string) { Expect(scope.Parse(value)).To(Equal(namespaces)) },
		Entry("empty", "", ""),
		Entry("blank", " \n", ""),
		Entry("empty quotes", `""`, ""),
		Entry("one", "a", "a"),
		Entry("a trailing comma", "a,", "a"),
		Entry("spaces, repeats and capitals", " b , A,,a\r\n", "a", "b"),
		Entry("a JSON list", `["b", "a"]`, "a", "b"),
	)

	DescribeTable("refuses what it cannot read",
		func(value, message string) {
			Expect(scope.Parse(value)).Error().To(MatchError(ContainSubstring(message)))
		},
		Entry("commas alone", " , ", "names no namespace"),
		Entry("a pattern", "a,team-*", `"team-*" is no namespace's name`),
	)

	It("never widens a list to the whole cluster", func() {
		property.Check(500, func(random *rand.Rand) {
			parts := []string{"a"}
			for range random.IntN(6) {
				parts = append(parts, property.Pick(random, ",", " ", "b", "\n", `"`, ";"))
			}
			random.Shuffle(len(parts), func(i, j int) { parts[i], parts[j] = parts[j], parts[i] })
			Expect(scope.Parse(strings.Join(parts, ""))).To(And(Not(BeEmpty()), Not(ContainElement(""))))
		})
	})
})
