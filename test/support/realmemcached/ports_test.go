package realmemcached_test

import (
	"testing"

	. "github.com/onsi/ginkgo/v2"
	. "github.com/onsi/gomega"

	"github.com/example/memcached-operator/test/support/realmemcached"
)

func TestRealMemcached(t *testing.T) {
	RegisterFailHandler(Fail)
	RunSpecs(t, "Real memcached")
}

var _ = It("FreePort returns no port twice, though none is bound", func() {
	ports := map[int32]bool{}
	for range 500 {
		ports[realmemcached.FreePort()] = true
	}
	Expect(ports).To(HaveLen(500))
})
