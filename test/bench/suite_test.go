//go:build bench

// Package bench_test measures, and prints what it finds. It fails only where a run went wrong, never on a time.
package bench_test

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

func TestBench(t *testing.T) {
	RegisterFailHandler(Fail)
	SetDefaultEventuallyTimeout(20 * time.Minute)
	SetDefaultEventuallyPollingInterval(10 * time.Millisecond)
	log.SetLogger(GinkgoLogr)
	RunSpecs(t, "Benchmarks")
}

func setting(name string, otherwise int) int {
	value, err := strconv.Atoi(cmp.Or(os.Getenv(name), strconv.Itoa(otherwise)))
	Expect(err).NotTo(HaveOccurred(), "%s must be a number", name)
	return value
}

func median[T cmp.Ordered](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
