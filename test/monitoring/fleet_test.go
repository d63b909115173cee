package monitoring_test

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/yaml"

	"github.com/example/memcached-operator/internal/resources"
	. "github.com/example/memcached-operator/test/support/harness"
)

var _ = Describe("The plain rules file", func() {
	var dir string
	BeforeEach(func() {
		dir = GinkgoT().TempDir()
		rules, err := yaml.Marshal(resources.FleetRules())
		Expect(err).NotTo(HaveOccurred())
		Expect(os.WriteFile(filepath.Join(dir, "rules.yaml"), rules, 0o600)).To(Succeed())
	})
	expectToPass := func(cases string) {
		GinkgoHelper()
		Expect(os.WriteFile(filepath.Join(dir, "cases.yaml"), []byte(cases), 0o600)).To(Succeed())
		Expect(Run("promtool", "test", "rules", filepath.Join(dir, "cases.yaml"))).To(ContainSubstring("SUCCESS"))
	}

	It("is valid", func() {
		Expect(Run("promtool", "check", "rules", "--lint-fatal", filepath.Join(dir, "rules.yaml"))).To(ContainSubstring("SUCCESS"))
	})

	It("tells caches apart, and counts their pods", func() {
		expectToPass(string(readFile("test", "monitoring", "testdata", "fleet-alerts.yaml")))
	})

	DescribeTable("fires as a cache's own rules do, where those do not go by its spec",
		func(file string) {
			const separator = "\n- name: "
			cases := slices.DeleteFunc(strings.Split(string(readFile("test", "monitoring", "testdata", file)), separator),
				regexp.MustCompile(`Memcached(Member|Router)Down`).MatchString)
			Expect(len(cases)).To(BeNumerically(">", 1))
			expectToPass(regexp.MustCompile(`series: '\w+\{`).ReplaceAllString(strings.Join(cases, separator), `${0}job="memcached",`))
		},
		Entry("without routers", "alerts.yaml"),
		Entry("with routers", "router-alerts.yaml"),
	)
})
