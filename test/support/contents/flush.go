package contents

import (
	"fmt"
	"strings"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/realmemcached"
)

// CheckFlush flushes items that are in use, which memcached's own flush misses. None may be left, and what is
// stored after the reply must stay.
func CheckFlush(address string) {
	GinkgoHelper()
	const items = 2000
	var plain realmemcached.Access
	plain.Fill(address, "flushed", items, 10)
	var reads []string
	for i := 0; i < items; i += 4 {
		reads = append(reads, fmt.Sprint("mg flushed", i))
	}
	// memcached notes an item's second read.
	converse(address, strings.Join(append(reads, reads...), "\r\n"))
	Expect(converse(address, "flush_all\r\nset flushed1 0 0 10\r\n"+realmemcached.Value("flushed1", 10))).To(Equal("OK STORED"))
	Consistently(plain.Count, "60ms", "20ms").WithArguments(address, "flushed", 0, items, 10).Should(Equal(1))
}
