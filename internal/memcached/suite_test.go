package memcached_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"
)

func TestMemcached(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Memcached")
}
